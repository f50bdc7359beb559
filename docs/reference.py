"""The reference pages of the site, from the package's own signatures and docstrings.

The public names are the headings of docs/examples.ipynb, which has an example of each. A parameter
or a result that its docstring leaves out stops the build.
"""

import ast
import inspect
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import typer.main
from nbdev.process import NBProcessor
from readme import cell_parts

import dcscr_nb
from dcscr_nb import cli

_LISTS = "Parameters", "Attributes", "Returns", "Yields", "Raises"


def _sections(item: Any) -> dict[str, str]:
    """Return the parts of a NumPy docstring by their headings. The opening has none."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(item.__doc__ or ""), flags=re.M)
    return dict(zip(["", *parts[1::2]], parts[::2], strict=True))


def _docstring(item: Any) -> Iterator[str]:
    """Yield a docstring as Markdown, with its parameters as a list of definitions."""
    for heading, body in _sections(item).items():
        if heading in _LISTS:
            body = re.sub(r"^(\S.*?)(?: : (.*))?$", r"\n`\1` \2", body, flags=re.M)
            body = re.sub(r"^(`.*\n) {4}", r"\1:   ", body, flags=re.M)
        yield f"**{heading}**\n\n{body}" if heading else body


def _parameters(item: Any) -> list[inspect.Parameter]:
    return [p for p in inspect.signature(item).parameters.values() if p.name != "self"]


def _call(name: str, item: Any) -> str:
    """Return the signature as its source has it, where types have their short names."""
    node = ast.parse(textwrap.dedent(inspect.getsource(item))).body[0]
    if isinstance(node, ast.ClassDef):
        node = next((n for n in node.body if getattr(n, "name", "") == "__init__"), node)
    # A dataclass declares its parameters as fields.
    fields = [n for n in node.body if isinstance(n, ast.AnnAssign) and inspect.isclass(item)]
    types = {ast.unparse(n.target): ast.unparse(n.annotation) for n in fields}
    for a in ast.walk(node.args) if isinstance(node, ast.FunctionDef) else ():
        if isinstance(a, ast.arg) and a.annotation:
            types[a.arg] = ast.unparse(a.annotation)
    lines, starred = [], False
    for p in _parameters(item):
        if p.kind is p.KEYWORD_ONLY and not starred:
            lines, starred = [*lines, "*"], True
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        default = (
            ""
            if p.default is p.empty
            else f" = {'...' if callable(p.default) else repr(p.default)}"
        )
        lines.append(f"{stars}{p.name}{f': {types[p.name]}' if p.name in types else ''}{default}")
    result = "" if inspect.isclass(item) else f" -> {ast.unparse(node.returns)}"
    text = f"{name}({', '.join(lines)}){result}"
    if len(text) > 88:
        text = f"{name}(\n" + "".join(f"    {line},\n" for line in lines) + f"){result}"
    return f"```python\n{text}\n```"


def _members(kind: type) -> Iterator[tuple[str, Any, bool]]:
    """Yield the public methods and properties that this package gives a class."""
    for owner in (base for base in kind.__mro__ if base.__module__.startswith("dcscr_nb")):
        for name, member in vars(owner).items():
            is_property = isinstance(member, property | cached_property)
            item = getattr(member, "fget", None) or getattr(member, "func", member)
            if inspect.isfunction(item) and not name.startswith("_"):
                yield name, inspect.unwrap(item), is_property


def gaps(item: Any) -> Iterator[str]:
    """Yield each parameter that a docstring does not describe, and "result" if it is left out."""
    sections = _sections(item)
    heads = re.findall(
        r"^(\S.*?)(?: : .*)?$", "".join(sections.get(n, "") for n in _LISTS[:2]), re.M
    )
    listed = {*re.findall(r"\w+", " ".join(heads)), *re.findall(r"`(\w+)`", sections[""])}
    yield from (p.name for p in _parameters(item) if p.name not in listed)
    told = sections.keys() & {"Returns", "Yields"} or re.search(
        r"(?i)\b(return|yield)", sections[""]
    )
    if not (inspect.isclass(item) or told or inspect.signature(item).return_annotation is None):
        yield "result"


def _notebook(item: Any) -> str:
    source = Path(inspect.getfile(inspect.unwrap(item))).read_text("utf-8")
    return re.search(r"File to edit: [./]*(nbs/\S+\.ipynb)", source)[1]


def _entry(path: str, example: list[str], faults: list[str]) -> Iterator[str]:
    """Yield the description of one public name, and add what it lacks to `faults`."""
    item, (module, _, name) = pkgutil.resolve_name(path), path.rpartition(".")
    at_top = module == "dcscr_nb"
    yield f"### {name}"
    yield _call(f"dc.{name}" if at_top else name, item)
    yield from _docstring(item)
    yield (
        "" if at_top else f"It is in `{module}`. "
    ) + f"[Its chapter]({_notebook(item)}) has more."
    yield from ["**Example**", *example]
    faults += [f"{name}: {gap}" for gap in (*gaps(item), *["example"] * (not example))]
    for method, member, is_property in _members(item) if inspect.isclass(item) else ():
        yield f"#### {name}.{method}"
        yield from [_call(method, member)] * (not is_property)
        yield from _docstring(member)
        faults += [f"{name}.{method}: {gap}" for gap in gaps(member) if not is_property]


def api_reference() -> str:
    """Return a page on every public name."""
    cells = NBProcessor("docs/examples.ipynb").nb.cells
    texts = [part for cell in cells for part in cell_parts(cell)]
    parts, faults, paths = [], [], []
    for section in re.split(r"(?m)^(?=#{2,3} )", "\n\n".join(texts)):
        if heading := re.match(r"### (\S+)\s*", section):
            paths.append(heading[1])
            parts += _entry(heading[1], [*filter(None, [section[heading.end() :]])], faults)
        else:
            parts.append(section)
    faults += [f"{name}: example" for name in dcscr_nb.__all__ if f"dcscr_nb.{name}" not in paths]
    if faults:
        sys.exit("The API reference lacks a description of:\n" + "\n".join(faults))
    return "\n\n".join(parts)


def command_reference() -> str:
    """Return a page with the help of every command."""
    parts, program = ["# Command reference"], typer.main.get_command(cli.app)
    for name, command in program.commands.items():
        command.rich_markup_mode = None
        context = command.context_class(command, info_name=f"dcscr {name}", terminal_width=96)
        parts += [f"## dcscr {name}", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n".join(parts)
