"""Fifty tasks on ten real data sets, on which the defaults are judged."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from sklearn.datasets import load_digits

from dcscr_nb.sets import Array

Source = list[list[Array]]


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


@cache
def source(data: Path, name: str) -> Source:
    """Read a source from the folder `data`. With ``/instances``, each set is a class of its own."""
    if name.endswith("/instances"):
        return [[s] for sets in source(data, name.removesuffix("/instances")) for s in sets]
    if name == "digits":
        rows, labels = load_digits(return_X_y=True)
        rows, numbers = _unit(rows), labels
    elif name.startswith("lfw-"):
        with np.load(data / "lfw_features.npz") as file:
            labels = numbers = file["person"]
            share = ("clean", "mixed", "lowres").index(name.removeprefix("lfw-")) / 2
            poor = np.random.default_rng(0).random((len(labels), 1)) < share
            rows = np.where(poor, file["lowres"], file["clean"])
    else:
        with np.load(data / "suite" / f"{name}.npz") as file:
            rows, labels, numbers = file["x"], file["label"], file["set"]
        rows = _unit(rows + 1e-3) if rows.dtype == np.uint8 else rows
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    rows = rows.astype(np.float32)
    return [[rows[own[numbers[own] == n]] for n in np.unique(numbers[own])] for own in members]


class Deal(NamedTuple):
    """How to split a class: the `enrolled` frames or whole sets, and a probe's `frames`."""

    kind: Literal["frames", "arcs", "whole"]
    enrolled: int
    frames: int | None = None
    probes: int = 4

    def __call__(self, sets: list[Array], rng: np.random.Generator) -> tuple[list[Array], ...]:
        """Return the enrolled sets and the probes."""
        if self.kind == "whole":
            dealt = [rng.permutation(sets[i])[: self.frames] for i in rng.permutation(len(sets))]
            return dealt[: self.enrolled], dealt[self.enrolled :]
        rows, length = np.concatenate(sets), self.frames or self.enrolled
        if self.kind == "frames":
            rows = rng.permutation(rows)
            starts = np.arange(self.enrolled, len(rows) - length + 1, length)
        else:
            rows = np.roll(rows, rng.integers(len(rows)), axis=0)
            starts = length * rng.permutation(np.arange(1, len(rows) // length))
        return [rows[: self.enrolled]], [rows[s : s + length] for s in starts[: self.probes]]


class Draw(NamedTuple):
    """A gallery and its probes, with classes numbered from 0, and strangers' probes."""

    gallery: list[Array]
    labels: Array
    probes: list[Array]
    truth: Array
    strangers: list[Array]


def draw(classes: Source, deal: Deal, enrolled: int | None, rng: np.random.Generator) -> Draw:
    """Deal every class, and enrol some, or else all."""
    hands = [deal(sets, rng) for sets in classes]
    hands = [hands[i] for i in rng.permutation(len(hands)) if hands[i][1]]
    known = hands[:enrolled]
    gallery, probes = ([s for hand in known for s in hand[side]] for side in (0, 1))
    labels, truth = (np.repeat(range(len(known)), [len(h[side]) for h in known]) for side in (0, 1))
    return Draw(
        gallery, labels, probes, truth, [s for _, sets in hands[len(known) :] for s in sets]
    )


class Task(NamedTuple):
    """A source, a deal, and how many classes are enrolled."""

    source: str
    deal: Deal
    classes: int | None = None

    def draw(self, data: Path, rng: np.random.Generator) -> Draw:
        """Return one run."""
        return draw(source(data, self.source), self.deal, self.classes, rng)


_ONE, _TWO = Deal("whole", 1), Deal("whole", 2)
CLOSED = {
    "yale/pixels, 3": Task("yale-pixels", Deal("frames", 3)),
    "yale/pixels, 8 and 1": Task("yale-pixels", Deal("frames", 8, 1)),
    "yale/pixels, 5 people": Task("yale-pixels", Deal("frames", 3, probes=16), 5),
    "yale/pixels, by light": Task("yale-pixels", _ONE),
    "yale/resnet18, 5": Task("yale-resnet18", Deal("frames", 5, 3)),
    "yale/resnet18, by light": Task("yale-resnet18", _ONE),
    "lfw/lowres, 4": Task("lfw-lowres", Deal("frames", 4, probes=1)),
    "lfw/lowres, 2 and 1": Task("lfw-lowres", Deal("frames", 2, 1), 50),
    "lfw/mixed, 3 and 2": Task("lfw-mixed", Deal("frames", 3, 2, 1)),
    "lfw/clean, 1": Task("lfw-clean", Deal("frames", 1, probes=1)),
    "digits/3": Task("digits", Deal("frames", 3, probes=20)),
    "digits/20 and 2": Task("digits", Deal("frames", 20, 2, 20)),
    "pie/4 and 3": Task("pie", Deal("frames", 4, 3, 3)),
    "pie/arcs of 16": Task("pie", Deal("arcs", 16), 40),
    "umist/2": Task("umist", Deal("frames", 2, probes=8)),
    "umist/arcs of 6": Task("umist", Deal("arcs", 6)),
    "coil100/4 and 3": Task("coil100", Deal("frames", 4, 3, 10)),
    "coil100/arcs of 9": Task("coil100", Deal("arcs", 9, probes=7)),
    "hands/5": Task("hands", Deal("frames", 5, probes=30)),
    "hands/arcs of 10": Task("hands", Deal("arcs", 10, probes=19)),
    "market/1 camera": Task("market-dinov2", _ONE, 75),
    "market/2 cameras": Task("market-dinov2", _TWO, 75),
}
for _net in ("pixels", "resnet18", "dinov2"):
    CLOSED |= {
        f"eth/{_net}, 1 object": Task(f"eth-{_net}", _ONE),
        f"eth/{_net}, 3 short": Task(f"eth-{_net}", Deal("whole", 3, 6)),
        f"eth/{_net}, instances": Task(f"eth-{_net}/instances", Deal("arcs", 10), 50),
    }
for _net in ("mobilefacenet", "dlib"):
    CLOSED |= {f"ytf/{_net}, {n}": Task(f"ytf-{_net}", Deal("whole", n), 120) for n in (1, 2)}

OPEN = {
    **{f"ytf/dlib, {n}": Task("ytf-dlib", _ONE, n) for n in (5, 100)},
    "ytf/mobilefacenet, 20": Task("ytf-mobilefacenet", _ONE, 20),
    "ytf/mobilefacenet, 100": Task("ytf-mobilefacenet", _TWO, 100),
    "lfw/clean, 80": Task("lfw-clean", Deal("frames", 4, probes=1), 80),
    "lfw/single photos, 100": Task("lfw-clean", Deal("frames", 1, probes=1), 100),
    "lfw/mixed, 20": Task("lfw-mixed", Deal("frames", 4, probes=2), 20),
    "lfw/lowres, 80": Task("lfw-lowres", Deal("frames", 4, probes=1), 80),
    **{f"yale/dlib, {n}": Task("yale-dlib", _ONE, n) for n in (1, 5, 20)},
    "yale/pixels, 20": Task("yale-pixels", Deal("frames", 8), 20),
    "eth/instances, 8": Task("eth-dinov2/instances", Deal("frames", 8), 8),
    "eth/instances, 30": Task("eth-dinov2/instances", Deal("frames", 16), 30),
    "coil100/10": Task("coil100", Deal("frames", 12), 10),
}


def data_set(name: str) -> str:
    """Return the data set of a task or of a source."""
    return name.replace("/", "-").partition("-")[0]


def is_dlib(name: str) -> bool:
    """Return whether a source holds dlib's features."""
    return name.startswith("lfw") or name.endswith("dlib")
