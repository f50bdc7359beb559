"""Blur, darkness and masks, and the simulated people who come with dlib's profile."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.suite import Draw, Source
from dcscr_nb.features.encoder import Encoder
from dcscr_nb.sets import Array


def blurred(face: Image.Image, rng: np.random.Generator, most: int = 48) -> Image.Image:
    """Shrink a face to between 12 and `most` pixels, compress it, and enlarge it again."""
    side, file = int(rng.integers(12, most + 1)), io.BytesIO()
    face.resize((side, side)).save(file, "JPEG", quality=70)
    return Image.open(file).resize(face.size)


def dark(face: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Light a face dimly from one side."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in face.size[::-1]), indexing="ij")
    angle, edge = rng.uniform(0, 2 * np.pi), rng.uniform(-0.2, 0.5)
    side = x * np.cos(angle) + y * np.sin(angle) / 2 - edge
    light = rng.uniform(0.2, 1) / (1 + np.exp(-rng.uniform(2, 12) * side))
    pixels = 255 * (np.asarray(face) / 255) ** rng.uniform(1, 2.5) * light[..., None]
    return Image.fromarray((pixels + rng.normal(0, 2, (*x.shape, 1))).clip(0, 255).astype("u1"))


def masked(face: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Paint a mask, mostly a light one, on an aligned face of 150 pixels."""
    face, top = face.copy(), rng.uniform(58, 76)
    outline = [(20, top + 6), (75, top), (130, top + 6), (120, 120), (75, 142), (30, 120)]
    corners = rng.normal(outline, 4).ravel().tolist()
    shade = rng.integers(180, 245) if rng.random() < 0.75 else rng.integers(20, 180)
    ImageDraw.Draw(face).polygon(corners, fill=(int(shade),) * 3)
    return face


_ALTERATIONS: tuple[Callable[..., Image.Image], ...] = (
    *(blurred, dark, masked),
    partial(blurred, most=18),
)


def altered_faces(data: Path, backbone: str) -> list[Array]:
    """Return each person's features (5, photos, dim): clean, and under each alteration."""
    tested = {*np.load(data / "lfw_features.npz")["person"].tolist()}
    tested |= {
        path.name for part in ("ytf_faces", "lfw_photos") for path in (data / part).iterdir()
    }
    encoder = Encoder(backbone, faces=False, cache=False, progress=False)
    rng, people = np.random.default_rng(0), []
    for folder in sorted((data / "lfw_sets").iterdir()):
        if folder.is_dir() and folder.name not in tested:
            faces = [Image.open(file).convert("RGB") for file in sorted(folder.glob("*/*.jpg"))]
            poor = [[alter(face, rng) for face in faces] for alter in _ALTERATIONS]
            people.append(np.stack(encoder.transform([faces, *poor])))
    return people


def mixed_conditions(people: list[Array], rng: np.random.Generator) -> Source:
    """Pick conditions: one for everybody, one for each person, or one for each photo."""
    shares, way = rng.dirichlet([0.6, 0.3, 0.3, 0.3, 0.15]), rng.integers(3)
    common, classes = rng.choice(5, p=shares), []
    for faces in people:
        photos = np.arange(faces.shape[1])
        picked = (common, rng.choice(5, p=shares), rng.choice(5, len(photos), p=shares))[way]
        classes.append([faces[picked, photos]])
    return classes


def odd_one_out(people: list[Array], rng: np.random.Generator, least: int) -> Draw:
    """Enrol clean people and a single poor one, whose condition all the strangers share."""
    order, poor = rng.permutation(len(people)).tolist(), rng.integers(1, 5)
    count, frames = int(least * (60 / least) ** rng.random()), rng.integers(1, 5, 2)
    known = [people[p][poor * (p == order[0])] for p in order[:count]]
    gallery = [s[: min(frames[0], len(s) - 1)] for s in known]
    probes = [s[len(own) :][: frames[1]] for s, own in zip(known, gallery, strict=True)]
    strangers = [people[p][poor, : frames[1]] for p in order[-48:]]
    return Draw(gallery, np.arange(count), probes, np.arange(count), strangers)


def background(people: list[Array], counts: tuple[int, ...] = (40, 12, 16, 24, 16)) -> Array:
    """Return simulated people (people, 4, dim), with so many under each condition."""
    rng, drawn = np.random.default_rng(0), []
    for condition, count in enumerate(counts):
        sets = [faces[condition].astype(np.float64) for faces in people]
        means = np.array([s.mean(0) for s in sets])
        offsets = np.concatenate([s - s.mean(0) for s in sets])
        within = offsets.T @ offsets / (len(offsets) - len(sets))
        values, axes = np.linalg.eigh(
            np.cov(means.T) - within * np.mean([1 / len(s) for s in sets])
        )
        centres = rng.normal(size=(count, 1, len(axes))) * values.clip(0) ** 0.5 @ axes.T
        photos = rng.multivariate_normal(means.mean(0), within, (count, 4), method="eigh")
        drawn.append(centres + photos)
    return np.concatenate(drawn).astype(np.float32)
