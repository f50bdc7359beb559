"""Run the README and the tutorials of release 0.3.1, as they were written, on today's package.

An `assert` in them may be about accuracy, so one that fails is listed, and is no error.
"""

import ast
import sys
import tempfile
from pathlib import Path

from tools import ROOT, run

from tests.tutorial import code_of

RELEASE = "c0d8c3c"


def run_tutorial(path: Path) -> None:
    """Run one notebook's statements in order."""
    variables = {"__name__": path.stem}
    for statement in ast.parse(code_of(path)).body:
        try:
            exec(compile(ast.Module([statement], []), path.name, "exec"), variables)
        except AssertionError:
            if not any(isinstance(node, ast.Assert) for node in ast.walk(statement)):
                raise
            print(f"{path.name} no longer holds: {ast.unparse(statement)}", file=sys.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run("git", "archive", "-o", archive := Path(scratch, "old.tar"), RELEASE, cwd=ROOT)
        run("tar", "xf", archive, "README.md", "nbs/tutorials", cwd=Path(scratch))
        run(sys.executable, ROOT / ".ci/check_readme.py", README=f"{scratch}/README.md")
        for tutorial in sorted(Path(scratch).glob("nbs/tutorials/0[1-7]*.ipynb")):
            run_tutorial(tutorial)
            print(f"{tutorial.name} ran", file=sys.stderr)
