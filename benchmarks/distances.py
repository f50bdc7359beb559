"""Trials of one pair, all pairs, YouTube Faces' pairs, every metric and every classifier."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import ndtri

from benchmarks.rivals import batched_kkt, osqp_solve
from benchmarks.runner import Setup, Trial
from dcscr_nb import bench
from dcscr_nb.bench import Rival, looped, numpy_admm, numpy_kkt, on_device, product_floor
from dcscr_nb.io.folders import write_features
from dcscr_nb.io.pairs import draw_pairs
from dcscr_nb.scoring.estimators import SetClassifier, SetVerifier
from dcscr_nb.scoring.table import METHODS, method_names, pairwise_distances
from dcscr_nb.sets import Array
from dcscr_nb.testing import kkt_distances, random_sets


def one_pair(frames: int, setup: Setup) -> Iterator[Trial]:
    """Call `cscr` once with each solver, on 512-d sets."""
    for trial in bench.one_pair(frames, setup.device):
        has_target = (trial.name, frames, setup.device) == ("cscr", 40, "cpu")
        targets = {"NumPy KKT": 2.5} if has_target else {}
        yield Trial(trial.name, trial.job, trial.rivals, targets, tolerance=1e-4)


def _osqp_distance(*problem: object) -> float:
    return osqp_solve(*problem, tol=1e-6)[0]


def all_pairs_trial(name: str, probes: list[Array], gallery: list[Array], device: str) -> Trial:
    """Return the trial of `pairwise_distances` on these sets."""
    pairs, dim = len(probes) * len(gallery), probes[0].shape[1]
    lengths = [len(s) for s in (*probes, *gallery)]
    ours = partial(pairwise_distances, device=device)
    rivals = {"floor": product_floor(probes, gallery, device)}
    if min(lengths) == max(lengths):
        rows = min(
            len(probes),
            max(1, (2**25 if device == "cpu" else 2**28) // (len(gallery) * lengths[0] ** 2 * 4)),
        )
        stacks = [torch.from_numpy(np.stack(sets)).to(device) for sets in (probes[:rows], gallery)]
        kkt = partial(batched_kkt, stacks[0], stacks[1])
        rivals["batched KKT"] = Rival(kkt, rows / len(probes), 1e-2)
    else:
        even = on_device(random_sets([round(np.mean(lengths))] * len(lengths), dim), device)
        rivals["equal sets"] = Rival(partial(ours, even[: len(probes)], even[len(probes) :]))
    rivals["NumPy KKT"] = numpy_kkt(probes, gallery)
    if set(lengths) == {41}:
        rivals["NumPy ADMM"] = numpy_admm(probes, gallery)
        rivals["OSQP"] = looped(_osqp_distance, probes, gallery, error=1e-2)

    usual = 32 <= min(lengths) <= max(lengths) <= 64 and dim >= 512
    if device != "cpu":
        targets = {"floor": 2, "batched KKT": 1 / 10} if usual else {}
    elif usual:
        targets = {"floor": 1.5 if dim >= 2048 else 2, "batched KKT": 1 / 4, "equal sets": 1.3}
    else:
        targets = {"batched KKT": 1 / 2}
    # Fewer frames than these leave too little work to hide the cost of a call.
    enough = pairs >= 30_000 or pairs * min(lengths) ** 2 >= 10**8
    targets = {rival: limit for rival, limit in targets.items() if enough and rival in rivals}
    job = partial(ours, on_device(probes, device), on_device(gallery, device))
    return Trial(name, job, rivals, targets, per=(pairs, "pair"), tolerance=1e-4)


class Shape(NamedTuple):
    """Sets of `shortest` to `longest` frames of `dim` values."""

    shortest: int
    longest: int
    dim: int

    def __str__(self) -> str:
        ragged = f"-{self.longest}" if self.longest > self.shortest else ""
        return f"{self.shortest}{ragged} × {self.dim}"


SHAPES = [
    *(Shape(m, n, dim) for dim in (512, 2048) for m, n in ((32, 32), (41, 41), (64, 64), (32, 64))),
    *(
        Shape(m, m, dim)
        for m, dim in ((1, 512), (4, 128), (16, 128), (150, 128), (150, 512), (1000, 512))
    ),
]


def all_pairs(pairs: int, setup: Setup, frames: int = 0, dim: int = 0) -> Iterator[Trial]:
    """Score every probe against every gallery set, in each of the usual shapes or in one."""
    shape = Shape(frames or 41, frames or 41, dim or 512) if frames or dim else None
    for each in [shape] if shape else SHAPES:
        sets = math.isqrt(pairs)
        sets = sets if shape or each.longest <= 100 else math.ceil(sets * 64 / each.longest)
        lengths = np.random.default_rng(0).integers(each.shortest, each.longest + 1, 2 * sets)
        generated = random_sets(lengths, each.dim)
        yield all_pairs_trial(str(each), generated[:sets], generated[sets:], setup.device)
        if not shape and each == Shape(41, 41, 512):
            alone = partial(pairwise_distances, on_device(generated[:sets], setup.device))
            job, rivals = partial(alone, device=setup.device), {"two lists": [str(each)]}
            yield Trial(f"{each}, one list", job, rivals, per=(sets**2, "pair"), tolerance=1e-4)


def admm(pairs: int, setup: Setup) -> Iterator[Trial]:
    """Score all pairs of 41 × 512 sets by the paper's ADMM."""
    sets = math.isqrt(pairs)
    generated = random_sets([41] * 2 * sets, 512)
    placed = on_device(generated, setup.device)
    yield Trial(
        "pairwise_distances, by ADMM",
        partial(
            pairwise_distances, placed[:sets], placed[sets:], solver="admm", device=setup.device
        ),
        {"NumPy ADMM": numpy_admm(generated[:sets], generated[sets:])},
        {"NumPy ADMM": 1 / 100} if setup.device != "cpu" and pairs >= 30_000 else {},
        per=(sets**2, "pair"),
        tolerance=1e-4,
    )


