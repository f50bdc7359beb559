"""From practice tasks to a profile."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad

from benchmarks.conditions import altered_faces, background, mixed_conditions, odd_one_out
from benchmarks.practice import episode, world
from benchmarks.suite import CLOSED, OPEN, Draw, data_set, is_dlib, source
from dcscr_nb.scoring.calibration import Prior
from dcscr_nb.scoring.scorer import TEMPERATURE, Measured, Profile, Scorer, Weights
from dcscr_nb.scoring.terms import TERMS
from dcscr_nb.sets import Array, as_sets, unit

SIMULATED, _KEPT = "simulated", 16
_ROUGH = [
    TERMS.index(t) for t in ("cosine, mild", "overlap, mild", "overlap, strong", "nearest, strong")
]


class Record(NamedTuple):
    """One episode of a source, as the weights see it."""

    source: str
    classes: int
    measured: Measured
    right: Tensor  # (P, S): whether this is the probe's class
    named: Tensor  # (P, S): whether it is enrolled, and not of the background
    stranger: Tensor  # (P,)


def record(source: str, drawn: Draw, others: Sequence[Tensor] = ()) -> Record:
    """Measure a draw. With `others` as a background, frames get unit length, as in a gallery."""
    classes, probes = int(drawn.labels.max()) + 1, as_sets(drawn.probes + drawn.strangers)
    sets = [*as_sets(drawn.gallery), *others]
    if len(others):
        sets, probes = [*map(unit, sets)], [*map(unit, probes)]
    labels = np.r_[drawn.labels, classes + np.arange(len(others))]
    terms, own, traits = Scorer(torch.device("cpu")).fit(sets, labels).measure(probes)
    rough = (terms[..., _ROUGH] / (terms[..., _ROUGH].std(1, keepdim=True) + 1e-9)).sum(2)
    rough.scatter_(1, rough[:, :classes].argmax(1, keepdim=True), torch.inf)
    kept = rough.topk(min(_KEPT, rough.shape[1])).indices
    truth = torch.tensor([*drawn.truth.tolist(), *[-1] * len(drawn.strangers)])
    measured = Measured(terms.take_along_dim(kept[..., None], 1), own, traits)
    return Record(source, classes, measured, kept == truth[:, None], kept < classes, truth < 0)


def _generators(name: str, count: int) -> Iterator[np.random.Generator]:
    return (np.random.default_rng([zlib.crc32(name.encode()), run]) for run in range(count))


def simulated_records(count: int = 900) -> Iterator[Record]:
    """Yield episodes of simulated worlds."""
    for rng in _generators(SIMULATED, count):
        classes, path = world(rng)
        yield record(SIMULATED, episode(classes, rng, path))


def real_records(data: Path) -> Iterator[Record]:
    """Yield random episodes of every source, and draws of the closed tasks from seeds below 20."""
    for name in dict.fromkeys(task.source for task in (*CLOSED.values(), *OPEN.values())):
        for rng in _generators(name, 50):
            drawn = episode(source(data, name), rng, data_set(name) not in ("lfw", "digits"))
            # Where another cup counts as the same class, it cannot teach what a stranger is.
            kinds = data_set(name) == "eth" and not name.endswith("instances")
            yield record(name, drawn._replace(strangers=[]) if kinds else drawn)
    for task in CLOSED.values():
        for seed in range(20):
            drawn = task.draw(data, np.random.default_rng(seed))
            yield record(task.source, drawn._replace(strangers=[]))


def odd_records(name: str, altered: list[Array], others: Sequence[Tensor] = ()) -> Iterator[Record]:
    """Yield episodes with one poor enrolment."""
    for rng in _generators("odd", 200):
        yield record(name, odd_one_out(altered, rng, least=1 if others else 8), others)


def dlib_records(data: Path, altered: list[Array], others: Tensor) -> Iterator[Record]:
    """Yield episodes of dlib's features, with as few as one class, before the background."""
    for name in filter(is_dlib, dict.fromkeys(task.source for task in OPEN.values())):
        for rng in _generators(f"dlib {name}", 90 if data_set(name) == "lfw" else 250):
            drawn = episode(source(data, name), rng, False, least=1)
            yield record(name, drawn, list(others))
    for rng in _generators("altered", 300):
        drawn = episode(mixed_conditions(altered, rng), rng, False, least=1)
        yield record("altered", drawn, list(others))
    yield from odd_records("altered", altered, list(others))


