"""What `dcscr bench` measures, and at which sizes."""

import os
import platform
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import psutil
import torch

from benchmarks import distances, files, search, training
from benchmarks.runner import HEADER, Feature, Row, row_text, run_feature
from dcscr_nb.checks import check_choice
from dcscr_nb.sets import choose_device


class Case(NamedTuple):
    """A feature, what its size counts, and its small and usual sizes."""

    feature: Feature
    unit: str
    small: int
    usual: int

    def count(self, size: str) -> int:
        """Return the number of units at a size."""
        counts = {"small": self.small, "usual": self.usual, "large": 10 * self.usual}
        check_choice("size", size, counts)
        return counts[size]


FEATURES = {
    "startup": Case(files.startup, "", 0, 0),
    "listing": Case(files.listing, "files", 5000, 50_000),
    "decoding": Case(files.decoding, "frames", 30, 300),
    "encoding": Case(files.encoding, "images", 16, 96),
    "pair": Case(distances.one_pair, "frames a set", 4, 40),
    "all-pairs": Case(distances.all_pairs, "pairs", 3240, 32_400),
    "admm": Case(distances.admm, "pairs", 324, 3240),
    "verification": Case(distances.verification, "pairs", 100, 500),
    "metrics": Case(distances.metrics, "gallery sets", 4, 40),
    "fit": Case(distances.classifiers, "gallery sets", 4, 40),
    "dcscr": Case(training.dcscr_training, "frames", 32, 320),
    "mildis": Case(training.mildis_training, "steps", 10, 100),
    "bags": Case(training.bags, "frame pairs", 1800, 18_000),
    "search": Case(search.search, "gallery sets", 100, 1000),
    "gallery": Case(search.gallery, "sets", 1000, 10_000),
    "enrolment": Case(search.enrolment, "sets", 10, 100),
    "reports": Case(training.reports, "sets", 30, 300),
}


def hardware(device: str = "cpu") -> str:
    """Describe this machine in one line."""
    abilities = torch.cpu.get_capabilities()
    processor = abilities.get("cpu_name") or platform.processor() or platform.machine()
    gpu = "" if device == "cpu" else f", {torch.cuda.get_device_name(device)}"
    return (
        f"{processor} ({torch.backends.cpu.get_cpu_capability()}), "
        f"{torch.get_num_threads()} thread(s) on {os.cpu_count()} core(s), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB{gpu}; {platform.system()}, "
        f"Python {platform.python_version()}, torch {torch.__version__}"
    )


def show(title: str, rows: Iterable[Row]) -> list[Row]:
    """Print rows under a title as they come, and return them."""
    print(f"\n{title}\n{HEADER}", flush=True)
    shown = []
    for row in rows:
        print(row_text(row), flush=True)
        shown.append(row)
    return shown


def bench(
    name: str,
    size: str | int = "usual",
    device: str = "cpu",
    rounds: int = 3,
    shape: distances.Shape | None = None,
) -> list[Row]:
    """Measure and print one feature, at a named size or at a number of its units."""
    check_choice("feature", name, FEATURES)
    case, device = FEATURES[name], str(choose_device(device))
    count = case.count(size) if isinstance(size, str) else size
    feature = partial(distances.all_pairs, shape=shape) if name == "all-pairs" else case.feature
    title = f"{name}: {count:,} {case.unit}" if case.unit else name
    return show(title, run_feature(feature, count, device, rounds, check=device != "cpu"))
