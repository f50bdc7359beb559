"""Check that settings.ini declares what the package imports, and that extras stay optional."""

import ast
import importlib
import pkgutil
import sys
from configparser import ConfigParser
from functools import cache
from importlib.metadata import files

from packaging.requirements import Requirement
from tools import ROOT

settings = ConfigParser()
settings.read(ROOT / "settings.ini", encoding="utf-8")


@cache
def modules_of(key: str) -> set[str]:
    """Return the modules that a list of requirements names. `dask[distributed]` names two."""
    listed = map(Requirement, settings["DEFAULT"][key].split())
    names = [name for item in listed for name in (item.name, *item.extras)]
    return {file.parts[0].split(".")[0] for name in names for file in files(name)} - {""}


always = modules_of("requirements") | sys.stdlib_module_names | {"dcscr_nb"}
optional = set().union(*(modules_of(f"{key}_requirements") for key in ("faces", "dask", "lab")))

for path in ROOT.glob("dcscr_nb/**/*.py"):
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names):
                imported, allowed = [alias.name for alias in names], always | optional
            case ast.ImportFrom(module, level=0):
                imported, allowed = [module], always | optional
            case ast.Call(ast.Name("require"), [ast.Constant(module), ast.Constant(extra)]):
                imported, allowed = [module], modules_of(f"{extra}_requirements")
            case _:
                continue
        for name in imported:
            assert name.split(".")[0] in allowed, f"{path} needs {name}, which is not declared"

# Importing any of these now fails. timm itself brings huggingface_hub.
sys.modules.update(
    dict.fromkeys({*optional, "nbdev", "fastcore", "onnx", "cv2"} - {"huggingface_hub"})
)
package = importlib.import_module("dcscr_nb")
for module in pkgutil.walk_packages(package.__path__, "dcscr_nb."):
    importlib.import_module(module.name)
