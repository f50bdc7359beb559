"""Run the README's commands and snippets, in order and as written, on generated files."""

import os
import shlex
import tempfile
from pathlib import Path
from unittest.mock import patch

from huggingface_hub import hf_hub_download
from PIL import Image
from tools import MAKE, readme_blocks, run

from dcscr_nb.io.pairs import draw_pairs
from dcscr_nb.testing import digit_sets, run_command, write_video
from dcscr_nb.training import Level, Trainer
from tests.toy_faces import toy_face_model, toy_frame

# Each of these is what another check runs, or the run of all checks itself.
ELSEWHERE = ("make test", "make lab", "make docs", "pip install ")


def write_files() -> None:
    """Write the files that the README names. Digits and coloured squares play the people."""
    scans, digits = digit_sets(3, 2)
    scans = [[Image.fromarray(scan).resize((64, 64)).convert("RGB") for scan in s] for s in scans]
    names = [f"{digit}/{number % 3}" for number, digit in enumerate(digits[:12])]
    for name, images in zip(names, scans, strict=False):
        Path("photos", name).mkdir(parents=True)
        for number, image in enumerate(images):
            image.save(f"photos/{name}/{number}.png")
    for name, colour in {"ada1": "red", "ada2": "red", "clip": "red", "bob": "blue"}.items():
        write_video(Path(f"{name}.mp4"), [toy_frame(colour)] * 2)
    toy_face_model(Path("hub"))
    index, same = draw_pairs(digits[:6])
    rows = [
        f"{fold + 1}, {n}, {names[6 * fold + a]}, {names[6 * fold + b]}, {int(same[n])}\n"
        for fold in (0, 1)
        for n, (a, b) in enumerate(index)
    ]
    Path("splits.txt").write_text("".join(rows))


def download(repo_id: str, filename: str, **options: object) -> str:
    """Stand in for the hub, with toy face models in place of the real ones."""
    toy = Path("hub", filename).resolve()
    return str(toy) if toy.exists() else hf_hub_download(repo_id, filename, **options)


def train_briefly(trainer: Trainer, levels: list[Level], run=Trainer.run) -> object:
    """Take ten steps a level. This check is of the calls, and the chapters test the training."""
    return run(trainer, [level._replace(steps=min(level.steps, 10)) for level in levels])


def run_line(line: str) -> None:
    """Run one line of a shell block."""
    match shlex.split(line, comments=True):
        case _ if line.startswith(ELSEWHERE):
            pass
        case ["make", *targets]:
            run(*MAKE, *targets)
        case ["dcscr", *arguments]:
            run_command(*arguments)
        case _:
            raise AssertionError(f"no check runs this line of the README: {line}")


def main() -> None:
    """Run every block but the stored outputs. The Python blocks share their variables."""
    write_files()
    variables: dict[str, object] = {}
    for language, text in readme_blocks():
        assert language in ("python", "sh", "text"), f"no check runs this block:\n{text}"
        if language == "python":
            exec(compile(text, "README.md", "exec"), variables)
        elif language == "sh":
            for line in text.splitlines():
                run_line(line)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("huggingface_hub.hf_hub_download", download),
        patch.object(Trainer, "run", train_briefly),
    ):
        os.chdir(folder)
        main()
