"""Pairs of sets that are numerically hard for a CSCR solver."""

import numpy as np

from dcscr_nb.sets import Array
from dcscr_nb.testing import random_sets


def awkward_pairs() -> dict[str, tuple[Array, Array]]:
    """Return float32 pairs of sets, by what makes them hard."""
    X, Y, long = random_sets([12, 9, 80], dim=32)
    noise = np.random.default_rng(0).standard_normal(X.shape, dtype=np.float32)
    return {
        "ordinary": (X, Y),
        "single frames": (X[:1], Y[:1]),
        "one frame against many": (X[:1], Y),
        "more frames than dimensions": (long, Y),
        "nearly the same set": (X, X + 1e-4 * noise),
        "repeated frames": (np.repeat(X[:3], 5, axis=0), np.tile(Y, (2, 1))),
        "a still video": (np.tile(X[0], (6, 1)), Y),
        "a large common offset": (X + 10_000, Y + 10_000),
    }
