"""Fixed splits of real faces and objects, on which every named method is scored."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dcscr_nb.checks import check_choice
from dcscr_nb.evaluation.protocols import Split, frame_splits, set_splits
from dcscr_nb.evaluation.published import lighting_splits
from dcscr_nb.features.encoder import Encoder
from dcscr_nb.io.folders import Dataset, load_sets
from dcscr_nb.sets import Array

TASKS = ("yale-5", "yale-3", "yale-light", "lfw-lowres", "eth-5", "eth-1")


def task_splits(
    data: str | Path, names: Iterable[str] = TASKS, *, runs: int = 20, seed: int = 1000
) -> dict[str, list[Split]]:
    """Return the splits of each named task, encoding only the data that these need.

    Parameters
    ----------
    data : path
        The folder that holds ``yaleb``, ``eth80`` and ``lfw_features.npz``.
    names : list of str
        By default, all of `TASKS`.
    runs : int
        How many splits to draw. ``yale-light`` always has the same five.
    seed : int
        The seed of the first run. The methods' defaults were chosen on seeds below 100.
    """
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        check_choice("a task", name, TASKS)

    @cache
    def encoded(folder: str, backbone: str) -> tuple[list[Any], Array, list[str]]:
        found = load_sets(Path(data) / folder)
        return Encoder(backbone, progress=False).transform(found.sets), found.labels, found.names

    def by_light() -> Iterator[Split]:
        faces, people, folders = encoded("yaleb", "pixels")
        return lighting_splits(Dataset(faces, people, folders), faces)

    def lfw() -> Iterator[Split]:
        with np.load(Path(data) / "lfw_features.npz") as faces:
            return frame_splits(faces["lowres"][:, None], faces["person"], 4, 4, 1, runs, seed)

    tasks: dict[str, Callable[[], Iterator[Split]]] = {
        "yale-5": lambda: frame_splits(*encoded("yaleb", "pixels")[:2], 5, 5, 3, runs, seed),
        "yale-3": lambda: frame_splits(*encoded("yaleb", "pixels")[:2], 3, 3, 3, runs, seed),
        "yale-light": by_light,
        "lfw-lowres": lfw,
        "eth-5": lambda: set_splits(*encoded("eth80", "dinov2")[:2], 5, runs, seed),
        "eth-1": lambda: set_splits(*encoded("eth80", "dinov2")[:2], 1, runs, seed),
    }
    return {name: list(tasks[name]()) for name in names}