def fit_weights(
    inputs: Tensor, traits: Tensor, loss: Callable[[Tensor], Tensor], ridge: float
) -> Weights:
    """Return the weights whose sums (P, S) of centred inputs (P, S, inputs) have least loss."""
    sizes = inputs.square().mean((0, 1)).sqrt() + 1e-6
    table = inputs.new_zeros(1 + traits.shape[1], len(sizes), requires_grad=True)
    weights, scaled = Weights(table, traits.mean(0), traits.std(0) + 1e-6), inputs / sizes
    optimiser = torch.optim.LBFGS([table], max_iter=100, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimiser.zero_grad()
        total = loss(weights(scaled, traits)) + ridge * table.square().sum()
        total.backward()
        return total

    optimiser.step(objective)
    return weights._replace(table=table.detach() / sizes)


def _shares(records: Sequence[Record]) -> list[float]:
    counts = Counter(names := [data_set(r.source) for r in records])
    sizes = {name: count**0.5 for name, count in counts.items() if name != SIMULATED}
    sizes[SIMULATED] = sum(sizes.values()) or 1
    return [sizes[name] / counts[name] for name in names]


def learn_ranking(records: Sequence[Record]) -> Weights:
    """Fit the weights that pick a probe's class."""
    parts = []
    for one, share in zip(records, _shares(records), strict=True):
        rows = one.right.any(1).nonzero()[:24, 0]
        terms, traits = (part[rows] for part in one.measured.ranking())
        right, missing = one.right[rows].int().argmax(1), _KEPT - terms.shape[1]
        terms = pad(terms - terms.mean(1, keepdim=True), (0, 0, 0, missing))
        absent = pad(torch.zeros(len(rows), _KEPT - missing), (0, missing), value=-1e4)
        weight = share / ((right > 0).sum() + 0.1 * len(rows))
        parts.append((terms, traits, right, absent, weight.expand(len(rows))))
    terms, traits, right, absent, weights = map(torch.cat, zip(*parts, strict=True))

    def loss(scores: Tensor) -> Tensor:
        surprise = cross_entropy(scores + absent, right, reduction="none")
        return weights @ -(-0.15 * surprise).expm1() / 0.15 / weights.sum()

    return fit_weights(terms, traits, loss, ridge=1e-4)


_CAUTION = 16


def _evidence(one: Record, ranking: Weights) -> tuple[Tensor, ...]:
    scores = ranking(*one.measured.ranking())
    best = scores.masked_fill(~one.named, -torch.inf).argmax(1, keepdim=True)
    return *one.measured.naming(scores, best), one.right.gather(1, best).float()


def learn_profile(
    records: Sequence[Record], ranking: Weights, others: Tensor | None = None, people: int = 0
) -> Profile:
    """Fit the weights that tell strangers apart, and the prior. `people` made the `others`."""
    records = [one for one in records if one.stranger.any()]
    inputs, traits, right = map(
        torch.cat, zip(*(_evidence(r, ranking) for r in records), strict=True)
    )
    weights = torch.cat(
        [
            share * torch.where(r.stranger, _CAUTION / r.stranger.sum(), 1 / (~r.stranger).sum())
            for r, share in zip(records, _shares(records), strict=True)
        ]
    )
    centre = inputs.mean(0)[0]
    centre[-1] = 0  # The constant input stays.

    def loss(odds: Tensor) -> Tensor:
        each = binary_cross_entropy_with_logits(odds - math.log(_CAUTION), right, reduction="none")
        return weights @ each[:, 0] / weights.sum()

    naming = fit_weights(inputs - centre, traits, loss, ridge=1e-5 if others is None else 2e-5)
    naming.table[:, -1] -= naming.table @ centre

    small: dict[str, list[Tensor]] = {}
    for one in (r for r in records if r.classes <= 12):
        odds = naming(*_evidence(one, ranking)[:2])[one.stranger, 0] / TEMPERATURE
        small.setdefault(data_set(one.source), []).append(odds)
    levels = torch.tensor([0.8, 0.99, 0.99 if people else 0.997])
    low, high, safe = torch.stack([torch.cat(odds).quantile(levels) for odds in small.values()]).T
    prior = Prior(math.exp(-safe.max()), float((high - low).mean()) / math.log(20), people)
    return Profile(
        ranking, naming, torch.tensor(prior), torch.empty(0) if others is None else others
    )


def save_profile(profile: Profile, path: Path) -> None:
    """Write the safetensors file that `Profile.read` reads."""
    parts = [*profile.ranking, *profile.naming, profile.prior, profile.background]
    save_file({str(n): part.float().contiguous() for n, part in enumerate(parts)}, path)


class Lessons:
    """The records of the folder `data`, for both profiles. `dlib` names that backbone."""

    def __init__(self, data: Path, dlib: str) -> None:
        self.general = [*real_records(data), *simulated_records()]
        self.altered = altered_faces(data, dlib)
        self.others = unit(torch.from_numpy(background(self.altered)))
        self.odd = list(odd_records(SIMULATED, self.altered))
        self.dlib = list(dlib_records(data, self.altered, self.others))

    def profiles(self, without: str | None = None) -> dict[str, Profile]:
        """Learn both profiles, from all data sets but one."""
        general, dlib = (
            [one for one in records if data_set(one.source) != without]
            for records in (self.general, self.dlib)
        )
        ranking = learn_ranking(general)
        return {
            "general": learn_profile(general + self.odd, ranking),
            "dlib": learn_profile(dlib, ranking, self.others, len(self.altered)),
        }
