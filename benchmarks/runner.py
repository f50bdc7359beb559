"""Time one job beside its rivals, watch its memory, and check that all give the same answer."""

import ctypes
import math
import platform
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import psutil
import torch

from dcscr_nb.sets import Array
from dcscr_nb.testing import run_command

Job: TypeAlias = Callable[[], Any]
Timed: TypeAlias = tuple[float, Any]

_LONG = 3.0


def timed(job: Job, device: str = "cpu") -> Timed:
    """Return the seconds that one run takes, and its result."""
    wait = torch.get_device_module(device).synchronize
    wait(device)
    start = time.perf_counter()
    result = job()
    wait(device)
    return time.perf_counter() - start, result


def race(contenders: Mapping[str, Job], rounds: int, device: str = "cpu") -> dict[str, Timed]:
    """Return each contender's best time in seconds, and its result."""
    best: dict[str, Timed] = {}
    for _ in range(rounds):
        for name, job in contenders.items():
            if name in best and best[name][0] >= _LONG:
                continue
            # NumPy's and torch's idle threads spin for a while, and would slow each other.
            time.sleep(0.15)
            # Short jobs are repeated, since their first run also pays for waking the threads.
            deadline = time.perf_counter() + 0.1
            while True:
                seconds, result = timed(job, device)
                best[name] = min(seconds, best.get(name, (seconds,))[0]), result
                if time.perf_counter() >= deadline:
                    break
    return best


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


def _array(result: Any) -> Array:
    return np.atleast_1d(result.cpu() if torch.is_tensor(result) else result).astype(np.float64)


def relative_error(found: Any, expected: Any, by_row: bool = False, corner: bool = False) -> float:
    """Return the largest relative error, or infinity. `expected` may be a `corner` of `found`."""
    a, b = _array(found), _array(expected)
    if corner and a.ndim == b.ndim:
        a = a[tuple(map(slice, b.shape))]
    if a.shape != b.shape or not np.isfinite([a, b]).all():
        return math.inf
    gap, size = (np.linalg.norm(x, axis=-1) if by_row else abs(x) for x in (a - b, b))
    return float(np.max(gap / np.maximum(size, 1e-30)))


class Rival(NamedTuple):
    """Another way to do a `share` of the job. With a `tolerance`, its answer must be ours."""

    job: Job
    share: float = 1
    tolerance: float | None = None


@dataclass(frozen=True)
class Trial:
    """A job, and what to hold it against.

    Attributes
    ----------
    name : str
        What the job does.
    job : callable
        Runs it, as often as it is called.
    rivals : dict
        Each is a `Rival`, or the names of earlier trials, whose times are added.
    targets : dict
        The most that our time may be, as a multiple of a rival's or, for ``seconds``, outright.
    per : (int, str)
        Times are divided by this many of this unit.
    tolerance : float, optional
        How far the answer on a GPU may be from the CPU's. Without one, they are not compared.
    by_row : bool
        As for `relative_error`.
    note : str
        Printed with the figures.
    """

    name: str
    job: Job
    rivals: Mapping[str, Rival | list[str]] = field(default_factory=dict)
    targets: Mapping[str, float] = field(default_factory=dict)
    per: tuple[int, str] = (1, "")
    tolerance: float | None = None
    by_row: bool = False
    note: str = ""


@dataclass(frozen=True)
class Row:
    """What a trial found. `ratios` are our time over each rival's, and `wrong` names rivals."""

    name: str
    seconds: float
    per: str
    megabytes: float
    ratios: dict[str, float]
    errors: dict[str, float]
    wrong: list[str]
    targets: dict[str, float]
    missed: list[str]
    note: str


def measure(
    trial: Trial, rounds: int = 3, device: str = "cpu", earlier: Mapping[str, float] | None = None
) -> Row:
    """Run a trial, given the `earlier` ones' seconds. With no rounds, each job runs just once."""
    rivals = {name: rival for name, rival in trial.rivals.items() if isinstance(rival, Rival)}
    jobs = {name: rival.job for name, rival in rivals.items()}
    first, megabytes = with_memory(trial.job, device)
    # A GPU's first run loads kernels, so it never counts.
    for job in jobs.values() if device != "cpu" else ():
        job()
    again = first[0] < _LONG or device != "cpu"
    if first[0] < 1 if isinstance(trial.job, Process) else again:
        jobs = {"": trial.job} | jobs
    times = race(jobs, rounds, device) or {name: timed(jobs[name], device) for name in rivals}
    total, answer = times.get("", first)
    seconds, ratios, errors = total / trial.per[0], {}, {}
    for name, rival in trial.rivals.items():
        if isinstance(rival, list):
            ratios[name] = seconds / sum((earlier or {})[part] for part in rival)
            continue
        ratios[name] = total * rival.share / times[name][0]
        if rival.tolerance is not None:
            errors[name] = relative_error(answer, times[name][1], trial.by_row, rival.share < 1)
    wrong = [name for name, error in errors.items() if error > (rivals[name].tolerance or 0)]
    figures, targets = ratios | {"seconds": seconds}, dict(trial.targets)
    missed = [name for name, limit in targets.items() if figures[name] > limit]
    return Row(
        trial.name,
        seconds,
        trial.per[1],
        megabytes,
        ratios,
        errors,
        wrong,
        targets,
        missed,
        trial.note,
    )


HEADER = f"{'':34}{'time':<18}{'MB':>5}  {'rival':<19}{'ours/rival':>10}{'error':>7}  target"


def duration(seconds: float) -> str:
    """Return a time to three digits, with its unit."""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def verdict(row: Row, name: str) -> str:
    """Return the target against a rival or for ``seconds``, if there is one, and how it fared."""
    if name not in row.targets:
        return ""
    limit = duration(row.targets[name]) if name == "seconds" else f"{row.targets[name]:.3g}"
    return f"≤ {limit}: {'MISSED' if name in row.missed else 'met'}"


def row_text(row: Row) -> str:
    """Return a row as lines to print under `HEADER`."""
    ends = [f"{'':38}{verdict(row, 'seconds')}"] if "seconds" in row.targets else []
    for name, ratio in row.ratios.items():
        error = f"{row.errors[name]:.0e}" if name in row.errors else ""
        remark = "WRONG ANSWER" if name in row.wrong else verdict(row, name)
        ends.append(f"{name:19}{float(f'{ratio:.3g}'):10g}{error:>7}  {remark}")
    taken = duration(row.seconds) + (f" / {row.per}" if row.per else "")
    start = f"{row.name:33} {taken:18}{row.megabytes:5.0f}  "
    lines = [(" " * len(start) if i else start) + end for i, end in enumerate(ends or [""])]
    return "\n".join(line.rstrip() for line in lines + [f"  {row.note}"] * bool(row.note))


class Setup(NamedTuple):
    """What a feature is given: an empty folder, a device, and a way to run `dcscr`."""

    folder: Path
    device: str
    dcscr: Callable[..., Job]


Feature: TypeAlias = Callable[[int, Setup], Iterable[Trial]]


def run_feature(
    feature: Feature,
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


def rehearse(feature: Feature, size: int, check: bool = False) -> dict[str, Row]:
    """Run a feature untimed, with commands in this process, and raise if answers differ."""
    inside = partial(partial, run_command)
    rows = {row.name: row for row in run_feature(feature, size, "cpu", 0, check, inside)}
    if wrong := [row_text(row) for row in rows.values() if row.wrong]:
        raise AssertionError("\n".join(wrong))
    return rows