def video_lengths(videos: int) -> Array:
    """Return shuffled lengths with the mean of YouTube Faces' videos; for 3,425, its range too."""
    curve = np.exp(1.3 * ndtri((np.arange(videos) + 0.5) / videos))
    lengths = np.minimum(48 + (181.3 - 48) * curve / curve.mean(), 6070).astype(int)
    return np.random.default_rng(0).permutation(lengths)


def verification(pairs: int, setup: Setup) -> Iterator[Trial]:
    """Score pairs of videos as long as those of YouTube Faces, in 512-d features."""
    folds = 10 if pairs >= 500 else 2
    each = math.ceil(pairs * 3425 / 5000 / folds)
    sets = random_sets(video_lengths(folds * each), 512)
    names = [f"{fold}-{i // 3}/{i % 3}" for fold in range(folds) for i in range(each)]
    within, same = draw_pairs(np.arange(each) // 3, pairs // folds // 2)
    index = np.concatenate([within + fold * each for fold in range(folds)])
    both = [(sets[a], sets[b]) for a, b in index]
    sample = both[: math.ceil(len(both) / 20)]

    def kkt() -> list[float]:
        return [kkt_distances([X], [Y])[0, 0] for X, Y in sample]

    yield Trial(
        "SetVerifier.distances",
        partial(SetVerifier("cscr", device=setup.device).distances, both),
        {
            "floor, on the CPU": Rival(lambda: sum(len(X @ Y.T) for X, Y in both)),
            "NumPy KKT": Rival(kkt, len(sample) / len(both), 1e-4),
        },
        {"seconds": 30} if pairs == 5000 else {},
        tolerance=1e-4,
    )
    tree, splits = setup.folder / "features", setup.folder / "splits.txt"
    write_features(tree, names, sets)
    rows = (
        f"{a // each + 1}, {n}, {names[a]}, {names[b]}, {same[n % len(same)]:d}\n"
        for n, (a, b) in enumerate(index)
    )
    splits.write_text("".join(rows))
    options = ["--pairs", splits, "--metric", "cscr", "--device", setup.device]
    command = setup.dcscr("evaluate", tree, *options)
    yield Trial("dcscr evaluate --pairs", command, {"Python": ["SetVerifier.distances"]})


def metrics(sets: int, setup: Setup, frames: int = 20, dim: int = 512) -> Iterator[Trial]:
    """Score 20 probes against a gallery with each metric."""
    generated = random_sets([frames] * (sets + min(sets, 20)), dim)
    gallery, probes = generated[:sets], generated[sets:]
    floor = product_floor(probes, gallery, setup.device)
    for name in method_names("compare"):
        job = partial(pairwise_distances, probes, gallery, name, device=setup.device)
        trial = Trial(
            name, job, {"cscr": ["cscr"]}, per=(sets * len(probes), "pair"), tolerance=0.01
        )
        yield replace(trial, rivals={"floor": floor}) if name == "cscr" else trial


def classifiers(sets: int, setup: Setup, frames: int = 20, dim: int = 512) -> Iterator[Trial]:
    """Fit each kind of `SetClassifier` to a gallery, and name 20 probes."""
    generated, labels = random_sets([frames] * (sets + min(sets, 20)), dim), np.arange(sets) // 2
    gallery, probes = generated[:sets], generated[sets:]

    def fit(name: str) -> SetClassifier:
        return SetClassifier(name, device=setup.device).fit(gallery, labels)

    def both(name: str) -> Array:
        return fit(name).distances(probes)

    every = np.vstack(gallery)
    yield Trial(
        "auto, fit alone", partial(fit, "auto"), {"covariance": Rival(lambda: every.T @ every)}
    )
    floor = {"floor": product_floor(probes, gallery, setup.device)}
    yield Trial("cscr", partial(both, "cscr"), floor, tolerance=1e-4)
    yield Trial("auto", partial(both, "auto"), {"cscr": ["cscr"]}, tolerance=0.01, by_row=True)
    for name in (name for name, row in METHODS.items() if row.tasks == ("classify",)):
        yield Trial(name, partial(both, name), {"cscr": ["cscr"]}, tolerance=0.05, by_row=True)
