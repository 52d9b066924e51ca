"""An `Optimizer` that 1.0.0 or 1.1.0 pickled with all its insides, read as today's arguments and rows."""

from dataclasses import fields
from typing import Any

from bayesopt.space.description import describe
from bayesopt.storage.codec import to_rows
from bayesopt.storage.protocol import START, Changes, Enqueued, Record, Steps


def converted(state: dict[str, Any]) -> dict[str, Any]:
    study = state["_study"]
    ledger, strategy = study.ledger, study.strategy
    own_arguments, changes = _from_1_1(study) if "_curves" in state else _from_1_0(study)
    arguments = {
        "space": ledger.space.dimensions,
        "direction": ledger.settings["direction"],
        "kernel": type(strategy.kernel).__name__.lower(),
        "acquisition": strategy.acquisition,
        "where": study.domain.where,
        "allow_repeats": study.domain.taken is not ledger.history.seen,
        "random_state": strategy.seed,
    }
    return {"arguments": arguments | own_arguments, "rows": to_rows(changes), "amendable": state.get("_amendable", ())}


def _from_1_1(study: Any) -> tuple[dict[str, Any], Changes]:
    ledger, storage = study.ledger, study.ledger.storage
    arguments = {"prune": study.warmup_steps is not None, "warmup_steps": study.warmup_steps or 0}
    if storage.durable:
        location = storage.path or storage._client._saved_url
        arguments |= {"storage": location, "study_name": storage._name}
    names = [each.name for each in fields(Record)]  # those that came later take their defaults
    records = [Record(**{name: getattr(old, name) for name in names if hasattr(old, name)}) for old in ledger.records]
    steps = [Steps(number, 0, tuple(curve)) for number, curve in ledger.curves.items()]
    entries = enumerate(ledger.queue.entries)  # None for a setting outside its space, which it would never have tried
    queue = [Enqueued(position, ledger.space_number, codes) for position, codes in entries]
    return arguments | {"budget": study.budget}, Changes(ledger.revision, ledger.settings, records, steps, queue)


def _from_1_0(study: Any) -> tuple[dict[str, Any], Changes]:
    ledger, space = study.ledger, study.ledger.space
    records, steps = [], []
    for old in ledger.records:
        trial = old.trial
        values = () if trial.value is None else trial.value if isinstance(trial.value, tuple) else (trial.value,)
        kept = {name: getattr(trial, name) for name in ("state", "constraints", "error", "duration")}
        kept |= {name: getattr(old, name) for name in ("started", "owner", "deaths", "queued")}
        records.append(Record(trial.number, 0, space.codes_of(old.key), objectives=values, **kept))
        steps.append(Steps(trial.number, 0, trial.curve))
    queue = [Enqueued(position, 0, space.codes_of(key)) for position, key in enumerate(ledger.queue)]
    arguments = {
        "prune": study._prune,
        "warmup_steps": study._warmup_steps,
        "storage": ledger.file and ledger.file.path,
    }
    return arguments, Changes(START, ledger.settings | {"space": describe(space)}, records, steps, queue)
