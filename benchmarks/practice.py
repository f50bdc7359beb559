"""Random galleries from real data, and from simulated worlds that go beyond it."""

import numpy as np

from benchmarks.suite import Deal, Draw, Source, draw
from dcscr_nb.sets import Array


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _count(rng: np.random.Generator, low: int, high: int) -> int:
    return int(_between(rng, low + 1e-9, max(low, high) + 1))


def _factor(rng: np.random.Generator, axes: Array, aligned: float, size: float) -> Array:
    """Return a matrix that gives white noise a falling spectrum, perhaps along these axes."""
    spectrum = np.arange(1, len(axes) + 1) ** -rng.uniform(0.1, 1.1)
    axes = axes if rng.random() < aligned else np.linalg.qr(rng.normal(size=axes.shape)).Q
    return np.asarray(size * spectrum[:, None] / np.linalg.norm(spectrum) * axes)


def world(rng: np.random.Generator) -> tuple[Source, bool]:
    """Return simulated classes, and whether their frames follow a path."""
    dim, sets = _count(rng, 24, 256), int(rng.integers(2, 5)) if rng.random() < 0.5 else 1
    frames, waves = _count(rng, 4, 40) if sets > 1 else _count(rng, 8, 80), _count(rng, 2, 10)
    path, to_unit, common = rng.random() < 0.4, rng.random() < 0.5, rng.random()
    kinds = rng.normal(size=(_count(rng, 3, 24), dim))
    kinship = (1 - _between(rng, 0.03, 0.7)) * (rng.random() < 0.45)
    calm, axes = (1 - kinship) ** rng.uniform(0.2, 0.6), np.linalg.qr(rng.normal(size=(dim, dim))).Q
    identity = _factor(rng, axes, 1, 1)
    session = _factor(rng, axes, 0.5, calm * _between(rng, 0.15, 1) * (sets > 1))
    shared = _factor(rng, axes, 0.5, calm * _between(rng, 0.2, 2.5) * (0.3 if path else 1))
    own = _factor(rng, axes, 0.7, calm * _between(rng, 0.2, 2) / waves**0.5)
    noise, tails = calm * _between(rng, 0.05, 0.8) / dim**0.5, rng.uniform(0, 0.5)
    offset = rng.normal(size=dim) * _between(rng, 0.3, 4) / dim**0.5
    poor = rng.uniform(0, 0.4) * (rng.random() < 0.4)
    dark, usual = (
        rng.normal(size=dim) @ identity * rng.uniform(0, 1.5),
        rng.normal(size=(2 * waves, dim)),
    )

    def mix(share: float, first: Array) -> Array:
        return np.asarray(share**0.5 * first + (1 - share) ** 0.5 * rng.normal(size=first.shape))

    def one_set(centre: Array, directions: Array) -> Array:
        places, orders = 0.7 * rng.normal(size=(frames, 2 * waves)), np.arange(1, waves + 1)
        if path:
            angles = 2 * np.pi * (np.arange(frames)[:, None] / frames + rng.random()) * orders
            heights = (waves / (orders**-2.0).sum()) ** 0.5 / orders
            places = np.c_[np.cos(angles) * heights, np.sin(angles) * heights]
        quality = rng.uniform(0.1, 0.7) if rng.random() < poor else 1
        jitter = rng.normal(size=(frames, dim)) @ shared + noise * rng.normal(size=(frames, dim))
        rows = quality * (centre + places @ directions) + (1 - quality) * dark + offset
        rows += rng.normal(size=dim) @ session + jitter * rng.lognormal(0, tails, (frames, 1))
        rows /= np.linalg.norm(rows, axis=1, keepdims=True) if to_unit else 1
        return np.asarray(rows, np.float32)

    people = range(_count(rng, 12, 120))
    drawn = [(mix(kinship, rng.choice(kinds)) @ identity, mix(common, usual) @ own) for _ in people]
    return [[one_set(*person) for _ in range(sets)] for person in drawn], bool(path)


def episode(classes: Source, rng: np.random.Generator, ordered: bool, least: int = 6) -> Draw:
    """Return a random draw with `least` classes or more. Arcs need `ordered` frames."""
    sets = int(np.median([len(own) for own in classes]))
    half = int(np.median([sum(map(len, own)) for own in classes])) // 2
    if sets > 1 and (half <= 3 * sets or rng.random() < 0.6):
        cut = _count(rng, 1, 16) if rng.random() < 0.5 else None
        deal = Deal("whole", _count(rng, 1, min(3, sets - 1)), cut)
    elif ordered and rng.random() < 0.45:
        deal = Deal("arcs", _count(rng, 3, min(24, half)), probes=8)
    else:
        deal = Deal("frames", _count(rng, 1, min(32, half)), _count(rng, 1, min(16, half)), 8)
    drawn = draw(classes, deal, _count(rng, least, min(120, 3 * len(classes) // 4)), rng)

    def vary(sets: list[Array], mixed: bool) -> list[Array]:
        return [s[: _count(rng, 1, len(s))] for s in sets] if mixed else sets

    known, unknown = rng.permutation(len(drawn.probes))[:48], rng.permutation(len(drawn.strangers))
    gallery, mixed = vary(drawn.gallery, rng.random() < 0.3), rng.random() < 0.3
    probes = vary([drawn.probes[i] for i in known], mixed)
    strangers = vary([drawn.strangers[i] for i in unknown[:64]], mixed)
    return Draw(gallery, drawn.labels, probes, drawn.truth[known], strangers)
