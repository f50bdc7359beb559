"""What the checks share."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = "nbs", "tests", "benchmarks", "docs"
BIN = Path(sys.executable).parent
# This calls the project's targets from any folder, with the environment that is running.
MAKE = ["make", "--silent", f"--file={ROOT / 'Makefile'}", f"BIN={BIN}", "INSTALLED="]


class CheckError(Exception):
    """A check did not pass."""


def run(*command: str | Path, cwd: Path | None = None, **environment: str) -> str:
    """Return a command's output, or raise it if the command fails."""
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, text=True, capture_output=True
    )
    if done.returncode:
        raise CheckError(f"$ {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def notebooks(root: Path = ROOT) -> list[Path]:
    """Return the notebooks' paths from `root`, in order."""
    paths = (p.relative_to(root) for name in FOLDERS for p in root.glob(f"{name}/**/*.ipynb"))
    return sorted(path for path in paths if "/." not in path.as_posix())


def find_chromium() -> str | None:
    """Return the browser that CHROMIUM names, or one on the path."""
    names = os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def snapshot(folder: Path) -> Path:
    """Commit the working tree, without ignored files, to a new repository in `folder`."""
    run("git", "init", folder)
    git = "git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"
    run(*git, f"--work-tree={ROOT}", "add", "--all")
    run(*git, "checkout", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot")
    return folder


def readme_blocks() -> list[tuple[str, str]]:
    """Return the language and the text of each fenced block in the README, or in $README."""
    readme = Path(os.environ.get("README", ROOT / "README.md")).read_text("utf-8")
    return re.findall(r"^```(\w*)\n(.*?)^```$", readme, re.MULTILINE | re.DOTALL)
