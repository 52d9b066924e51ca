"""Starts a study, or resumes the stored one: as it is, in a new space, or from a pickle."""

import json
import os
import secrets
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Any

from bayesopt import arguments
from bayesopt.analysis.best import included, signs
from bayesopt.messages import logger
from bayesopt.search.source import Summary, labels_of, summarize
from bayesopt.space import Dimension, Space, change
from bayesopt.space.description import describe, differences
from bayesopt.storage.codec import Rows, decoding, from_rows
from bayesopt.storage.location import without_password
from bayesopt.storage.protocol import START, Changes, NoStudy, Replaced, Storage
from bayesopt.study.evaluation import plain
from bayesopt.study.ledger import HEADER_DEFAULTS, Ledger
from bayesopt.study.options import Arguments, Directions, WarmStart
from bayesopt.study.result import Result
from bayesopt.study.stored import StoredStudy
from bayesopt.study.study import Study
from bayesopt.trial import Params


class Mismatch(ValueError):
    """The stored study has another `argument`, such as "space". `problem` says how, without the advice."""

    def __init__(self, argument: str, problem: str) -> None:
        super().__init__(argument, problem)
        self.argument, self.problem = argument, problem

    def __str__(self) -> str:
        advice = {"space": "Pass update_space=True to go on in the new one", "per_case": "Restore per_case"}
        return f"{self.problem}. {advice.get(self.argument, 'Restore it')}, or use another storage or study_name"


class BadSource(ValueError):
    """A study in `warm_start` cannot serve, for the reason that is its one argument."""

    def __str__(self) -> str:
        return f"warm_start: {self.args[0]}"


class MissingSource(BadSource, NoStudy):
    """There is no study where `warm_start` says."""


def open_study(
    space: Mapping[str, Dimension],
    direction: Directions,
    *,
    enqueue: Iterable[Params] | Params | None = None,
    update_space: bool = False,
    warm_start: WarmStart = None,
    metadata: Mapping[str, Any] | None = None,
    **options: Any,
) -> Study:
    """Takes the arguments of `Optimizer`. A refusal leaves the storage alone."""
    checked, given = Space(space), Arguments(space, direction, **options)
    wanted, sources = _enqueued(enqueue, checked, given), _listed(warm_start)
    update_space, storage, names = arguments.flag("update_space", update_space), given.located(), given.objective_names
    if not isinstance(metadata, Mapping | None):
        raise TypeError(f"metadata must be a dict, got {metadata!r}")
    summaries = None
    try:
        stored = storage.read(START)
    except NoStudy:
        summaries = _summaries(sources, checked, [*names], [])
        seed = secrets.randbits(52) if given.random_state is None else given.random_state
        first = {"space": describe(checked), "direction": given.direction, "objective_names": [*names], "seed": seed}
        first |= {"metadata": {}, "stop_reason": None, "warm_start": summaries}
        storage.create(Changes(header=first))
        stored = storage.read(START)
    kept = stored.header.get("warm_start", [])
    if summaries != kept:  # the study was there before, or another process has just made it
        summaries = _summaries(sources, checked, [*names], kept)

    def edit(latest: Changes) -> Changes | None:
        nonlocal stored
        stored, old = latest, {**HEADER_DEFAULTS, **latest.header}
        new = {"notes": old["notes"] | plain(metadata or {}), "warm_start": summaries or old["warm_start"]}
        new |= _new_kinds(storage, latest, given) | _new_space(storage, latest, checked, given.direction, update_space)
        # As text, where NaN is NaN.
        if header := {key: value for key, value in new.items() if json.dumps(value) != json.dumps(old.get(key))}:
            stored = replace(latest, revision=latest.revision.next(), header=old | header)
        return Changes(stored.revision, header) if header else None

    if edit(stored):  # mostly nothing changes, and the storage is only read
        storage.update(START, edit)
    study = Study(Ledger(storage, stored, checked), given)
    for params in wanted:
        enqueue_or_warn(study, params)
    return study


def enqueue_or_warn(study: Study, params: Params, times: int = 1) -> None:
    if (number := study.enqueue(params, times)) is not None:
        warnings.warn(f"{params!r} is not enqueued: it was tried as trial {number}", stacklevel=3)


def restore_study(given: Mapping[str, Any], rows: Rows) -> Study:
    """From `Study.as_stored`. A storage that has the study is the later word, and one that lacks it gets it."""
    checked, pickled = Arguments(**given), from_rows(rows, START, "the pickle")
    storage, space = checked.located(), Space(checked.space)
    ledger = Ledger(storage, pickled, space)
    with suppress(OSError, Replaced):  # its first use will say so
        try:
            if pickled.revision == START:  # format 1 has no token that tells one study from another
                _new_space(storage, storage.read(START), space, checked.direction, update_space=False)
            ledger.refresh()
        except NoStudy:
            storage.create(pickled)
            ledger = Ledger(storage, storage.read(START), space)
    return Study(ledger, checked, is_restored=True)


