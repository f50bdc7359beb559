"""The defaults on the suite, each beside the best simple rival of its task."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.suite import Draw, Task
from dcscr_nb.gallery.gallery import Gallery
from dcscr_nb.scoring.estimators import SetClassifier
from dcscr_nb.scoring.table import pairwise_distances
from dcscr_nb.scoring.whitening import Whitening
from dcscr_nb.sets import Array

_METRICS = ("mean", "cscr", "nearest", "chamfer", "overlap")
_SPACES = {"centred": (1e12, 0), "within": (1, 0), "total": (0.35, 1)}


def rivals(
    drawn: Draw, probes: list[Array], metrics: Sequence[str] = _METRICS
) -> Iterator[tuple[str, Array, Array]]:
    """Yield each rival's name, each probe's nearest class, and the distance to it."""

    def nearest(left: list[Array], right: list[Array], metric: str) -> tuple[Array, Array]:
        distances = np.asarray(pairwise_distances(left, right, metric))
        return drawn.labels[distances.argmin(1)], distances.min(1)

    yield "mean", *nearest(probes, drawn.gallery, "mean")
    for space, settings in _SPACES.items():
        whitening = Whitening(*settings).fit(drawn.gallery, drawn.labels)
        left, right = map(whitening.transform, (probes, drawn.gallery))
        for metric in metrics:
            yield f"{metric}, {space}", *nearest(left, right, metric)


def draws(data: Path, task: Task, seeds: Iterable[int]) -> list[Draw]:
    """Return one draw of a task for each seed."""
    return [task.draw(data, np.random.default_rng(seed)) for seed in seeds]


def accuracy(drawn: Sequence[Draw]) -> float:
    """Return the default classifier's mean accuracy, in percent."""
    scores = [SetClassifier().fit(d.gallery, d.labels).score(d.probes, d.truth) for d in drawn]
    return 100 * float(np.mean(scores))


def rival_accuracies(drawn: Sequence[Draw]) -> pd.Series:
    """Return each rival's mean accuracy, in percent."""
    runs = [{n: np.mean(found == d.truth) for n, found, _ in rivals(d, d.probes)} for d in drawn]
    return 100 * pd.DataFrame(runs).mean()


def error_ratio(ours: Any, theirs: Any) -> float:
    """Return the geometric mean of the ratios of errors, from accuracies in percent."""
    return float(np.exp(np.log((100.5 - np.asarray(ours)) / (100.5 - np.asarray(theirs))).mean()))


def open_draws(data: Path, task: Task, seeds: Iterable[int]) -> Iterator[Draw]:
    """Yield draws of an open task, with a sample of the strangers."""
    for seed in seeds:
        for repeat in range(max(1, 10 // (task.classes or 10))):
            drawn = task.draw(data, rng := np.random.default_rng([seed, repeat]))
            kept = rng.permutation(len(drawn.strangers))[: max(100, len(drawn.probes))]
            yield drawn._replace(strangers=[drawn.strangers[i] for i in kept])


def ask(drawn: Iterable[Draw], new_gallery: Callable[[], Gallery]) -> pd.DataFrame:
    """Return for each probe if it is a stranger, if it was named, and its first candidate."""
    rows = []
    for one in drawn:
        with new_gallery() as gallery, warnings.catch_warnings(action="ignore"):
            gallery.enroll_many(map(str, one.labels), one.gallery)
            answers = gallery.identify_many(one.probes + one.strangers)
            for answer, truth in zip(
                answers, [*one.truth, *[None] * len(one.strangers)], strict=True
            ):
                first = answer.candidates[0]
                named, right = answer.label is not None, first.label == str(truth)
                rows.append((truth is None, named, right, first.confidence))
    return pd.DataFrame(rows, columns=["stranger", "named", "right", "confidence"])


def rates(calls: pd.DataFrame) -> Mapping[str, float]:
    """Return the percentages of the enrolled who get their name, and of strangers who get any."""
    return {
        "named": 100 * (calls.named & calls.right)[~calls.stranger].mean(),
        "let in": 100 * calls.named[calls.stranger].mean(),
    }


def named_by_rival(drawn: Iterable[Draw]) -> float:
    """Return the percentage of the enrolled that the best rival names."""
    found: dict[str, list[tuple[Array, Array]]] = {}
    for one in drawn:
        for name, labels, distances in rivals(one, one.probes + one.strangers, ["mean"]):
            own, alien = np.split(distances, [len(one.probes)])
            own = np.where(labels[: len(own)] == one.truth, own, np.inf)
            found.setdefault(name, []).append((own, alien))
    pooled = [[*map(np.concatenate, zip(*runs, strict=True))] for runs in found.values()]
    return 100 * max(float(np.mean(own < np.quantile(alien, 0.01))) for own, alien in pooled)
