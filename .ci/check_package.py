"""Install the package in each way, far from the checkout, and use it as the README does."""

import os
import shlex
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from tools import readme_blocks, run, snapshot

# Nothing is fetched: pip must find every requirement met by the shared dependencies.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
PIP = "-m", "pip", "install", "--no-build-isolation"

IS_THE_INSTALLED_COPY = """
import sys
from pathlib import Path

import dcscr_nb

home = Path(dcscr_nb.__file__).parent
assert home.is_relative_to(sys.prefix), home
assert (home / "py.typed").is_file()
"""
MISSING_EXTRAS = """
import sys

sys.modules.update(dict.fromkeys(["ipywidgets", "dlib", "onnxruntime", "dask", "distributed"]))

import pandas as pd
from numpy.testing import assert_raises_regex

from dcscr_nb.cluster import connect
from dcscr_nb.io.faces import onnx_session
from dcscr_nb.viz.widgets import grid_explorer

for extra, use in [
    ("lab", lambda: grid_explorer(pd.DataFrame([[1.0]]))),
    ("faces", lambda: onnx_session(b"", "model.onnx", 1)),
    ("dask", lambda: connect("")),
]:
    assert_raises_regex(ModuleNotFoundError, rf'pip install "\\.\\[{extra}\\]"', use)
"""


def share_dependencies(folder: Path) -> Path:
    """Return a folder of links to everything that is installed here, except this project."""
    folder.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "dcscr_nb" not in entry.name:
            (folder / entry.name).symlink_to(entry)
    return folder


def new_environment(folder: Path, dependencies: Path) -> Path:
    """Create an environment that sees the dependencies, and return its Python."""
    venv.create(folder, symlinks=True)
    (next(folder.glob("lib/*/site-packages")) / "shared.pth").write_text(str(dependencies))
    return folder / "bin/python"


def shipped(folder: Path) -> set[Path]:
    """Return the package's files in `folder`, data files included."""
    files = (path for path in folder.glob("dcscr_nb/**/*.*") if path.suffix != ".pyc")
    return {path.relative_to(folder) for path in files}


def main(scratch: Path) -> None:
    """Build the package from a copy of the working tree, and try each way to install it."""
    os.environ.pop("PYTHONPATH", None)
    os.environ.update(OFFLINE, HF_HUB_OFFLINE="1")
    clone, dependencies = snapshot(scratch / "clone"), share_dependencies(scratch / "shared")
    # This builds the wheel from the sdist, so a file that the sdist lacks shows in both.
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", scratch, clone)
    (wheel,), (sdist,) = scratch.glob("*.whl"), scratch.glob("*.tar.gz")
    blocks = readme_blocks()
    (_, example), (_, printed) = blocks[
        (at := [kind for kind, _ in blocks].index("python")) : at + 2
    ]

    for name, source in {"wheel": wheel, "sdist": sdist, "git": f"git+{clone.as_uri()}"}.items():
        python, home = new_environment(scratch / name, dependencies), scratch / f"{name}-home"
        home.mkdir()
        os.environ["DCSCR_CACHE"] = str(home / "cache")
        run(python, *PIP, source, cwd=home)
        assert shipped(next(python.parents[1].glob("lib/*/site-packages"))) == shipped(clone)
        assert "cscr" in run(python.with_name("dcscr"), "demo", cwd=home)
        assert (home / "dcscr-demo.png").read_bytes().startswith(b"\x89PNG")
        assert run(python, "-c", example + IS_THE_INSTALLED_COPY, cwd=home) == printed
    run(python, "-c", MISSING_EXTRAS, cwd=home)

    python = new_environment(scratch / "readme", dependencies)
    for line in (line for _, text in blocks for line in text.splitlines()):
        if line.startswith("pip install "):
            run(python, *PIP, *shlex.split(line, comments=True)[2:], cwd=clone)
    run(python, "-c", IS_THE_INSTALLED_COPY, cwd=home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
