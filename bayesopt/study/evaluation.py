"""What came of one call of the objective, wherever it ran, and the line that this leaves in the log."""

import json
import logging
import math
import os
import textwrap
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from traceback import format_exception
from typing import Any

import cloudpickle

from bayesopt import arguments
from bayesopt.messages import describe_error, logger
from bayesopt.space.labels import label
from bayesopt.storage.protocol import Record, storable
from bayesopt.trial import Outcome, Pruned, Trial

NO_VALUE = "the value was None"
MET = -1.0  # stands for a constraint of minus infinity, which no model could take
MAX_ERROR_CHARACTERS = 300


@dataclass(frozen=True)
class Evaluation:
    values: tuple[float, ...] = ()
    constraints: tuple[float, ...] = ()
    curve: tuple[Any, ...] = ()
    steps: tuple[float, ...] = ()
    pruned: bool = False
    error: str | None = None  # set exactly when the trial failed
    traceback: str | None = None
    duration: float | None = None
    cost: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    exception: BaseException | None = None
    misuse: bool = False  # the objective broke its contract, as it will at every point
    complaint: Exception | None = None  # about the cost or the notes: raised once the value is stored
    ran_on: bool = False  # pruned, but trained on: the values were measured after that
    is_transient: bool = False  # the exception is one of `retry_on`

    @property
    def value(self) -> Any:
        """As a `Trial` and its curve hold it."""
        return self.values[0] if len(self.values) == 1 else self.values or None

    @classmethod
    def of(cls, value: Any, constraints: Any = None, metadata: Any = None, cost: Any = None) -> "Evaluation":
        """Reads what an objective gave. Raises TypeError where that is no value at all."""
        if isinstance(value, Outcome):
            none = isinstance(value.constraints, tuple) and not value.constraints
            constraints = _either("constraints", constraints, None if none else value.constraints)
            metadata, cost = _either("metadata", metadata, value.metadata), _either("cost", cost, value.cost)
            value = value.value
        evaluation = cls._measured(value, constraints)
        try:
            if isinstance(metadata, Mapping):
                evaluation = replace(evaluation, metadata=plain(metadata))
            if cost is not None:
                cost = cost.item() if getattr(cost, "ndim", None) == 0 else cost
                evaluation = replace(evaluation, cost=arguments.number("cost", cost, at_least=0))
            if not isinstance(metadata, Mapping | None):
                raise TypeError(f"metadata must be a dict, got {metadata!r}")
        except (TypeError, ValueError) as error:
            error.add_note("The trial is stored with its value, and without this.")
            return replace(evaluation, complaint=error)
        return evaluation

    @classmethod
    def _measured(cls, value: Any, constraints: Any) -> "Evaluation":
        is_pruned = value is Pruned or isinstance(value, Pruned)
        if isinstance(value, BaseException) and not is_pruned:
            return cls.failure(value)
        if value is None:
            return cls(error=NO_VALUE)
        values = () if is_pruned else _floats("value", value)
        measured = () if constraints is None else _floats("constraints", constraints)
        measured = tuple(MET if each == -math.inf else each for each in measured)
        if not all(map(math.isfinite, values)):
            return cls(error=f"the value was {values[0] if len(values) == 1 else values}")
        if not all(map(math.isfinite, measured)):
            return cls(error=f"the constraints were {list(measured)}")
        return cls(values, measured, pruned=is_pruned)

    @classmethod
    def failure(cls, exception: BaseException, misuse: bool = False) -> "Evaluation":
        error = describe_error(exception)
        traceback = "".join(format_exception(exception)) if exception.__traceback__ else None
        if isinstance(exception, SystemExit):  # raised again, it would end the script without a word
            error = f"SystemExit: the objective called sys.exit({exception.code!r})"
            cause, exception = exception, RuntimeError(error)
            exception.__cause__ = cause
        return cls(error=error, traceback=traceback, exception=exception, misuse=misuse)

    @classmethod
    def timed_out(cls, seconds: float) -> "Evaluation":
        return cls(error=f"TimeoutError: the trial ran past trial_timeout={seconds:g} seconds", duration=seconds)

    def noting_unused(self, value: Any) -> "Evaluation":
        """For a value that came after the trial's stop, and does not count."""
        return self if value is None else replace(self, metadata=plain({"returned": value}) | self.metadata)

    def written_into(self, record: Record) -> Record:
        """The record of a trial that has ended so."""
        waited = None if record.started is None else max(time.time() - record.started, 0.0)
        return replace(
            record,
            state="failed" if self.error else "pruned" if self.pruned else "complete",
            objectives=() if self.error else self.values,
            constraints=self.constraints,
            error=storable(self.error),
            traceback=storable(self.traceback),
            cost=self.cost,
            duration=waited if self.duration is None else self.duration,
            metadata=json.dumps(self.metadata),
        )

    def __getstate__(self) -> dict[str, Any]:
        """Pickling drops a traceback, and not every exception survives it."""
        if self.exception is None:
            return self.__dict__
        try:
            exception = cloudpickle.loads(cloudpickle.dumps(self.exception))
        except Exception:
            exception = RuntimeError(self.error)
        if self.traceback and (note := f"In the worker:\n{self.traceback}") not in getattr(exception, "__notes__", ()):
            exception.add_note(note)
        return self.__dict__ | {"exception": exception}


