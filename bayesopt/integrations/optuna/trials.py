"""Optuna's trials and studies as ours."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import optuna
from optuna import Study
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError

from bayesopt.integrations.optuna.spaces import MAX_EXACT, InferredSpace, holds, within
from bayesopt.messages import listed
from bayesopt.space import Dimension
from bayesopt.storage.location import without_password
from bayesopt.study.evaluation import Evaluation
from bayesopt.study.result import Result
from bayesopt.trial import Params, State, Trial

STATES: dict[TrialState, State] = {TrialState.COMPLETE: "complete", TrialState.PRUNED: "pruned"}


def from_optuna(study: Study) -> Result:
    """An Optuna study as a `Result`, for the plots and for ``warm_start``.

    The space spans all that the trials asked for, with the conditions that they show. Intermediate values become
    `Trial.curve` and `steps`, and user attributes `Trial.metadata`. Trials that still wait in the queue are left out.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study()
    >>> study.optimize(lambda trial: trial.suggest_int("n", 1, 9), n_trials=3)
    >>> from_optuna(study).space
    {'n': Integer(1, 9)}
    """
    if not isinstance(study, Study):
        raise TypeError(f"study must be an optuna.Study, as optuna.load_study gives, got {type(study).__name__}")
    started = [trial for trial in study.trials if trial.state != TrialState.WAITING]
    space = InferredSpace()
    for trial in started:
        space.see(trial)
    if not (dimensions := space.dimensions_for({}, {}, {}, set())):
        raise ValueError(f"no trial of the study {study.study_name!r} has a parameter yet")
    names, direction = constraint_names(started), directions(study)
    trials = tuple(converted(trial, number, names) for number, trial in enumerate(started))
    dimensions = {name: _standing_in(name, dimension, trials) for name, dimension in dimensions.items()}
    return Result(trials, dimensions, direction[0] if len(direction) == 1 else direction)


def _standing_in(name: str, dimension: Dimension, trials: Sequence[Trial]) -> Dimension:
    """Where no condition explains a parameter's absence, a default keeps those trials in the plots."""
    lacking = (trial.params for trial in trials if trial.state == "complete" and name not in trial.params)
    if any(holds(dimension.when, params) for params in lacking):
        return dimension.with_default(dimension.value_of(dimension.code_at(0.5)))
    return dimension


def directions(study: Study) -> list[str]:
    return [direction.name.lower() for direction in study.directions]


def constraint_names(trials: Iterable[FrozenTrial]) -> list[str]:
    return list({name: None for trial in trials for name in _constraints(trial)})


def converted(trial: FrozenTrial, number: int, constraint_names: Sequence[str]) -> Trial:
    steps = sorted(trial.intermediate_values)
    reported = [trial.intermediate_values[step] for step in steps]
    curve = tuple(takewhile(math.isfinite, reported))
    end = _evaluation(trial, trial.values or reported[-1:], constraint_names)
    return Trial(
        number,
        {name: _unrounded(trial.distributions[name], value) for name, value in trial.params.items()},
        "failed" if end.error else STATES.get(trial.state, "pending"),
        value=end.value,
        constraints=end.constraints,
        curve=curve,
        error=end.error,
        duration=trial.duration.total_seconds() if trial.duration is not None else None,
        metadata=trial.user_attrs,
        started=trial.datetime_start.timestamp() if trial.datetime_start else None,
        steps=tuple(map(float, steps[: len(curve)])),
    )


def _unrounded(distribution: BaseDistribution, value: Any) -> Any:
    """Optuna gives 2**63 - 1 back as 2**63, which lies outside its own range."""
    is_rounded = isinstance(distribution, IntDistribution) and abs(value) > MAX_EXACT
    return within(distribution, value) if is_rounded else value


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    if hasattr(trial, "constraints"):
        return trial.constraints
    return {str(i): value for i, value in enumerate(trial.system_attrs.get("constraints") or ())}  # Optuna 4


def _evaluation(trial: FrozenTrial, values: list[float], constraint_names: Sequence[str]) -> Evaluation:
    """As in Optuna, a constraint that was not set is met. As here, a value that is not finite is a failure."""
    if not trial.state.is_finished():
        return Evaluation()
    if trial.state == TrialState.FAIL:
        return Evaluation(error="it failed in Optuna, which keeps no cause")
    if not values:
        return Evaluation(error="it was pruned before it reported a value")
    given = _constraints(trial)
    is_known = given or trial.state != TrialState.PRUNED
    return Evaluation.of(values, [given.get(name, 0.0) for name in constraint_names] if is_known else None)


def read_optuna(url: str, study_name: str | None) -> tuple[str, Result, list[Params]]:
    """A stored study's name, its trials, and the settings that wait in its queue. Nothing is written."""
    url, shown = url if "://" in url else f"sqlite:///{url}", without_password(url)
    try:
        parts = make_url(url)
        is_path = parts.get_backend_name() == "sqlite" and "uri" not in parts.query
        if is_path and not Path(parts.database or "").is_file():
            raise FileNotFoundError(f"there is no file at {shown}")  # or SQLite would make one
        storage = optuna.storages.RDBStorage(url, skip_table_creation=True)
        names = optuna.get_all_study_names(storage)
        if study_name is None and len(names) == 1:
            study_name = names[0]
        if study_name not in names:
            raise ValueError(f"name one of the studies of {shown} with --study-name: {listed(names) or 'it has none'}")
        study = optuna.load_study(study_name=study_name, storage=storage)
        result = replace(from_optuna(study), metadata=study.user_attrs)
        waiting = study.get_trials(states=[TrialState.WAITING])
    except (SQLAlchemyError, optuna.exceptions.OptunaError, RuntimeError, ImportError) as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise ValueError(f"cannot read {shown} as a storage of Optuna: {without_password(cause)}") from None
    return study.study_name, result, [trial.system_attrs.get("fixed_params", {}) for trial in waiting]
