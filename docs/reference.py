"""The reference pages of the site, from the package's own signatures and docstrings."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

import dcscr_nb
from dcscr_nb import cli


def _docstring(item: Any) -> str:
    """Return a NumPy docstring as Markdown, with its parameters as a list of definitions."""
    opening, *rest = re.split(
        r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(item.__doc__ or ""), flags=re.M
    )
    parts = [opening]
    for heading, body in zip(rest[::2], rest[1::2], strict=True):
        if heading in ("Parameters", "Attributes", "Returns", "Yields", "Raises"):
            body = re.sub(r"^(\S.*?)(?: : (.*))?$", r"\n`\1` \2", body, flags=re.M)
            body = re.sub(r"^(`.*\n) {4}", r"\1:   ", body, flags=re.M)
        parts.append(f"**{heading}**\n\n{body}")
    return "\n\n".join(parts)


def _call(name: str, item: Any) -> str:
    parameters = inspect.signature(item).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"```{{.python .code-overflow-wrap}}\n{name}{inspect.Signature(bare)}\n```"


def _members(kind: type) -> Iterator[str]:
    """Describe the public methods and properties that this package gives a class."""
    for name, member in inspect.getmembers_static(kind):
        is_property = isinstance(member, property)
        item = inspect.unwrap(member.fget if is_property else member)
        ours = inspect.isfunction(item) and item.__module__.startswith("dcscr_nb")
        if ours and not name.startswith("_"):
            yield f"#### {kind.__name__}.{name}"
            yield "" if is_property else _call(name, item)
            yield _docstring(item)


def _notebook(item: Any) -> str:
    source = Path(inspect.getfile(inspect.unwrap(item))).read_text("utf-8")
    return re.search(r"File to edit: [./]*(nbs/\S+\.ipynb)", source)[1]


def api_reference() -> str:
    """Return a page on every public name."""
    parts = ["# API reference", "Each of these is `dc.NAME` after `import dcscr_nb as dc`."]
    for name in sorted(dcscr_nb.__all__):
        item = getattr(dcscr_nb, name)
        parts += [f"## {name}", _call(f"dc.{name}", item), _docstring(item)]
        parts.append(f"[Its notebook]({_notebook(item)}) has the code, the maths and examples.")
        parts += _members(item) if inspect.isclass(item) else []
    return "\n\n".join(parts)


def command_reference() -> str:
    """Return a page with the help of every command."""
    parts, program = ["# Command reference"], typer.main.get_command(cli.app)
    for name, command in program.commands.items():
        command.rich_markup_mode = None
        context = command.context_class(command, info_name=f"dcscr {name}", terminal_width=96)
        parts += [f"## dcscr {name}", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n".join(parts)
