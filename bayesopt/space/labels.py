"""Text for a value: a label that is the same in every process, the way back from it, and a short form for people."""

import ast
import inspect
import re
import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np


def _builtin(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def label(choice: Any) -> str:
    """Like `repr`, without memory addresses or the order of a set."""
    choice = _builtin(choice)
    if isinstance(choice, str | bytes):
        return repr(choice)
    if type(choice) is dict:
        return "{" + ", ".join(sorted(f"{label(key)}: {label(value)}" for key, value in choice.items())) + "}"
    if type(choice) in (set, frozenset) and choice:
        members = "{" + ", ".join(sorted(map(label, choice))) + "}"
        return members if type(choice) is set else f"frozenset({members})"
    if type(choice) is list:
        return "[" + ", ".join(map(label, choice)) + "]"
    if type(choice) is tuple:
        return "(" + ", ".join(map(label, choice)) + (",)" if len(choice) == 1 else ")")
    if inspect.isfunction(choice) or inspect.isclass(choice):
        return choice.__qualname__
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(choice)).split())


def is_number(value: Any) -> bool:
    """Within the range of floats, and no bool."""
    return isinstance(value, Real) and not isinstance(value, bool) and abs(_builtin(value)) <= sys.float_info.max


def is_plain(choice: Any) -> bool:
    """Whether `restore` gives the choice back from its label."""
    if type(choice) in (tuple, list, set):
        return all(map(is_plain, choice))
    if type(choice) is dict:
        return all(map(is_plain, choice.items()))
    return choice is None or type(choice) in (bool, int, float, str, bytes) or isinstance(choice, _NUMPY_PLAIN)


_NUMPY_PLAIN = np.integer | np.float32 | np.float64 | np.bool_ | np.str_


class _NonFiniteNames(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(float(node.id)) if node.id in ("inf", "nan") else node


def restore(text: str) -> Any:
    return ast.literal_eval(_NonFiniteNames().visit(ast.parse(text, mode="eval")))


def formatted(value: Any) -> str:
    """A parameter's value, or a note."""
    if isinstance(value, float):  # 1.0 keeps its point: as max_features it is not 1
        return repr(float(f"{value:.4g}" if abs(value) < 10 else f"{value:.6g}"))
    return value if isinstance(value, str) else label(value)


def setting(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={formatted(value)}" for name, value in params.items())
