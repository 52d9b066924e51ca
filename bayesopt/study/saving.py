"""A whole study, stored in a new place."""

import json
import secrets
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bayesopt.space import Categorical, Key, Space
from bayesopt.space.change import place
from bayesopt.space.description import describe, differences
from bayesopt.space.dimension import NO_DEFAULT
from bayesopt.space.labels import label
from bayesopt.storage.location import Location, Memory, locate
from bayesopt.storage.owners import NOBODY
from bayesopt.storage.protocol import OVERVIEW, Changes, Enqueued, Record, Steps, storable
from bayesopt.study.evaluation import plain
from bayesopt.study.ledger import Ledger
from bayesopt.study.overview import overview_after
from bayesopt.study.result import Result
from bayesopt.trial import Params, Trial


def store(whole: Changes, location: Location, study_name: str | None) -> None:
    """In one commit, so that there is never half a study."""
    storage, header = locate(location, study_name), {**whole.header, OVERVIEW: None, "name": study_name}
    header[OVERVIEW] = overview_after(header, whole.records, [])
    if not storage.create(replace(whole, header=header)):
        raise FileExistsError(f"{storage} exists already, and is never overwritten")


def save(result: Result, location: Location, study_name: str | None, waiting: Iterable[Params] = ()) -> None:
    """With the seed, the queue and the search's state, where the result still is what its study gave."""
    space, whole = Space(result.space), result._origin
    if not (
        whole
        and whole.header["direction"] == result.direction
        and not differences(whole.header["space"], space)
        and Ledger(Memory(), whole, space).result().trials == result.trials
    ):
        whole = _from_trials(result, space, waiting)
    header = {
        "direction": result.direction,
        "stop_reason": result.stop_reason,
        "metadata": result.tools,
        "notes": plain(notes_of(result)),
        "objective_names": list(result.objective_names),
        "per_case": result.per_case,
    }
    whole = replace(whole, header={**whole.header, **header})
    Ledger(Memory(), whole)  # raises, where the study would not open again
    store(whole, location, study_name)


def notes_of(result: Result) -> dict[str, Any]:
    """The user's own part of the metadata."""
    return {key: value for key, value in result.metadata.items() if (key, value) not in result.tools.items()}


def _from_trials(result: Result, space: Space, waiting: Iterable[Params]) -> Changes:
    """Trials that do not fit the space are stored in an earlier one, which lists the values that they had."""
    keys = [_key_of(space, trial) for trial in result.trials]
    misfits = [trial.params for trial, key in zip(result.trials, keys, strict=True) if key is None]
    values = {name: {"None": None} for name in space.names}  # or a misfit would be taken to have run with a default
    for params in misfits:
        for name, value in params.items():
            values.setdefault(name, {})[label(value)] = value
    earlier = Space({name: Categorical(choices.values()) for name, choices in values.items()})
    # A default would be shown as the value of a trial that never had the parameter.
    lacking = {name for p in misfits if (key := place(space, p)) for name in space.params_of(key) if name not in p}
    space = Space({name: d.with_default(NO_DEFAULT) if name in lacking else d for name, d in space.dimensions.items()})
    latest, records = int(bool(misfits)), []
    numbers: dict[int | None, int] = {trial.number: number for number, trial in enumerate(result.trials)}
    for number, (trial, key) in enumerate(zip(result.trials, keys, strict=True)):
        home = earlier if key is None else space
        record = Record(
            number,
            0 if key is None else latest,
            {name: home.dimensions[name].code_of(value) for name, value in trial.params.items()},
            trial.state,
            () if trial.value is None else tuple(np.atleast_1d(trial.value).astype(float).tolist()),
            tuple(trial.constraints),
            storable(trial.error),
            storable(trial.traceback),
            trial.started,
            trial.duration,
            None if trial.cost == trial.duration else trial.cost,
            json.dumps(plain(trial.metadata)),
            NOBODY if trial.state == "pending" else None,
        )
        records.append(replace(record, repeat_of=numbers.get(trial.repeat_of), excluded=storable(trial.excluded)))
    header: dict[str, Any] = {"space": describe(space), "seed": secrets.randbits(52)}
    header["earlier_spaces"] = [describe(earlier)] if misfits else []
    steps = [Steps.of(number, 0, trial.curve, trial.steps) for number, trial in enumerate(result.trials) if trial.curve]
    queue: list[Enqueued] = []
    for params in waiting:
        try:
            queue.append(Enqueued(len(queue), latest, space.codes_of(space.key_of(params, partial=True))))
        except ValueError as error:
            warnings.warn(f"the enqueued setting {params!r} is left out: {error}", stacklevel=1)
    return Changes(header=header, records=records, steps=steps, queue=queue)


def _key_of(space: Space, trial: Trial) -> Key | None:
    with suppress(ValueError):
        if len(space.params_of(key := space.key_of(trial.params))) == len(trial.params):
            return key
    return None
