"""Run every check of `make test`, and count them: one for each tool and one for each notebook."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

IMPORT_WITHOUT_NBDEV = """
import importlib, pkgutil, sys
sys.modules.update(nbdev=None, fastcore=None)
import dcscr_nb
for module in pkgutil.walk_packages(dcscr_nb.__path__, "dcscr_nb."):
    importlib.import_module(module.name)
"""


class CheckError(Exception):
    """A check did not pass."""


def run(*command: str | Path, cwd: Path | None = None, **environment: str) -> str:
    """Return a command's output, or raise it if the command fails."""
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, text=True, capture_output=True
    )
    if done.returncode:
        raise CheckError(done.stdout + done.stderr)
    return done.stdout


def sources(root: Path) -> dict[str, bytes]:
    """Return the contents of the package and of the notebooks."""
    paths = [*root.glob("dcscr_nb/**/*.py"), *root.glob("nbs/**/*.ipynb")]
    files = {path.relative_to(root).as_posix(): path for path in paths}
    return {name: path.read_bytes() for name, path in files.items() if "/." not in name}


def check_export(scratch: Path) -> None:
    """Clean and export a copy of the notebooks, which must give the files that are here."""
    shutil.copytree("nbs", scratch / "nbs")
    shutil.copy("settings.ini", scratch)
    run("nbdev_clean", cwd=scratch)
    run("nbdev_export", cwd=scratch)
    if stale := {name for name, _ in sources(Path()).items() ^ sources(scratch).items()}:
        raise CheckError(f"Run `make export`. Out of date: {', '.join(sorted(stale))}")


def check_notebook(path: Path, scratch: Path) -> None:
    """Run a notebook's tests, and see that each of its real-data cells ran, if there is data."""
    log, data = scratch / f"{path.parent.name}-{path.stem}.log", os.environ.get("DCSCR_DATA")
    log.touch()
    flags = ["--flags", "realdata"] if data else []
    output = run(
        *("nbdev_test", "--path", path, "--do_print", *flags),
        DCSCR_DATA=os.path.abspath(data) if data else "",
        DCSCR_DATA_LOG=str(log),
        DCSCR_CACHE=str(scratch / "cache"),
    )
    # nbdev_test also succeeds when it skips a notebook.
    if "- Completed" not in output or "Success." not in output:
        raise CheckError(output)
    cells = json.loads(path.read_bytes())["cells"]
    expected = sum("#| realdata\n" in cell["source"] for cell in cells) if data else 0
    if (ran := len(log.read_text().splitlines())) != expected:
        raise CheckError(f"{ran} of {expected} real-data cells ran")


def main(scratch: Path) -> int:
    """Run the checks, and return how many failed."""
    checks = {
        "format": partial(run, "ruff", "format", "--check", "."),
        "lint": partial(run, "ruff", "check", "."),
        "types": partial(run, "mypy", "dcscr_nb"),
        "export": partial(check_export, scratch),
        "imports without nbdev": partial(run, sys.executable, "-c", IMPORT_WITHOUT_NBDEV),
    }
    for name in sorted(sources(Path())):
        if name.endswith(".ipynb"):
            checks[name] = partial(check_notebook, Path(name), scratch)
    failed = 0
    for name, check in checks.items():
        start = time.perf_counter()
        try:
            check()
            print(f"ok      {name} ({time.perf_counter() - start:.0f} s)", flush=True)
        except CheckError as error:
            failed += 1
            print(f"FAILED  {name}\n{error}", flush=True)
    if not os.environ.get("DCSCR_DATA"):
        print("DCSCR_DATA is not set, so the cells that need real data did not run.")
    print(f"{len(checks) - failed} passed, {failed} failed")
    return failed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(bool(main(Path(folder))))
