"""Trials of the nearest sets, and of a large gallery on disk."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import torch

from benchmarks.files import small_network, write_photos
from benchmarks.runner import Setup, Trial
from dcscr_nb.bench import Rival, product_floor
from dcscr_nb.fast.all_pairs import factor, score
from dcscr_nb.fast.search import SetIndex
from dcscr_nb.features.encoder import Encoder
from dcscr_nb.gallery.gallery import Gallery
from dcscr_nb.io.folders import load_sets
from dcscr_nb.scoring.table import pairwise_distances
from dcscr_nb.sets import Array
from dcscr_nb.solvers.problem import penalties
from dcscr_nb.testing import random_sets


def people(number: int, frames: int, dim: int, probes: int) -> tuple[list[Array], list[Array]]:
    """Return a second set of each of the first few people, and one set of everyone."""
    sets = random_sets([2 * frames if i < probes else frames for i in range(number)], dim)
    return [s[frames:] for s in sets[:probes]], [s[:frames] for s in sets]


def prepared(
    gallery: Sequence[Array], rows: int, device: str
) -> Callable[[Sequence[Array]], torch.Tensor]:
    """Factor a gallery in blocks of `rows` frames, and return a function that scores probes."""
    origin = torch.from_numpy(gallery[0][0]).to(device, torch.float64)
    step = max(1, rows // len(gallery[0]))

    def factored(sets: Sequence[Array]) -> Any:
        return factor([*map(torch.from_numpy, sets)], penalties()[0], origin, torch.float32)

    def distances(probes: Sequence[Array]) -> torch.Tensor:
        left = factored(probes)
        return torch.cat([score(left, right, 1e-4) for right in blocks], dim=1)

    blocks = [factored(gallery[start : start + step]) for start in range(0, len(gallery), step)]
    return distances


def search_trials(
    name: str, probes: Sequence[Array], gallery: Sequence[Array], gain: float, device: str
) -> Iterator[Trial]:
    """Yield the trials of the nearest set and the nearest five, to be `gain` times as fast."""
    index = SetIndex(device)
    index.add(gallery)

    def pruned(some: Sequence[Array], k: int) -> Array:
        return np.array(index.search_many(some, k))

    def full(some: Sequence[Array], k: int) -> Array:
        distances = pairwise_distances(some, gallery, device=device)
        return np.array([np.sort(distances), np.argsort(distances)])[..., :k]

    for some, rows in ((probes[:1], 16_000), (probes, 1536)):
        strongest = Rival(partial(prepared(gallery, rows, device), some))
        for k in (1, 5):
            rivals = {
                "pairwise_distances": Rival(partial(full, some, k), 1, 1e-4),
                "prepared": strongest,
            }
            targets = dict.fromkeys(rivals, 1 / gain) if device == "cpu" else {}
            title = f"{name}, top {k}, {len(some)} probe{'s' * (len(some) > 1)}"
            job, per = partial(pruned, some, k), (len(some), "probe")
            yield Trial(title, job, rivals, targets, per=per, tolerance=1e-4)


def search(sets: int, setup: Setup) -> Iterator[Trial]:
    """Find the sets nearest to a probe, among short, usual and long ones."""
    for frames, dim, gain in ((4, 128, 1), (41, 512, 1), (150, 512, 3)):
        probes, gallery = people(sets, frames, dim, probes=8)
        yield from search_trials(f"{frames} × {dim}", probes, gallery, gain, setup.device)


def _recall(known: Gallery, probes: Sequence[Array], shortlist: int) -> str:
    exact, quick = (
        np.array(
            [[c.label for c in a.candidates] for a in known.identify_many(probes, shortlist=n)]
        )
        for n in (shortlist, None)
    )
    first, five = (
        (exact[:, 0] == quick[:, 0]).mean(),
        (exact[..., None] == quick[:, None]).any(2).mean(),
    )
    return f"{first:.0%} of the top 1, {five:.0%} of the top 5"


def gallery(sets: int, setup: Setup) -> Iterator[Trial]:
    """Fill, open, ask and extend a gallery file of 16 × 128 sets."""
    (probes, enrolled), device = people(sets, 16, 128, probes=20), setup.device
    path, probe, seeds = setup.folder / "gallery.db", setup.folder / "probe.npy", count(1)

    def within(seconds: float) -> dict[str, float]:
        return {"seconds": seconds} if sets == 100_000 else {}

    def fill() -> None:
        path.unlink(missing_ok=True)
        with Gallery(path, "features:generated", device=device) as new:
            new.enroll_many(map(str, range(sets)), enrolled)

    def write(frames: Sequence[Array]) -> None:
        with open(setup.folder / "frames", "wb") as file:
            file.writelines(s.tobytes() for s in frames)
            file.flush()
            os.fsync(file.fileno())

    def first_answer() -> None:
        with Gallery(path, device=device) as opened:
            opened.identify(probes[0])

    disk = {"write and sync": Rival(partial(write, enrolled))}
    yield Trial("enroll_many", fill, disk, per=(sets, "set"))
    if not path.exists():  # On the CPU that checks a GPU, only the compared jobs are run.
        fill()
    read = Rival(lambda: len(path.read_bytes()))
    yield Trial("open, until an answer", first_answer, {"read the file": read}, within(5))
    with Gallery(path, device=device) as known:

        def ask() -> list[float]:
            answers = (known.identify(p) for p in probes[:4])
            return [candidate.distance for answer in answers for candidate in answer.candidates]

        def enrol() -> None:
            seed = next(seeds)
            known.enroll(f"new {seed}", random_sets([16], 128, seed)[0])

        kinds = {
            "enrolled people": probes,
            "strangers": random_sets([16] * len(probes), 128, 10**6),
        }
        note = "\n".join(
            f"recall for {len(some)} {kind}: {_recall(known, some, 1000)}"
            for kind, some in kinds.items()
        )
        per = (len(probes[:4]), "probe")
        floor = product_floor(probes[:1], enrolled, device)
        floors = {"floor": floor._replace(share=floor.share / per[0])}
        yield Trial("identify", ask, floors, within(0.02), per=per, tolerance=1e-3, note=note)
        disk = {"write and sync": Rival(partial(write, probes[:1]))}
        yield Trial("enroll", enrol, disk, within(0.1))
        labels = map(str, range(sets - 1, 0, -1))
        rewrite = {"write and sync": Rival(partial(write, enrolled))}
        yield Trial("remove", lambda: known.remove(next(labels)), rewrite)
    np.save(probe, probes[0])
    command = setup.dcscr("identify", path, probe, "--device", device)
    yield Trial("dcscr identify", command, {"Python": ["open, until an answer"]})


def enrolment(sets: int, setup: Setup, backbone: str = "resnet18") -> Iterator[Trial]:
    """Enrol a tree of JPEG files in a new gallery."""
    tree, per = setup.folder / "images", (sets, "set")
    paths = (setup.folder / f"{number}.db" for number in count())
    write_photos(tree, 8 * sets, 8, 128)
    data, (network, arguments) = load_sets(tree), small_network(backbone, setup)

    def encode(some: Sequence[Any]) -> None:
        Encoder(**network, precision="float32", cache=False, progress=False).transform(some)

    def enrol() -> None:
        with Gallery(next(paths), **network) as new:
            new.enroll_many(data.labels, data.sets)

    encode(data.sets[:1])
    yield Trial("enroll_many", enrol, {"floor": Rival(partial(encode, data.sets))}, per=per)
    command = setup.dcscr("enroll", next(paths), tree, *arguments)
    yield Trial("dcscr enroll", command, {"Python": ["enroll_many"]}, per=per)