def in_order(given: Any, names: Sequence[str], notes: dict[str, Any]) -> Any:
    """What an objective gave, with any dict as the values of these names. What else that holds goes into `notes`."""
    if isinstance(given, Outcome):
        try:
            return replace(given, value=in_order(given.value, names, notes))
        except (TypeError, ValueError):
            notes.update(given.metadata if isinstance(given.metadata, Mapping) else {})
            raise
    if as_dict := names and (getattr(given, "_asdict", None) or getattr(given, "to_dict", None)):
        given = as_dict() if set(names) <= set(as_dict()) else given  # a named tuple or a Series goes by its names
    if not isinstance(given, Mapping):
        return given
    missing = [name for name in names if name not in given]
    notes.update({key: value for key, value in given.items() if missing or key not in names})
    if not names:
        raise TypeError(f"value must be a number or a sequence of numbers, unless direction is a dict, got {given!r}")
    if missing:
        raise ValueError(f"the value lacks {', '.join(map(repr, missing))}, which direction names: got {dict(given)!r}")
    return tuple(given[name] for name in names) if len(names) > 1 else given[names[0]]


def _either(name: str, argument: Any, in_outcome: Any) -> Any:
    if argument is not None and in_outcome is not None:
        raise TypeError(f"give {name} either in the Outcome or as an argument, not both")
    return in_outcome if argument is None else argument


def _floats(name: str, given: Any) -> tuple[float, ...]:
    many = isinstance(given, list | tuple) or (not isinstance(given, Mapping) and getattr(given, "ndim", 0) > 0)
    items = list(given) if many else [given]
    if any(item is not None and (isinstance(item, str) or not hasattr(item, "__float__")) for item in items):
        raise TypeError(f"{name} must be a number or a sequence of numbers, got {given!r}")
    return tuple(map(_float, items))


def _float(item: Any) -> float:
    try:
        return math.nan if item is None else float(item)
    except OverflowError:
        return math.inf if item > 0 else -math.inf


def plain(notes: Mapping[Any, Any]) -> dict[str, Any]:
    """A deep copy of the user's notes, as JSON can hold them. It never raises, since no note is worth a trial."""
    copy: dict[str, Any] = {}
    for key, value in list(notes.items()):
        try:
            copy |= json.loads(json.dumps({_text(key): _plain(value)}))
        except Exception:  # it holds itself, or its repr fails
            copy[str(key)] = f"<{type(value).__name__}>"
    return copy


def _plain(value: Any) -> Any:
    if getattr(value, "ndim", None) == 0:  # a scalar of NumPy or of a tensor library
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {_text(key): _plain(member) for key, member in list(value.items())}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return os.fsdecode(value) if isinstance(value, os.PathLike) else label(value)


def _text(key: Any) -> str:
    return key if isinstance(key, str) else label(key)


def log_trial(trial: Trial, with_traceback: bool = False) -> None:
    if not logger.isEnabledFor(logging.WARNING if trial.state == "failed" else logging.INFO):
        return
    params = ", ".join(f"{name}={_short(value)}" for name, value in trial.params.items())
    params = params if trial.repeat_of is None else f"repeat of {trial.repeat_of}: {params}"
    if trial.state == "failed":
        error = textwrap.shorten(trial.error or "", MAX_ERROR_CHARACTERS, placeholder=" ...")
        traceback = f"\n{trial.traceback.rstrip()}" if with_traceback and trial.traceback else ""
        logger.warning("trial %d failed (%s): %s%s", trial.number, params, error, traceback)
    else:
        ending = f"was pruned after {len(trial.curve)} steps at" if trial.state == "pruned" else "gave"
        took = "" if trial.duration is None else f" in {trial.duration:.3g} s"
        logger.info("trial %d %s %s%s (%s)", trial.number, ending, _short(trial.value), took, params)


def _short(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else label(value)
