"""What a list shows of a study. Each commit carries it, so that a list reads no trial."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesopt.analysis.best import Direction, is_feasible, signs, state_of
from bayesopt.storage.protocol import OVERVIEW


@dataclass(frozen=True)
class Overview:
    state: str  # "running", the reason why the last run ended, or else "idle"
    direction: Direction
    counts: dict[str, int]  # of the trials by state, as `state_of` names it
    best: Sequence[float]  # the best value of each objective, once a trial is feasible
    changed: float | None  # in seconds since the epoch


def overview_after(header: Mapping[str, Any], records: Sequence[Any], written: Sequence[Any]) -> dict[str, Any]:
    """The header's entry once `written` has joined `records`. It mostly follows from the last one and the news.

    They are `Record`s, which have all that `analysis.best` reads of a trial.
    """
    replaced = [records[record.number] for record in written if record.number < len(records)]
    last = header.get(OVERVIEW)
    if not last or any(map(is_feasible, replaced)):
        written = list({record.number: record for record in (*records, *written)}.values())
        last, replaced = {"counts": {}, "best": []}, []
    counts = Counter(last["counts"]) + Counter(map(state_of, written)) - Counter(map(state_of, replaced))
    values = [
        each for each in (last["best"], *(record.objectives for record in written if is_feasible(record))) if each
    ]
    factors = signs(header["direction"])
    return {
        "state": header["stop_reason"] or "idle",
        "direction": header["direction"],
        "counts": dict(counts),
        "best": (factors * np.min(factors * values, axis=0)).tolist() if values else [],
        "changed": time.time(),
    }
