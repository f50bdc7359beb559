"""Add memory, targets, commands and a check of the GPU to the runner of `dcscr_nb.bench`."""

import ctypes
import platform
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import psutil
import torch

from dcscr_nb import bench
from dcscr_nb.bench import LONG, Job, Rival, Timed, compare, duration, race, timed
from dcscr_nb.testing import run_command


@contextmanager
def watching(process: psutil.Process) -> Iterator[list[float]]:
    """Yield a list that fills with the process's resident megabytes, from start to end."""
    readings: list[float] = []
    done = threading.Event()

    def read() -> None:
        with suppress(psutil.NoSuchProcess):
            readings.append(process.memory_info().rss / 2**20)

    def watch() -> None:
        while not done.wait(0.005):
            read()

    read()
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield readings
    finally:
        done.set()
        watcher.join()
        read()


def with_memory(job: Job, device: str = "cpu") -> tuple[Timed, float]:
    """Time one run, and return how many megabytes it needed at most: on a GPU, of the GPU's."""
    if isinstance(job, Process):
        return timed(job), job.megabytes
    if device != "cpu":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        return timed(job, device), (torch.cuda.max_memory_allocated(device) - before) / 2**20
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
    with watching(psutil.Process()) as readings:
        outcome = timed(job)
    return outcome, max(readings) - readings[0]


class Process:
    """A job that runs Python code in a new interpreter."""

    def __init__(self, code: str, *arguments: object) -> None:
        self.line = [sys.executable, "-c", code, *map(str, arguments)]
        self.megabytes = 0.0

    def __call__(self) -> None:
        """Run to the end, and raise if the process fails."""
        with (
            subprocess.Popen(self.line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child,
            watching(psutil.Process(child.pid)) as readings,
        ):
            errors = child.communicate()[1].decode(errors="replace")
        if child.returncode:
            raise ChildProcessError(f"{' '.join(self.line[2:])} failed:\n{errors}")
        self.megabytes = max(readings, default=0)


def dcscr_process(*arguments: object) -> Job:
    """Return a job that runs the `dcscr` command."""
    return Process("from dcscr_nb.cli import main; main()", *arguments)


@dataclass(frozen=True)
class Trial(bench.Trial):
    """A trial with targets.

    Attributes
    ----------
    rivals : dict
        Each is a `Rival`, or the names of earlier trials, whose times are added.
    targets : dict
        The most that our time may be, as a multiple of a rival's or, for ``seconds``, outright.
    tolerance : float, optional
        How far the answer on a GPU may be from the CPU's. Without one, they are not compared.
    by_row : bool
        As for `relative_error`.
    note : str
        Printed with the figures.
    """

    rivals: Mapping[str, Rival | list[str]] = field(default_factory=dict)
    targets: Mapping[str, float] = field(default_factory=dict)
    tolerance: float | None = None
    by_row: bool = False
    note: str = ""


@dataclass(frozen=True)
class Row(bench.Row):
    """What a trial found, with its memory and the targets that it missed."""

    megabytes: float
    targets: dict[str, float]
    missed: list[str]
    note: str

    def verdict(self, name: str) -> str:
        """Return the target against a rival or for ``seconds``, if any, and how it fared."""
        if name not in self.targets:
            return ""
        limit = duration(self.targets[name]) if name == "seconds" else f"{self.targets[name]:.3g}"
        return f"≤ {limit}: {'MISSED' if name in self.missed else 'met'}"

    def __str__(self) -> str:
        targets = [f"target for {name}, {self.verdict(name)}" for name in self.targets]
        more = [*targets, f"{self.megabytes:.0f} MB", *self.note.splitlines()]
        return "\n    ".join([super().__str__(), *more])


def measure(
    trial: Trial, rounds: int = 3, device: str = "cpu", earlier: Mapping[str, float] | None = None
) -> Row:
    """Run a trial, given the `earlier` ones' seconds. With no rounds, each job runs just once."""
    rivals = {name: rival for name, rival in trial.rivals.items() if isinstance(rival, Rival)}
    jobs = {name: rival.job for name, rival in rivals.items()}
    first, megabytes = with_memory(trial.job, device)
    again = first[0] < LONG or device != "cpu"
    if first[0] < 1 if isinstance(trial.job, Process) else again:
        jobs = {trial.name: trial.job} | jobs
    times = race(jobs, rounds, device) or {name: timed(jobs[name], device) for name in rivals}
    row = compare(replace(trial, rivals=rivals), {trial.name: first} | times, trial.by_row)
    for name, parts in trial.rivals.items():
        if isinstance(parts, list):
            row.ratios[name] = row.seconds / sum((earlier or {})[part] for part in parts)
    figures, targets = row.ratios | {"seconds": row.seconds}, dict(trial.targets)
    missed = [name for name, limit in targets.items() if figures[name] > limit]
    return Row(**asdict(row), megabytes=megabytes, targets=targets, missed=missed, note=trial.note)


class Setup(NamedTuple):
    """What a feature is given: an empty folder, a device, and a way to run `dcscr`."""

    folder: Path
    device: str
    dcscr: Callable[..., Job]


Trials: TypeAlias = Callable[[int, Setup], Iterable[Trial]]


def run_feature(
    feature: Trials,
    size: int,
    device: str = "cpu",
    rounds: int = 3,
    check: bool = False,
    dcscr: Callable[..., Job] = dcscr_process,
) -> Iterator[Row]:
    """Measure each trial of a feature. `check` compares the answers with the CPU's."""
    with tempfile.TemporaryDirectory(prefix="dcscr-bench-") as scratch:

        def trials(folder: str, where: str) -> Iterator[Trial]:
            Path(scratch, folder).mkdir()
            return iter(feature(size, Setup(Path(scratch, folder), where, dcscr)))

        twins, earlier = trials("twin", "cpu"), dict[str, float]()
        for trial in trials("ours", device):
            twin = next(twins) if check else None
            if twin and trial.tolerance is not None:
                on_cpu = Rival(twin.job, tolerance=trial.tolerance)
                trial = replace(trial, rivals={**trial.rivals, "the CPU": on_cpu})
            row = measure(trial, rounds, device, earlier)
            earlier[row.name] = row.seconds
            yield row


def rehearse(feature: Trials, size: int, check: bool = False) -> dict[str, Row]:
    """Run a feature untimed, with commands in this process, and raise if answers differ."""
    inside = partial(partial, run_command)
    rows = {row.name: row for row in run_feature(feature, size, "cpu", 0, check, inside)}
    if wrong := [str(row) for row in rows.values() if row.wrong]:
        raise AssertionError("\n".join(wrong))
    return rows
