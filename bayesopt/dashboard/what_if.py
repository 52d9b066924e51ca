"""What the model expects of a setting, and along the lines and planes through it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesopt.analysis.surface import Surface, section
from bayesopt.dashboard.tables import Json, choices
from bayesopt.plots.canvas import Scale
from bayesopt.space import Dimension, Key, Space
from bayesopt.space.dimension import Code
from bayesopt.study.result import Result, findings_of

GRID_SIZE = 41


def codes_of(result: Result, cells: Mapping[str, Any]) -> dict[str, Code]:
    """Of every parameter, active or not. One that `cells` lacks is as in the best trial, or else in mid-range."""
    best, codes = next((trial.params for trial in result.pareto_front), {}), {}
    for name, dimension in result.space.items():
        given, texts = cells.get(f"param.{name}"), choices(dimension)
        if given is None:
            code = dimension.find(best[name]) if name in best else dimension.default_code
        elif texts:
            code = texts.index(given) if given in texts else None
        else:
            code = dimension.find(given)
        if given is not None and code is None:
            raise ValueError(f"{name} cannot be {given!r}: it is {dimension!r}")
        codes[name] = dimension.code_at(0.5) if code is None else code
    return codes


def key_of(result: Result, cells: Mapping[str, Any]) -> Key:
    codes = codes_of(result, cells)
    return Space(result.space).key_from(lambda name, _: codes[name])


def slices(result: Result, cells: Mapping[str, Any], objective: int) -> Json:
    """The prediction of each objective, and for each parameter its value, those it may take, and the model there."""
    codes, surfaces = codes_of(result, cells), findings_of(result).surfaces
    parameters = []
    for (name, dimension), code in zip(result.space.items(), key_of(result, cells), strict=True):
        entry = {"key": f"param.{name}", "value": _cells(dimension, [codes[name]])[0], "active": code is not None}
        entry["x"] = _cells(dimension, _grid(name, dimension))
        if code is not None and objective in surfaces:
            entry |= _expected(result, surfaces[objective], codes, [name])
        parameters.append(entry)
    predictions = {position: _expected(result, surface, codes, []) for position, surface in surfaces.items()}
    return {"parameters": parameters, "predictions": predictions}


def contour(result: Result, cells: Mapping[str, Any], objective: int, keys: list[str]) -> Json:
    """Over the two parameters of `keys`. Where one is not given or does not apply, the most important stands in."""
    findings = findings_of(result)
    if objective not in findings.surfaces:
        return {}
    usable = [
        name
        for (name, dimension), code in zip(result.space.items(), key_of(result, cells), strict=True)
        if code is not None and dimension.size != 1
    ]
    wanted = [*(key.removeprefix("param.") for key in keys), *findings.importances[objective]]
    if len(names := [name for name in dict.fromkeys(wanted) if name in usable][:2]) < 2:
        return {}
    return _expected(result, findings.surfaces[objective], codes_of(result, cells), names) | {
        "usable": [f"param.{name}" for name in usable],
        "keys": [f"param.{name}" for name in names],
        "grids": [_cells(result.space[name], _grid(name, result.space[name])) for name in names],
    }


def _grid(name: str, dimension: Dimension) -> list[Code]:
    return [dimension.code_at(unit) for unit in Scale(name, dimension).grid(GRID_SIZE)]


def _cells(dimension: Dimension, codes: list[Code]) -> list[Any]:
    texts = choices(dimension)
    return [texts[int(code)] for code in codes] if texts else codes


def _expected(result: Result, surface: Surface, codes: Mapping[str, Code], varied: list[str]) -> Json:
    def unit(name: str, code: Code) -> float | None:
        """By way of the value, since the model's space is wider where older trials lie outside today's."""
        return surface.space.dimensions[name].locate(result.space[name].value_of(code))

    point = np.array([unit(name, codes[name]) for name in surface.space.names])
    grids = [np.array([unit(name, code) for code in _grid(name, result.space[name])]) for name in varied]
    low, mean, high = surface.interval(section(point, [surface.space.names.index(name) for name in varied], grids))
    return {"low": low.tolist(), "mean": mean.tolist(), "high": high.tolist()}
