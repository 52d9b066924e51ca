"""The names that pickles of 1.0.0 and 1.1.0 hold, and that may have gone or moved since.

The table is asked only for what is missing, so a name may stay in it while it exists, and be deleted at any time.
"""

import sys
from functools import partial
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# For each module: its names that are read as mere attributes, or a dict of each name's new "package.module:name".
RETIRED: dict[str, list[str] | dict[str, str]] = {
    "gp.hyperprior": ["Hyperprior"],
    "gp.kernels": ["RBF", "Matern32", "Matern52"],
    "gp.warps": ["sharpened", "softened"],
    "search.constants": ["Constants"],
    "search.domain": ["Domain"],
    "search.history": ["History"],
    "search.observations": ["History"],
    "search.prior": ["Prior"],
    "search.strategy": ["Strategy"],
    "search.warping": ["Warping"],
    "storage.lock": ["Lock"],
    "storage.memory": {"Memory": "bayesopt.storage.location:Memory"},
    "study.ledger": ["Ledger"],
    "study.queue": ["Queue"],
    "study.records": ["Record"],
    "study.spending": ["Spending"],
    "study.storage": ["StudyFile"],
    "study.study": ["Study"],
    "tuning.passwords": {"_Url": "builtins:str"},
}


def _find(module: str, name: str) -> Any:
    names = RETIRED[module.removeprefix("bayesopt.")]
    if name not in names:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    if isinstance(names, list):
        return type(name, (), {})
    return resolve_name(names[name])


class _Importer:
    """It comes last among the finders, so it is asked only for a module that has no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_retired = name.startswith("bayesopt.") and name.removeprefix("bayesopt.") in RETIRED
        return ModuleSpec(name, self) if is_retired else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_find, module.__name__)


def install() -> None:
    """Serves the modules that are gone, and those that are loaded by now."""
    importer = _Importer()
    sys.meta_path.append(importer)
    for name in RETIRED:
        if module := sys.modules.get(f"bayesopt.{name}"):
            importer.exec_module(module)
