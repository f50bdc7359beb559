"""Sets of handwritten digits under five conditions, on which the chapters compare methods."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dcscr_nb.scoring.estimators import SetClassifier
from dcscr_nb.sets import Array
from dcscr_nb.testing import digit_sets

SETS, FRAMES, RUNS = 8, 5, 3


def digit_conditions() -> dict[str, Array]:
    """Return the same scans under each condition, as arrays (digits, sets, frames, 8, 8)."""
    clean = np.reshape(digit_sets(SETS, FRAMES)[0], (10, SETS, FRAMES, 8, 8)) / 255
    rng, ramps = np.random.default_rng(0), np.meshgrid(*[np.linspace(-1, 1, 8)] * 2)
    outliers = clean.copy()
    outliers[:, :, :2] = rng.normal(size=(10, SETS, 2, 8, 8))
    return {
        "clean": clean,
        "noise": clean + rng.normal(scale=0.5, size=clean.shape),
        "outliers": outliers,
        "lighting": clean + np.tensordot(rng.normal(size=(10, SETS, FRAMES, 2)), ramps, 1),
        "negatives": clean * rng.choice([-1, 1], size=(10, SETS, FRAMES, 1, 1)),
    }


def digit_accuracy(
    metrics: Sequence[str], conditions: Sequence[str] = ("clean", "noise", "lighting")
) -> pd.DataFrame:
    """Return accuracies in percent. In each of three runs, one set of each digit is enrolled."""
    images, table = digit_conditions(), pd.DataFrame(0.0, list(metrics), list(conditions))
    for condition in conditions:
        sets = images[condition].reshape(10, SETS, FRAMES, 64)
        for run in range(RUNS):
            probes = np.delete(sets, run, axis=1).reshape(-1, FRAMES, 64)
            for metric in metrics:
                classifier = SetClassifier(metric).fit(sets[:, run], range(10))
                right = classifier.score(probes, np.repeat(range(10), SETS - 1))
                table.loc[metric, condition] += 100 * right / RUNS
    return table.round().astype(int)
