"""Run the checks of `make test`, one a core: one for each tool and one for each notebook."""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from joblib import cpu_count
from tools import BIN, FOLDERS, MAKE, ROOT, CheckError, find_chromium, notebooks, run, snapshot

# These start first, so that no core is left alone with a long check at the end.
LONG = (
    *("site", "readme", "package", "widgets", "types"),
    *("nbs/appendix", "tests", "nbs/5", "nbs/6", "nbs/0", "nbs/9"),
)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def sources(root: Path) -> dict[Path, bytes]:
    """Return the contents of the notebooks, and of everything that is written from them."""
    paths = [*root.glob("dcscr_nb/**/*.py"), *root.glob("docs/*.png"), root / "README.md"]
    names = [*notebooks(root), *(path.relative_to(root) for path in paths)]
    return {name: (root / name).read_bytes() for name in names}


def check_export(scratch: Path) -> None:
    """Export a copy of the notebooks, which must give the files that are here."""
    for folder in FOLDERS:
        shutil.copytree(folder, scratch / folder, ignore=shutil.ignore_patterns(".*", "*.png"))
    for file in ("settings.ini", "pyproject.toml"):
        shutil.copy(file, scratch)
    (scratch / "dcscr_nb").mkdir()
    run(*MAKE, "export", cwd=scratch)
    if stale := {str(name) for name, _ in sources(ROOT).items() ^ sources(scratch).items()}:
        raise CheckError(f"Run `make export`. Out of date: {', '.join(sorted(stale))}")


def check_hooks(clone: Path) -> None:
    """Run the pre-commit hooks in a copy: they must pass it, and refuse a bad file."""
    (snapshot(clone) / ".venv").symlink_to(sys.prefix)
    here = partial(run, cwd=clone, PRE_COMMIT_HOME=str(clone / ".git/pre-commit"))
    here("pre-commit", "run", "--all-files")
    (clone / "unused.py").write_text('"""A module."""\n\nimport os\n')
    try:
        here("pre-commit", "run", "lint", "--files", "unused.py")
    except CheckError as error:
        if "F401" in str(error):
            return
    raise CheckError("the hooks did not refuse an unused import")


def check_notebook(path: Path, scratch: Path) -> None:
    """Run a notebook's tests, and see that each of its real-data cells ran, if there is data."""
    log, data = scratch / f"{path.parent.name}-{path.stem}.log", os.environ.get("DCSCR_DATA")
    log.touch()
    flags = ["--flags", "realdata"] if data else []
    output = run("nbdev_test", "--path", path, "--do_print", *flags, DCSCR_DATA_LOG=str(log))
    # nbdev_test also succeeds when it skips a notebook.
    if "- Completed" not in output or "Success." not in output:
        raise CheckError(output)
    cells = json.loads(path.read_bytes())["cells"]
    expected = sum("#| realdata\n" in cell["source"] for cell in cells) if data else 0
    if (ran := len(log.read_text().splitlines())) != expected:
        raise CheckError(f"{ran} of {expected} real-data cells ran")


def runnable() -> list[Path]:
    """Return the notebooks, without the tutorials that a page of tests runs and examines."""
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/*.ipynb"))
    return [path for path in notebooks() if f'update(run_tutorial(\\"{path.stem}' not in tests]


def all_checks(scratch: Path) -> dict[str, Callable[[], object]]:
    """Return every check by its name."""
    return {
        "format": partial(run, "ruff", "format", "--check", "."),
        "lint": partial(run, "ruff", "check", "."),
        "types": partial(run, "mypy", "dcscr_nb"),
        "layers": partial(run, "lint-imports", "--no-cache"),
        "export": partial(check_export, scratch / "export"),
        "hooks": partial(check_hooks, scratch / "hooks"),
        **{
            name: partial(run, sys.executable, f".ci/check_{name}.py")
            for name in ("imports", "package", "readme", "site", "widgets")
        },
        **{path.as_posix(): partial(check_notebook, path, scratch) for path in runnable()},
    }


def passes(name: str, check: Callable[[], object]) -> bool:
    """Run one check, and report on it."""
    start = time.perf_counter()
    try:
        check()
    except (CheckError, OSError) as error:
        print(f"FAILED  {name}\n{error}\n", end="", flush=True)
        return False
    print(f"ok      {name} ({time.perf_counter() - start:.0f} s)\n", end="", flush=True)
    return True


def main(scratch: Path) -> int:
    """Run the checks that the command line asks for, and return how many failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the checks whose names start so")
    parser.add_argument(
        "--strict", action="store_true", help="fail if Chromium or Quarto is missing"
    )
    # Each process holds torch, so memory runs out before the cores of a large machine do.
    parser.add_argument("--jobs", type=int, default=min(cpu_count(), 8), help="checks at a time")
    options, checks = parser.parse_args(), all_checks(scratch)
    for start in options.names:
        if not any(name.startswith(start) for name in checks):
            parser.error(f"no check's name starts with {start!r}")
    names = [name for name in checks if name.startswith(tuple(options.names) or "")]
    names.sort(key=lambda name: [not name.startswith(start) for start in LONG])

    left_out = []
    for name, tool, found in [
        ("site", "Quarto", shutil.which("quarto")),
        ("site", "Chromium", find_chromium()),
        ("widgets", "Chromium", find_chromium()),
    ]:
        if name in names and not found:
            if options.strict:
                parser.error(f"the check '{name}' needs {tool}")
            names.remove(name)
            left_out.append(f"the check '{name}', as {tool} is not installed")
    if data := os.environ.get("DCSCR_DATA"):
        os.environ["DCSCR_DATA"] = str(Path(data).resolve())
    elif any(name.endswith(".ipynb") for name in names):
        left_out.append("the cells that need real data, as DCSCR_DATA is not set")

    os.environ.update(ONE_THREAD, DCSCR_CACHE=str(scratch / "cache"))
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = sum(pool.map(passes, names, map(checks.get, names)))
    for what in left_out:
        print(f"Left out: {what}. See CONTRIBUTING.md.")
    print(f"{passed} passed, {len(names) - passed} failed")
    return len(names) - passed


if __name__ == "__main__":
    os.chdir(ROOT)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(bool(main(Path(folder))))
