"""Move every control of every widget, in the JupyterLab of `make lab`, through Chromium.

To keep a screenshot of each widget, give a folder: `python .ci/check_widgets.py FOLDER`.
"""

import ast
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from playwright.sync_api import Locator, Page, expect, sync_playwright
from tools import MAKE, ROOT, find_chromium, notebooks

HIDDEN = {"export", "exporti", "hide"}
PATIENCE = 300  # Seconds. Only a failure waits this long.
# No news feed, update check or extension index: the test talks to 127.0.0.1 alone.
CONFIG = {
    "ServerApp": {"open_browser": False},
    "LabApp": {
        "open_browser": False,
        "expose_app_in_browser": True,
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
}
# JupyterLab would otherwise draw only the cells in view.
SETTINGS = {
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
}


def flags(cell: nbformat.NotebookNode) -> set[str]:
    """Return the names of a cell's directives."""
    return set(re.findall(r"^#\| *(\w+)", cell.source, re.MULTILINE))


def names(tree: ast.AST) -> set[str]:
    """Return the names and attributes that some code uses. `require` gets ipywidgets as text."""
    nodes = list(ast.walk(tree))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    used = {node.id for node in nodes if isinstance(node, ast.Name)} | texts & {"ipywidgets"}
    return used | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def widget_names(code: list[ast.Module], known: set[str]) -> set[str]:
    """Add what is imported from ipywidgets, and whatever is defined by way of a known name."""
    known, definitions = set(known), []
    for node in (node for tree in code for node in ast.walk(tree)):
        match node:
            case ast.ImportFrom("ipywidgets", aliases):
                known |= {alias.asname or alias.name for alias in aliases}
            case ast.Import([ast.alias("ipywidgets", str(name))]):
                known.add(name)
            case ast.FunctionDef(name):
                definitions.append((name, names(node)))
    for node in (node for tree in code for node in tree.body):
        match node:
            case ast.Assign([ast.Name(name)], value):
                definitions.append((name, names(value)))
    while more := {name for name, used in definitions if used & known} - known:
        known |= more
    return known


def widget_notebooks() -> dict[Path, nbformat.NotebookNode]:
    """Return each chapter that shows a widget, without its slow and real-data cells."""
    package = [ast.parse(path.read_bytes()) for path in ROOT.glob("dcscr_nb/**/*.py")]
    exported, found = widget_names(package, {"ipywidgets"}), {}
    for path in (path for path in notebooks() if path.parts[0] == "nbs"):
        notebook = nbformat.read(ROOT / path, as_version=4)
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        cells = [cell for cell in cells if not flags(cell) & {"slow", "realdata"}]
        code = [ast.parse(TransformerManager().transform_cell(cell.source)) for cell in cells]
        known = widget_names(code, exported)
        shown = (tree for c, tree in zip(cells, code, strict=True) if not flags(c) & HIDDEN)
        if any(names(tree) & known for tree in shown):
            first, last = map(nbformat.v4.new_code_cell, (WATCH, DONE))
            notebook.cells = [first, *cells, last]
            found[path] = notebook
    return found


@contextmanager
def jupyter_lab(folder: Path) -> Iterator[dict[str, str]]:
    """Run `make lab` in `folder`, with no settings of the user's, and give its address."""
    private = folder / ".jupyter"
    (private / "lab").mkdir(parents=True)
    (private / "jupyter_lab_config.json").write_text(json.dumps(CONFIG))
    for key, values in SETTINGS.items():
        file = private / "lab/user-settings" / f"{key.replace(':', '/')}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    folders = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"
    environment = os.environ | dict.fromkeys(folders, str(private))
    environment["JUPYTER_TOKEN"] = secrets.token_hex()
    with subprocess.Popen(
        [*MAKE, "lab"], cwd=folder, env=environment, stdin=subprocess.DEVNULL, process_group=0
    ) as server:
        try:
            while not (files := [f for f in private.glob("jpserver-*.json") if f.stat().st_size]):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            yield json.loads(files[0].read_text())
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGTERM)


def pixels(widget: Locator) -> list[str]:
    """Return what a widget's pictures show. Their addresses change even if they do not."""
    return widget.evaluate(
        """widget => [...widget.querySelectorAll("img")].filter(i => i.naturalWidth).map(image => {
            const canvas = document.createElement("canvas");
            [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
            canvas.getContext("2d").drawImage(image, 0, 0);
            return canvas.toDataURL();
        })"""
    )


def assert_no_traceback(page: Page) -> None:
    """Look in the cells, in the widgets, and in the log, where a callback's error goes."""
    shown = page.locator(".jp-OutputArea-output, .jp-LogConsolePanel").all_text_contents()
    failures = [text for text in shown if re.search("Traceback|Error displaying widget", text)]
    assert not failures, failures[0]


