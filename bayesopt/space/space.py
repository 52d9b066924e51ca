"""Named dimensions with their conditions.

A point has three forms. *Params* is the user's dict. A *key* is a tuple of codes, None where a parameter is inactive:
it is exact, hashable and storable. A *unit point* is a row of coordinates in [0, 1], on which the search moves.
"""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from bayesopt.space.dimension import Code, Dimension
from bayesopt.space.labels import label

Key = tuple[Code | None, ...]
Codes = dict[str, Code]  # a key by name, without its Nones
Conditions = tuple[tuple[int, tuple[float, ...]], ...]  # parents, each with the coordinates that it must have
INACTIVE = 0.5  # the coordinate of a parameter that does not apply
MAX_INDICATORS = 64  # feature columns of one categorical
MAX_PARAMETERS = 1000


class Space:
    def __init__(self, dimensions: Mapping[str, Dimension]) -> None:
        _check_dimensions(dimensions)
        self.dimensions = dict(dimensions)
        self.names = list(dimensions)
        self._axes = list(dimensions.values())
        # For each axis, the codes that each of its parents must have.
        self.conditions = [self._conditions_of(name) for name in self.names]
        try:
            self._order = list(TopologicalSorter(dict(enumerate(self.conditions))).static_order())
        except CycleError as error:
            cycle = " -> ".join(self.names[axis] for axis in error.args[1])
            raise ValueError(f"the when conditions form a cycle: {cycle}") from None
        self.unordered = np.array([not dimension.ordered for dimension in self._axes])
        self.parents = np.isin(np.arange(len(self)), [parent for parents in self.conditions for parent in parents])
        self._indicators = {axis: _indicators(d.size or 0) for axis, d in enumerate(self._axes) if not d.ordered}
        self._lay_out({})

    def under(self, name: str, code: Code) -> "Space":
        """The branch in which one of the `roots` has this code. It has the same axes, of which fewer vary."""
        branch = copy.copy(self)
        branch._lay_out({**self.chosen, name: code})
        return branch

    def _lay_out(self, chosen: dict[str, Code]) -> None:
        self.chosen, codes = chosen, {self.names.index(name): code for name, code in chosen.items()}
        possible = np.zeros(len(self), bool)
        # Axes under the same open conditions are handled together, parents first.
        self._families: dict[Conditions, list[int]] = {(): []}
        for axis in self._order:
            parents = self.conditions[axis].items()
            if all(codes[p] in allowed if p in codes else possible[p] for p, allowed in parents):
                units = [
                    (p, tuple(map(self._axes[p].unit_of, sorted(allowed)))) for p, allowed in parents if p not in codes
                ]
                self._families.setdefault(tuple(units), []).append(axis)
                possible[axis] = True
        self._order = [axis for axis in self._order if possible[axis]]
        self.varying = possible & [d.size != 1 and name not in chosen for name, d in self.dimensions.items()]
        self.roots = self.varying & self.parents & np.isin(np.arange(len(self)), self._families[()])  # always active
        self._widths = self.varying * [1 if d.ordered else min(d.size or 0, MAX_INDICATORS) for d in self._axes]
        # The feature columns of one axis share a length scale.
        self.feature_groups = np.repeat(np.arange(self.varying.sum()), self._widths[self.varying])

    def __len__(self) -> int:
        return len(self.names)

    def _conditions_of(self, name: str) -> dict[int, set[Code]]:
        conditions = {}
        for parent, values in self.dimensions[name].when.items():
            if parent not in self.dimensions:
                raise ValueError(f"the when of {name!r} names {parent!r}, which is not among {self.names}")
            if self.dimensions[parent].size is None:
                raise ValueError(f"the when of {name!r} names {parent!r}, which is continuous: give it a step")
            try:
                conditions[self.names.index(parent)] = {self.dimensions[parent].code_of(value) for value in values}
            except (TypeError, ValueError) as error:
                raise ValueError(f"the when of {name!r} cannot be met by {parent!r}: {error}") from None
        return conditions

    def _applies(self, axis: int, codes: Sequence[Code | None]) -> bool:
        return all(codes[parent] in allowed for parent, allowed in self.conditions[axis].items())

    def key_at(self, point: np.ndarray) -> Key:
        units = dict(zip(self.names, point.tolist(), strict=True))
        return self.key_from(lambda name, dimension: dimension.code_at(units[name]))

    def key_from(self, code_for: Callable[[str, Dimension], Code | None]) -> Key:
        """Asks for the code of each parameter that applies, parents first."""
        codes: list[Code | None] = [None] * len(self)
        for axis in self._order:
            if not self.conditions[axis] or self._applies(axis, codes):
                codes[axis] = code_for(self.names[axis], self._axes[axis])
        return tuple(codes)

    def key_of(self, params: Any, partial: bool = False) -> Key:
        """A `partial` setting may leave parameters out, which are then None."""
        if not isinstance(params, Mapping):
            raise TypeError(f"params must be a dict of names and values, got {params!r}")
        if unknown := [name for name in params if name not in self.dimensions]:
            raise ValueError(f"params has {unknown[0]!r}, which is not among {self.names}")
        given = (n for n, value in params.items() if not _is_blank(value) or self.dimensions[n].find(value) is not None)
        needs = self.needed_by(set(given)) if partial else {}

        def code_for(name: str, dimension: Dimension) -> Code | None:
            if name not in params:
                if partial:  # any value will do, so long as it lets the given parameters apply
                    return min(needs.get(name, ()), default=None)
                raise ValueError(f"params lacks {name!r}, got {dict(params)!r}")
            try:
                return dimension.code_of(params[name])
            except (TypeError, ValueError) as error:
                raise ValueError(f"params[{name!r}]: {error}") from None

        codes = self.codes_of(self.key_from(code_for))
        for name, value in params.items():
            if name not in codes and not _is_blank(value):
                raise ValueError(f"params has {name!r}, which applies only when {self.dimensions[name].when}")
        return tuple(codes.get(name) if name in params else None for name in self.names)

    def needed_by(self, names: Collection[str]) -> dict[str, set[Code]]:
        """The codes that parents may have, if these parameters are to apply."""
        needs: dict[str, set[Code]] = {}
        for axis in reversed(self._order):
            name = self.names[axis]
            for parent, allowed in self.conditions[axis].items() if name in names or name in needs else ():
                needs[self.names[parent]] = needs.get(self.names[parent], allowed) & allowed
        return needs

    def is_whole(self, key: Key) -> bool:
        """Whether each parameter that applies has a code."""
        return not any(code is None and self._applies(axis, key) for axis, code in enumerate(key))

    def codes_of(self, key: Key) -> Codes:
        return {name: code for name, code in zip(self.names, key, strict=True) if code is not None}

    def params_of(self, key: Key) -> dict[str, Any]:
        items = zip(self.names, self._axes, key, strict=True)
        return {name: dimension.value_of(code) for name, dimension, code in items if code is not None}

    def point_of(self, key: Key) -> np.ndarray:
        pairs = zip(self._axes, key, strict=True)
        return np.array([INACTIVE if code is None else dimension.unit_of(code) for dimension, code in pairs])

    def active(self, points: np.ndarray) -> np.ndarray:
        """Which coordinates of snapped points apply."""
        active = np.zeros(points.shape, bool)
        for conditions, axes in self._families.items():
            active[:, axes] = _meets(conditions, points, active)[:, None]
        return active

    def snap(self, points: np.ndarray) -> np.ndarray:
        """Gives every way to reach one set of parameters the same coordinates, so that the GP sees one point."""
        snapped, active = np.full(points.shape, INACTIVE), np.zeros(points.shape, bool)
        for conditions, axes in self._families.items():
            if (applies := _meets(conditions, snapped, active)).any():
                rows = slice(None) if applies.all() else applies
                active[:, axes] = applies[:, None]
                for axis in axes:
                    snapped[rows, axis] = self._axes[axis].snap(points[rows, axis])
        return snapped

    def features(self, points: np.ndarray) -> np.ndarray:
        """The GP's inputs for snapped points: constants are dropped, and any two categories are one unit apart."""
        x, ends = np.repeat(points, self._widths, axis=1), self._widths.cumsum()
        categorical = np.flatnonzero(self.varying & self.unordered).tolist()
        active = None if set(categorical) <= set(self._families[()]) else self.active(points)
        for axis in categorical:
            table, size = self._indicators[axis], len(self._indicators[axis]) - 1
            rows = np.minimum((points[:, axis] * size).astype(int), size)
            rows = rows if active is None else np.where(active[:, axis], rows, size)
            x[:, ends[axis] - self._widths[axis] : ends[axis]] = table[rows]
        return x

    def keys(self) -> Iterator[Key]:
        """Every point of a space whose dimensions all have a size, one at a time."""
        codes: list[Code | None] = [None] * len(self)
        options: list[Iterator[Code | None]] = [iter(self._axes[self._order[0]].codes())]  # what is left at each depth
        while options:
            try:
                codes[self._order[len(options) - 1]] = next(options[-1])
            except StopIteration:
                options.pop()
                continue
            if len(options) == len(self._order):
                yield tuple(codes)
            else:
                axis = self._order[len(options)]
                options.append(iter(self._axes[axis].codes() if self._applies(axis, codes) else [None]))