def _enqueued(enqueue: Any, space: Space, given: Arguments) -> list[Params]:
    if not isinstance(enqueue, Iterable | None):
        raise TypeError(f"enqueue must be a list of dicts, got {enqueue!r}")
    wanted = [] if enqueue is None else [dict(enqueue)] if isinstance(enqueue, Mapping) else list(enqueue)
    for params in wanted:
        try:
            given.key_to_enqueue(space, params)
        except (TypeError, ValueError) as error:
            raise type(error)(f"enqueue: {error}") from None
    return wanted


def _new_kinds(storage: Storage, stored: Changes, given: Arguments) -> dict[str, Any]:
    """Steps may become cases while there are none. A misspelt name may be mended, as every trial has failed then."""
    before, names = stored.header.get("objective_names", []), list(given.objective_names)
    if before != names and (len(before) != len(names) or {record.state for record in stored.records} != {"failed"}):
        was, now = (f"named {each}" if each else "without names" for each in (before, names))
        problem = f"{storage} holds another study: the objectives in direction were {was}, and are now {now}"
        raise Mismatch("direction", problem)
    if stored.header.get("per_case", False) != given.per_case and any(piece.curve for piece in stored.steps):
        were = "no cases" if given.per_case else "cases"
        raise Mismatch("per_case", f"{storage} holds a study whose steps are {were}")
    return {"objective_names": names, "per_case": given.per_case}


def _new_space(storage: Storage, stored: Changes, space: Space, direction: Any, update_space: bool) -> dict[str, Any]:
    """What must change in the header. No trial is rewritten: each is read in the space that it ran in."""
    old = stored.header
    with decoding(storage):
        found, before = differences(old["space"], space), old["direction"]
    if before != direction:
        found.append(f"direction was {before!r} and is now {direction!r}")
        raise Mismatch("direction", f"{storage} holds another study: {'; '.join(found)}")
    if not found:
        return {}
    if not update_space:
        raise Mismatch("space", f"{storage} holds a study in another space: {'; '.join(found)}")
    change.check(old["space"], space)
    header = {"space": describe(space), "earlier_spaces": [*old.get("earlier_spaces", ()), old["space"]]}
    after = Ledger(storage, replace(stored, header={**old, **header}), space)
    return header | {"outside": after.outside(after.records), "stop_reason": None}


def _listed(warm_start: WarmStart) -> list[Any]:
    if warm_start is None:
        return []
    given = list(warm_start) if isinstance(warm_start, list | tuple) else [warm_start]
    for source in given:
        if not isinstance(source, Result | StoredStudy | str | os.PathLike):
            raise TypeError(
                f"warm_start must be a Result, a StoredStudy, a study's path, or a list of them, "
                f"got {without_password(repr(source))}"
            )
    return given


def _summaries(sources: list[Any], space: Space, names: list[str], kept: list[Summary | None]) -> list[Summary | None]:
    """A source that the study has `kept` stays as it was then, though it has grown or gone, so a resume is exact."""
    summaries = []
    for position, source in enumerate(sources):
        try:
            source = source if isinstance(source, Result | StoredStudy) else StoredStudy(source)
            result = _by_name(source if isinstance(source, Result) else source.result(), names)
            same = (each for each in [*kept[position:], *kept[:position]] if each and _is_part_of(each, result))
            summaries.append(next(same, None) or summarize(included(result.trials), result.direction, space))
        except OSError as error:
            if len(sources) != len(kept):
                is_missing = isinstance(error, NoStudy)
                raise (MissingSource(str(error)) if is_missing else type(error)(f"warm_start: {error}")) from None
            logger.warning("%s, so the study goes on with the warm start that it has kept", error)
            summaries.append(kept[position])
        except ValueError as error:
            raise BadSource(str(error)) from None
    return summaries


def _by_name(source: Result, names: list[str]) -> Result:
    """With our objectives in our order, where both studies name them. Two lone ones match whatever their names."""
    theirs = list(source.objective_names)
    if not names or theirs in ([], names) or len(theirs) == len(names) == 1:
        return source
    if missing := [name for name in names if name not in theirs]:
        raise ValueError(f"a study with the objectives {theirs} lacks {missing[0]!r}")
    pick = itemgetter(*map(theirs.index, names))
    trials = (replace(t, value=t.value and pick(t.value), curve=tuple(map(pick, t.curve))) for t in source.trials)
    return replace(source, trials=tuple(trials), direction=pick(source.direction))


def _is_part_of(summary: Summary, result: Result) -> bool:
    """Whether the result has all these trials. A failed one may have run again; a pruned one's loss is a guess."""
    trials = [(labels_of(trial.params), trial) for trial in included(result.trials)]

    def has(params: dict[str, str], losses: list[float | None]) -> bool:
        there = (trial for labels, trial in trials if params.items() <= labels.items())
        if None in losses:
            return any(there)
        return any(t.state != "complete" or (signs(result.direction) * t.value).tolist() == losses for t in there)

    return all(map(has, summary["params"], summary["losses"]))
