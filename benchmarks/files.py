"""Trials of start-up, listing, decoding and encoding."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from sklearn.datasets import load_sample_image

from benchmarks.runner import Process, Setup, Trial, dcscr_process
from dcscr_nb.bench import Rival
from dcscr_nb.features.backbone import IMAGENET_MEAN, IMAGENET_STD
from dcscr_nb.features.cache import has_bfloat16
from dcscr_nb.features.encoder import Encoder
from dcscr_nb.io.folders import load_sets, write_features
from dcscr_nb.io.frames import FrameReader, list_sets
from dcscr_nb.sets import Array
from dcscr_nb.testing import random_sets, write_video


def startup(_: int, setup: Setup) -> Iterator[Trial]:
    """Start a new interpreter, and get as far as the help, the import or a first distance."""
    bare, limit = {"bare Python": Rival(Process("pass"))}, {"seconds": 0.3}
    yield Trial("dcscr --help", dcscr_process("--help"), bare, limit)
    yield Trial("import dcscr_nb", Process("import dcscr_nb"), bare, limit)
    first = Process("import dcscr_nb; dcscr_nb.cscr([[0.0]], [[1.0]])")
    yield Trial("import, and one cscr", first, {"import torch": Rival(Process("import torch"))})


def _walk(folder: str | Path) -> list[str]:
    with os.scandir(folder) as entries:
        return [path for e in entries for path in (_walk(e.path) if e.is_dir() else [e.path])]


def listing(files: int, setup: Setup) -> Iterator[Trial]:
    """List a tree of images, and read one of features with a hundredth as many files."""
    tree, saved, sets = setup.folder / "images", setup.folder / "features", files // 100
    names = [f"person{number // 3}/{number % 3}" for number in range(sets)]
    for number, name in enumerate(names):
        (tree / name).mkdir(parents=True)
        for frame in range(number, number + 100):
            open(f"{tree}/{name}/aligned_detect_{number % 3}.{frame}.jpg", "wb").close()
    floor = {"os.scandir": Rival(lambda: len(_walk(tree)))}
    yield Trial("load_sets", lambda: len(load_sets(tree)), floor)
    yield Trial("load_sets, layout ytf", lambda: len(load_sets(tree, "ytf")), floor)

    write_features(saved, names, random_sets([41] * sets, 512))
    plain = Rival(lambda: sum(len(np.load(saved / f"{name}.npy")) for name in names), tolerance=0)
    yield Trial(
        ".npy files of 41 × 512",
        lambda: sum(map(len, load_sets(saved).sets)),
        {"np.load": plain},
        per=(sets, "set"),
    )


def photos(count: int, rows: int, columns: int) -> Iterator[Array]:
    """Yield `count` views of one photo."""
    photo = load_sample_image("china.jpg")
    for number in range(count):
        yield np.roll(photo, (number // 91, 7 * number), axis=(0, 1))[:rows, :columns]


def write_photos(root: Path, count: int, frames: int, side: int) -> list[Path]:
    """Write square JPEG files, in sets of `frames`. Each class has two sets, and its own tint."""
    paths = [root / f"{i // frames // 2}/{i // frames % 2}/{i}.jpg" for i in range(count)]
    for path, pixels in zip(paths, photos(count, side, side), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        tint = np.random.default_rng(int(path.parts[-3])).uniform(0.2, 1, 3)
        Image.fromarray((pixels * tint).astype(np.uint8)).save(path)
    return paths


def decoding(frames: int, setup: Setup) -> Iterator[Trial]:
    """Decode JPEG files and a video, and resize each frame to 128 pixels."""
    size, clip = (128, 128), setup.folder / "clip.mp4"
    paths = write_photos(setup.folder, frames, frames, 400)
    write_video(clip, islice(cycle(photos(min(frames, 91), 360, 640)), frames))

    def ours(source: Any) -> Array:
        reader = FrameReader(size, video_frames=None)
        return np.array([f.mean() for frames in reader.frames(list_sets([source])) for f in frames])

    def shrunk(image: Image.Image) -> float:
        return float(np.asarray(image.convert("RGB").resize(size)).mean())

    def pyav() -> list[float]:
        with av.open(str(clip)) as container:
            return [
                shrunk(Image.fromarray(f.to_ndarray(format="rgb24")))
                for f in container.decode(video=0)
            ]

    pillow = Rival(lambda: [shrunk(Image.open(path)) for path in paths], tolerance=0.01)
    per, video = (frames, "frame"), Rival(pyav, tolerance=0.01)
    yield Trial("JPEG, 400 × 400", partial(ours, paths), {"a Pillow loop": pillow}, per=per)
    yield Trial("MPEG-4, 640 × 360", partial(ours, clip), {"a PyAV loop": video}, per=per)


def random_network(name: str, folder: Path) -> torch.nn.Module:
    """Return a seeded torchvision ResNet without its last layer, and save it in `folder`."""
    from torchvision import models

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model: torch.nn.Module = models.get_model(name).eval()
    model.fc = torch.nn.Identity()
    save_file(model.state_dict(), folder / "model.safetensors")
    return model


def small_network(backbone: str, setup: Setup) -> tuple[dict[str, Any], list[Any]]:
    """Return the settings of ``pixels`` or of a ResNet at 64 pixels, and the same as options."""
    settings: dict[str, Any] = {"backbone": backbone, "size": 8, "device": setup.device}
    if backbone != "pixels":
        random_network(backbone, setup.folder)
        settings |= {"size": 64, "weights": setup.folder}
    return settings, [part for name, value in settings.items() for part in (f"--{name}", value)]


def encoding(images: int, setup: Setup, name: str = "resnet50", size: int = 224) -> Iterator[Trial]:
    """Turn JPEG files into ResNet-50's features, at 224 pixels."""
    from torchvision import transforms

    folder, device, per = setup.folder, setup.device, (images, "image")
    paths = write_photos(folder / "images", images, 16, 256)
    model, sample = random_network(name, folder).to(device), paths[:64]
    scale = transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)
    resize = transforms.Resize(size, transforms.InterpolationMode.BICUBIC)
    transform = transforms.Compose([resize, transforms.ToTensor(), scale])

    @torch.no_grad()
    def plain(batch: int) -> torch.Tensor:
        groups = (sample[i : i + batch] for i in range(0, len(sample), batch))
        inputs = ([transform(Image.open(path).convert("RGB")) for path in g] for g in groups)
        return torch.cat([model(torch.stack(frames).to(device)) for frames in inputs])

    encoder = Encoder(name, size=size, weights=folder, cache=False, device=device, progress=False)
    encoder.transform([paths[:1]])
    halved = has_bfloat16(torch.device(device))
    share, tolerance = len(sample) / images, 0.15 if halved else 0.01
    loops = {f"plain, batch of {n}": Rival(partial(plain, n), share, tolerance) for n in (32, 8)}
    yield Trial(
        "Encoder",
        lambda: encoder.transform([paths])[0],
        loops,
        dict.fromkeys(loops, 1 / 3 if halved else 1 / 1.5) if device == "cpu" else {},
        per=per,
        tolerance=0.15,
        by_row=True,
        note="in bfloat16" if halved else "",
    )
    encoder.set_params(precision="float32").transform([paths[:1]])
    yield Trial(
        "Encoder, 8 images in float32",
        lambda: encoder.transform([paths[:8]])[0],
        {"the default": ["Encoder"]},
        per=(len(paths[:8]), "image"),
        tolerance=0.01,
        by_row=True,
    )
    network = ["--backbone", name, "--size", size, "--weights", folder, "--device", device]
    command = setup.dcscr(
        "encode", folder / "images", "--out", folder / "out", "--no-cache", *network
    )
    yield Trial("dcscr encode", command, {"Python": ["Encoder"]}, per=per)
