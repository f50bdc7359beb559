"""Trials of both trainings, of MILDIS on two long videos, and of an evaluation with its report."""

import copy
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.files import small_network, write_photos
from benchmarks.runner import Setup, Trial
from dcscr_nb.bench import Rival, product_floor
from dcscr_nb.dcscr.bilevel import Recipe
from dcscr_nb.evaluation.experiments import Experiment, run_identification
from dcscr_nb.evaluation.published import Protocol
from dcscr_nb.io.folders import load_sets, write_features
from dcscr_nb.io.pairs import draw_pairs
from dcscr_nb.mildis.bags import bag_distances, instances
from dcscr_nb.mildis.estimator import MILDIS
from dcscr_nb.mildis.network import FACE, PairCNN
from dcscr_nb.testing import random_sets
from dcscr_nb.training import seeded
from dcscr_nb.viz.report import write_report


def dcscr_training(frames: int, setup: Setup, backbone: str = "resnet18") -> Iterator[Trial]:
    """Train DCSCR from JPEG files."""
    tree, out = setup.folder / "images", setup.folder / "trained.safetensors"
    write_photos(tree, frames, 4, 128)
    network, arguments = small_network(backbone, setup)
    data, experiment = load_sets(tree), Experiment(cache=False, **network)
    encoder = experiment.encoder().set_params(progress=False)
    encoder.transform(data.sets[:1])

    def losses(**options: Any) -> Any:
        model = experiment.model("dcscr").set_params(options=options, progress=False)
        return model.fit(data.sets, data.labels).history_.losses

    def short() -> Any:
        first, second = losses(level1_steps=10, level2_steps=10, held_out=0, views=1)
        # At first, level 2's loss is nearly all margin, which would hide a difference.
        return [first, [Recipe().margin - loss for loss in second]]

    floor = Rival(partial(encoder.transform, data.sets), 1 / Recipe().views)
    yield Trial(
        "DCSCR.fit, 10 steps a level",
        short,
        {"encoding": floor._replace(share=1)},
        tolerance=0.05,
        by_row=True,
    )
    yield Trial("DCSCR.fit", losses, {"floor": floor})
    command = setup.dcscr("train", tree, "--out", out, "--no-cache", *arguments)
    yield Trial("dcscr train", command, {"Python": ["DCSCR.fit"]})


def _plain_layers(network: PairCNN) -> Any:
    """Return a copy of the network as the paper's Table 1 has it, with no work shared."""
    pooled = ((network.layers[i], nn.ReLU(), nn.MaxPool2d(2)) for i in (0, 3, 6))
    table_1 = nn.Sequential(*(layer for block in pooled for layer in block), *network.layers[9:])
    layers: Any = copy.deepcopy(table_1)
    return layers.to(memory_format=torch.contiguous_format)


def mildis_training(steps: int, setup: Setup) -> Iterator[Trial]:
    """Train MILDIS from JPEG files."""
    tree, out, device = setup.folder / "images", setup.folder / "trained.safetensors", setup.device
    write_photos(tree, 32, 4, 128)
    data = load_sets(tree)
    index, same = draw_pairs(data.labels)

    def losses(count: int) -> Any:
        model = MILDIS(steps=count, device=device, progress=False)
        return model.fit([(data.sets[a], data.sets[b]) for a, b in index], same).history_.losses[0]

    with seeded(0):
        network = PairCNN().to(device)
        faces = network.prepare(torch.randint(256, (128, *FACE), dtype=torch.uint8).to(device))
    layers, batch = _plain_layers(network), faces[torch.arange(128).view(64, 2)]
    plain = Rival(lambda: layers(batch).sum().backward(), 1 / steps)
    few = min(steps, 10)
    yield Trial(
        "MILDIS.fit, first steps",
        partial(losses, few),
        per=(few, "step"),
        tolerance=0.05,
        by_row=True,
    )
    yield Trial("MILDIS.fit", partial(losses, steps), {"a plain step": plain}, per=(steps, "step"))
    options = ["--method", "mildis", "--steps", steps, "--no-cache", "--device", device]
    command = setup.dcscr("train", tree, "--out", out, *options)
    yield Trial(
        "dcscr train --method mildis", command, {"Python": ["MILDIS.fit"]}, per=(steps, "step")
    )


def plain_distances(network: PairCNN, X: Tensor, Y: Tensor, prototypes: Tensor) -> Tensor:
    """Return equation 1 for each prototype, with no work shared between frame pairs."""
    layers, faces = _plain_layers(network), network.prepare(torch.cat([X, Y]))
    numbers = torch.cartesian_prod(torch.arange(len(X)), len(X) + torch.arange(len(Y)))
    least = prototypes.new_full((len(prototypes),), torch.inf)
    for pairs in torch.cat([numbers, numbers.flip(1)]).to(X.device).split(64):
        least = torch.minimum(least, torch.cdist(layers(faces[pairs]), prototypes).amin(0))
    return least.square()


def bags(frame_pairs: int, setup: Setup) -> Iterator[Trial]:
    """Measure one bag against 4,000 prototypes."""
    frames = math.isqrt(frame_pairs // 2)
    with seeded(0):
        X, Y, Z = torch.randint(256, (3, frames, *FACE), dtype=torch.uint8).to(setup.device)
        network = PairCNN().eval().requires_grad_(False).to(setup.device)
    others = next(instances(network, Z[:8], Z[:8].flip(1))).features
    prototypes = others[torch.arange(4000) % len(others)]
    plain = partial(plain_distances, network, X[:32], Y[:32], prototypes)
    yield Trial(
        "one bag",
        lambda: bag_distances(instances(network, X, Y), prototypes)[0],
        {
            "plain PyTorch": Rival(plain, (32 / frames) ** 2)
            if frames > 32
            else Rival(plain, 1, 0.01)
        },
        tolerance=0.01,
    )


def reports(sets: int, setup: Setup) -> Iterator[Trial]:
    """Evaluate saved features, and write the report."""
    tree, page = setup.folder / "features", setup.folder / "report"
    names = [f"{i // 10}/{i % 10}" for i in range(sets)]
    write_features(tree, names, random_sets([20] * sets, 512))
    data, results = load_sets(tree), dict[Protocol, Any]()

    def evaluate() -> None:
        results[Protocol()] = run_identification(Experiment(device=setup.device), data, Protocol())

    splits = list(Protocol().splits(data, list(data.sets)))
    floor = product_floor(splits[0].probes, splits[0].gallery, setup.device)
    yield Trial("evaluate", evaluate, {"floor": floor._replace(share=floor.share / len(splits))})
    yield Trial(
        "write_report", lambda: write_report(page, results, data, {}), {"evaluate": ["evaluate"]}
    )
    command = setup.dcscr("evaluate", tree, "--report", page, "--device", setup.device)
    yield Trial("dcscr evaluate --report", command, {"Python": ["evaluate", "write_report"]})
