"""Run a tutorial as a reader would."""

import io
import json
import re
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

TUTORIALS = Path(__file__).parents[1] / "nbs/0_tutorials"


def code_of(path: Path) -> str:
    """Return a notebook's code cells as one program, without IPython's magics."""
    cells = json.loads(path.read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return re.sub(r"(?m)^%.*", "", code)


def run_tutorial(name: str, **settings: object) -> dict[str, Any]:
    """Run every cell, with these variables changed, and return what the tutorial has defined."""
    code = code_of(TUTORIALS / f"{name}.ipynb")
    assert "#| hide" not in code, "JupyterLab shows hidden cells too, so a tutorial has none"
    for variable, value in settings.items():
        (line,) = re.findall(rf"^{variable} = .*", code, re.MULTILINE)
        code = code.replace(line, f"{variable} = {str(value)!r}")
    found = {"__name__": "__main__"}
    with chdir(TUTORIALS), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        exec(code, found)
    plt.close("all")
    return found
