"""Build the site in _docs. nbdev prepares the notebooks, Quarto renders them, and no cell runs.

The site has the repository's layout, so a link that works in JupyterLab works there too.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from execnb.nbio import NbCell, dict2nb, write_nb
from links import faults
from nbdev.process import NBProcessor
from nbdev.processors import clean_magics, hide_, strip_ansi
from outputs import restore
from reference import api_reference, command_reference

STAGE, SITE = Path("_proc"), Path("_docs")
# The sidebar's name for each folder of nbs. The names of folders and files give the order.
PARTS = {
    "0_tutorials": "Tutorials",
    "1_data": "1. Data",
    "2_features": "2. Features",
    "3_cscr": "3. The CSCR distance",
    "4_scoring": "4. Scoring",
    "5_dcscr": "5. DCSCR",
    "6_mildis": "6. MILDIS",
    "7_baselines": "7. Baselines",
    "8_gallery": "8. The gallery",
    "9_evaluation": "9. Evaluation",
    "appendix": "Appendix",
}
TEXTS = ["data/README.md", "CONTRIBUTING.md", "CHANGELOG.md"]


def show_source(cell: NbCell) -> None:
    """Keep the exported code beside its formula, where nbdev would show only its signature."""
    if cell.cell_type != "code" or not cell.source:
        return
    if "default_exp" in cell.directives_:
        module = f"dcscr_nb.{cell.directives_['default_exp'][0]}".removesuffix(".__init__")
        cell.clear()
        cell.update(cell_type="markdown", metadata={})
        cell["source"] = f"The code with a blue edge is the module `{module}`."
    elif cell.directives_.keys() & {"export", "exporti"}:
        cell.source = f"#| classes: exported\n{cell.source}"
        if all(type(node).__name__.startswith(("Import", "If")) for node in cell.parsed_()):
            cell.source = f"#| code-fold: true\n#| code-summary: Imports\n{cell.source}"


def fold_experiments(cell: NbCell) -> None:
    """Fold a long experiment's code, so that its results stand next to the prose."""
    if cell.cell_type == "code" and cell.source and "slow" in cell.directives_:
        cell.source = f"#| code-fold: true\n#| code-summary: Code\n{cell.source}"


def mend_rendering(cell: NbCell) -> None:
    """Avoid three faults of the rendering: in equations' numbers, in brackets and in tables."""
    if cell.cell_type == "markdown":
        cell.source = re.sub(r"\\tag\{([^}]*)\}", r"\\qquad\\text{(\1)}", cell.source)
        # As MathML, a bracket of fixed size shrinks under an exponent. A stretching one does not.
        cell.source = re.sub(r"\\[bB]igg?l?(?=[(\[])", r"\\left", cell.source)
        cell.source = re.sub(r"\\[bB]igg?r?(?=[)\]])", r"\\right", cell.source)
    for output in cell.get("outputs", []):
        # For any HTML output, even a plain table, Quarto would load scripts from the network.
        if html := output.get("data", {}).pop("text/html", None):
            output["data"]["text/markdown"] = ["```{=html}\n", *html, "\n```"]


def link_home(cell: NbCell) -> None:
    """Lead links to nbs/index.ipynb to the home page, which is the README written from it."""
    if cell.cell_type == "markdown":
        cell.source = re.sub(r"(?<=\]\()((?:\.\./)*)index\.ipynb", r"\1../index.md", cell.source)


def with_front_matter(text: str) -> str:
    """Turn a page's first heading, and the quotation below it, into its title and summary."""
    title, summary, rest = re.match(r"# (.*)\n*((?:>.*\n?)*)((?s:.*))", text).groups()
    front = {"title": title, "description": re.sub(r"(?m)^> ?", "", summary).strip()}
    return f"---\n{yaml.safe_dump({k: v for k, v in front.items() if v})}---\n\n{rest}"


def stage_notebook(path: Path) -> None:
    """Write a notebook as Quarto should see it."""
    steps = [
        strip_ansi,
        clean_magics,
        mend_rendering,
        link_home,
        hide_,
        show_source,
        fold_experiments,
    ]
    restore(content := json.loads(path.read_bytes()), path)
    notebook = NBProcessor(nb=dict2nb(content), procs=steps, process=True).nb
    notebook.cells[0].source = with_front_matter(notebook.cells[0].source)
    (STAGE / path).parent.mkdir(parents=True, exist_ok=True)
    write_nb(notebook, STAGE / path)


def stage() -> None:
    """Put every page, and the sidebar that lists them, in _proc."""
    shutil.rmtree(STAGE, ignore_errors=True)
    parts = {title: sorted(Path("nbs", name).glob("*.ipynb")) for name, title in PARTS.items()}
    listed = [path for paths in parts.values() for path in paths]
    every = {*Path("nbs").glob("[!.]*/*.ipynb"), *Path("nbs").glob("*.ipynb")}
    if lost := every - {*listed, Path("nbs/index.ipynb")}:
        sys.exit(f"Give these a place in PARTS, in docs/build.py: {', '.join(map(str, lost))}")
    for path in listed:
        stage_notebook(path)
    texts = {"api.md": api_reference(), "commands.md": command_reference()}
    texts |= {name: Path(name).read_text("utf-8") for name in TEXTS}
    for name, text in {"index.md": Path("README.md").read_text("utf-8"), **texts}.items():
        (STAGE / name).parent.mkdir(exist_ok=True)
        (STAGE / name).write_text(with_front_matter(text), "utf-8")
    for name in ("docs/_quarto.yml", "docs/styles.css", "LICENSE", "CITATION.cff"):
        shutil.copy(name, STAGE)
    shutil.copytree(
        "docs", STAGE / "docs", ignore=shutil.ignore_patterns("*.py*", "_*", "*.css", "*.ipynb")
    )

    sections = {
        title: [path.as_posix() for path in paths] for title, paths in parts.items() if paths
    }
    sections["Reference"] = list(texts)
    contents = [{"section": title, "contents": pages} for title, pages in sections.items()]
    sidebar = {
        "website": {"sidebar": {"contents": [{"text": "Home", "href": "index.md"}, *contents]}}
    }
    (STAGE / "sidebar.yml").write_text(yaml.safe_dump(sidebar))


if __name__ == "__main__":
    if not shutil.which("quarto"):
        sys.exit("The site needs Quarto. CONTRIBUTING.md says how to install it.")
    stage()
    subprocess.run(["quarto", "render", STAGE, "--log-level", "warning"], check=True)
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.move(STAGE / SITE, SITE)
    if found := faults(SITE):
        sys.exit("\n".join(found))
    print(f"Open {SITE}/index.html. To search it: python3 -m http.server -b 127.0.0.1 -d {SITE}")
