"""Keep a reader's own results, which may show faces, out of the book, its commits and its site.

The book's outputs come from `make outputs`, which leaves no execution counts. A cell that has one
was run by hand, so it gets back the output that was stored before. Run as a script, this does so
for every notebook.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

FOLDERS = "nbs", "tests", "benchmarks", "docs"


def _stored(path: Path) -> dict[str, list[Any]]:
    """Return the outputs of `make outputs` by cell: those in the file, or else those in git."""
    committed = subprocess.run(
        ["git", "show", f":./{path.name}"], cwd=path.parent, capture_output=True
    ).stdout
    texts = filter(None, [committed, path.exists() and path.read_bytes()])
    cells = (cell for text in texts for cell in json.loads(text)["cells"])
    return {c.get("id"): c.get("outputs", []) for c in cells if not c.get("execution_count")}


def restore(notebook: dict[str, Any], path: Path, everywhere: bool = False) -> bool:
    """Give the cells that were run by hand their stored outputs, and return whether any were."""
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    cells = [cell for cell in code if everywhere or cell.get("execution_count")]
    stored = _stored(path) if cells else {}
    for cell in cells:
        cell.update(outputs=stored.get(cell.get("id"), []), execution_count=None)
    notebook["metadata"].pop("widgets", None)
    return bool(cells)


def before_saving(model: dict[str, Any], path: str, contents_manager: Any) -> None:
    """Let JupyterLab save the text and code of the project's notebooks, but no new output."""
    file = Path(contents_manager.root_dir, path.strip("/")).resolve()
    if model["type"] == "notebook" and path.strip("/").partition("/")[0] in FOLDERS:
        restore(model["content"], file, everywhere=True)


if __name__ == "__main__":
    for file in (file for name in FOLDERS for file in Path(name).glob("**/*.ipynb")):
        if restore(content := json.loads(file.read_bytes()), file):
            file.write_text(json.dumps(content), "utf-8")
