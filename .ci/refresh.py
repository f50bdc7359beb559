"""Run notebooks and store their outputs. Cells marked slow or realdata run only with --slow."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient


def refresh(path: Path, slow: bool) -> None:
    """Run one notebook in place, keeping neither progress bars nor the state of widgets."""
    notebook = nbformat.read(path, as_version=4)
    if any(re.search(r"(?m)^FOLDER = (?!None)", cell.source) for cell in notebook.cells):
        sys.exit(
            f"{path} names your own FOLDER, whose pictures must not be stored. Set it to None."
        )
    flags = () if slow else ("#| slow\n", "#| realdata\n")
    cells = [cell for cell in notebook.cells if not any(flag in cell.source for flag in flags)]
    part = nbformat.v4.new_notebook(metadata=notebook.metadata.copy())
    part.cells = cells
    NotebookClient(
        part, coalesce_streams=True, resources={"metadata": {"path": path.parent}}
    ).execute()
    for cell in cells:
        if cell.cell_type == "code":
            cell.execution_count = None
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("name") != "stderr"
                and "application/vnd.jupyter.widget-view+json" not in output.get("data", {})
            ]
    nbformat.write(notebook, path)
    subprocess.run(["nbdev_clean", "--fname", path], check=True)


if __name__ == "__main__":
    if data := os.environ.get("DCSCR_DATA"):
        os.environ["DCSCR_DATA"] = os.path.abspath(data)
    for name in sys.argv[1:]:
        if name != "--slow":
            print(name, flush=True)
            refresh(Path(name), slow="--slow" in sys.argv)