def new_picture(page: Page, widget: Locator, before: list[str]) -> list[str]:
    """Wait for a widget to show something else than `before`."""
    deadline = time.monotonic() + PATIENCE / 5
    while (now := pixels(widget)) in ([], before):
        assert_no_traceback(page)
        assert time.monotonic() < deadline, f"no new picture at {widget.inner_text()!r}"
        page.wait_for_timeout(100)
    return now


def move(control: Locator) -> None:
    """Give a slider, a menu, a box or a button another value."""
    if control.get_attribute("role") == "slider":
        now, top = (float(control.get_attribute(f"aria-value{key}")) for key in ("now", "max"))
        control.press("ArrowRight" if now < top else "ArrowLeft")
    elif choices := control.locator("option").count():
        chosen = control.evaluate("menu => menu.selectedIndex")
        assert chosen >= 0, "a menu is blank"
        control.select_option(index=(chosen + 1) % choices)
    else:
        control.click()


# Notes every control that the page's own cells move, which would contradict the text around it.
WATCH = """
import ipywidgets

_shown, _format = [], get_ipython().display_formatter.format


def _leaves(widget):
    children = getattr(widget, "children", ())
    return [leaf for child in children for leaf in _leaves(child)] or [widget]


def _noting(item, *args, **kwargs):
    if isinstance(item, ipywidgets.Widget):
        _shown.extend((w, w.value) for w in _leaves(item) if hasattr(w, "disabled"))
    return _format(item, *args, **kwargs)


get_ipython().display_formatter.format = _noting
"""
DONE = """
assert _shown and all(w.value == value for w, value in _shown), "a cell moved a reader's control"
print("all", "cells", "ran")
"""


def save_and_reload(page: Page, file: Path) -> None:
    """Save a notebook that has been run. Its outputs stay as stored, and show after a reload."""
    before, stamp = nbformat.read(file, as_version=4), file.stat().st_mtime_ns
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    after = nbformat.read(file, as_version=4)
    assert file.stat().st_mtime_ns > stamp, "the notebook was not saved"
    assert [c.outputs for c in after.cells] == [c.outputs for c in before.cells]
    page.reload()
    expect(page.locator(".jp-OutputArea-output img").first).to_be_attached()
    assert_no_traceback(page)


def drive(page: Page, path: Path, screenshots: Path | None) -> None:
    """Run the open notebook, and move each control of its widgets."""
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.evaluate("jupyterapp.commands.execute('logconsole:open')")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    outputs = page.locator(".jp-Cell-outputArea > .jp-OutputArea-child")
    expect(outputs.filter(has_text=re.compile("all cells ran|Traceback")).first).to_be_attached()
    assert_no_traceback(page)

    controls = (
        "[role=slider], select, input[type=checkbox], input[type=radio]:not(:checked), button"
    )
    widgets = outputs.locator("> .jp-OutputArea-output > .jupyter-widgets")
    widgets = widgets.filter(has=page.locator(controls))
    expect(widgets.first).to_be_attached(timeout=PATIENCE * 200)
    expect(outputs.get_by_text("Loading widget")).to_have_count(0)
    for number, widget in enumerate(widgets.all(), start=1):
        picture, moved = new_picture(page, widget, []), widget.locator(controls).all()
        for control in moved:
            move(control)
            picture = new_picture(page, widget, picture)
        expect(page.get_by_text("| Idle")).to_be_visible()
        assert_no_traceback(page)
        print(f"{path}: the {len(moved)} controls of widget {number} work", flush=True)
        if screenshots:
            widget.screenshot(path=screenshots / f"{path.stem}-{number}.png")


def main(folder: Path, screenshots: Path | None) -> None:
    """Drive copies of the notebooks, since JupyterLab saves what it runs."""
    shutil.copytree(ROOT / "nbs", folder / "nbs", ignore=shutil.ignore_patterns(".*"))
    found = widget_notebooks()
    assert found, "no notebook has a widget"
    expect.set_options(timeout=PATIENCE * 1000)
    with jupyter_lab(folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        for path, notebook in found.items():
            nbformat.write(notebook, folder / path)
            page = browser.new_page(viewport={"width": 1400, "height": 1200})
            page.set_default_timeout(PATIENCE * 1000)
            where = f"lab/workspaces/{path.stem}/tree/{path.as_posix()}"
            page.goto(f"{server['url']}{where}?token={server['token']}")
            drive(page, path, screenshots)
            save_and_reload(page, folder / path)
            page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
            page.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]) if sys.argv[1:] else None)