def _meets(conditions: Conditions, points: np.ndarray, active: np.ndarray) -> np.ndarray:
    met = np.ones(len(points), bool)
    for parent, units in conditions:
        met &= active[:, parent] & (abs(points[:, parent, None] - units) < 1e-12).any(axis=1)
    return met


def _indicators(size: int) -> np.ndarray:
    """A row for each category, and a last one of zeros for none.

    Too many for a column each get rows of random signs, which are nearly as far from one another.
    """
    if size <= MAX_INDICATORS:
        return np.eye(size + 1, size) * 0.5**0.5
    signs = np.random.default_rng(0).integers(2, size=(size + 1, MAX_INDICATORS), dtype=np.int8) * 2 - 1
    signs[-1] = 0
    return signs * np.float16((2 * MAX_INDICATORS) ** -0.5)


def _is_blank(value: Any) -> bool:
    """How a table holds a parameter that does not apply: None, NaN or pandas' NA."""
    return value is None or label(value) in ("nan", "<NA>")


def _check_dimensions(dimensions: Any) -> None:
    if not isinstance(dimensions, Mapping):
        raise TypeError(f"space must be a dict such as {{'x': Real(0, 1)}}, got {dimensions!r}")
    if not dimensions:
        raise ValueError("space must hold at least one dimension, got {}")
    if len(dimensions) > MAX_PARAMETERS:
        raise ValueError(f"space may hold at most {MAX_PARAMETERS:,} parameters, got {len(dimensions):,}")
    for name, dimension in dimensions.items():
        if not isinstance(name, str):
            raise TypeError(f"the names in space must be strings, got {name!r}")
        if not isinstance(dimension, Dimension):
            kinds = "bayesopt's Real, Integer, Ordinal or Categorical"
            raise TypeError(f"space[{name!r}] must be one of {kinds}, got {dimension!r}")
