"""Write README.md, and its pictures, from nbs/index.ipynb and the outputs stored there."""

import base64
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from execnb.nbio import NbCell
from nbdev.process import NBProcessor


def cell_parts(cell: NbCell) -> Iterator[str]:
    """Yield a cell and its outputs as Markdown, for a page at the top of the repository."""
    if cell.cell_type == "markdown":
        # Links move up one folder, to the top of the repository.
        link = r"(?<=\]\()(?!#|\w+:)[^)]+"
        text = re.sub(link, lambda found: posixpath.normpath(f"nbs/{found[0]}"), cell.source)
        yield text.replace("~~~", "```")  # Tildes keep jupytext from taking a block for a cell.
        return
    options = {key: " ".join(words) for key, words in cell.directives_.items()}
    if "hide" in options:
        return
    if options.get("echo:") != "false":
        yield f"```python\n{cell.source}\n```"
    for output in cell.outputs:
        data = output.get("data", {"text/plain": output.get("text")})
        if "image/png" in data:
            picture = Path(f"docs/{options['label:']}.png")
            picture.write_bytes(base64.b64decode("".join(data["image/png"])))
            yield f'<img src="{picture.as_posix()}" alt={options["fig-alt:"]} width="640">'
        else:
            yield f"```text\n{''.join(data['text/plain']).rstrip()}\n```"


if __name__ == "__main__":
    parts = [part for cell in NBProcessor("nbs/index.ipynb").nb.cells for part in cell_parts(cell)]
    parts.append("<!-- `make export` writes this file from nbs/index.ipynb. -->\n")
    Path("README.md").write_text("\n\n".join(parts), "utf-8")
