"""How a study gets on: the best value so far, the learning curves, and the causes of its failures."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesopt.analysis.best import Direction, best_losses, finished, signs, state_of
from bayesopt.analysis.noise import evenly
from bayesopt.trial import Trial

NUMBERS = re.compile(r"0x[0-9a-f]+|[-+]?\b\d[\d.]*(e[-+]?\d+)?")


def progress(
    trials: Sequence[Trial], direction: Direction, by: str, objective: int = 0
) -> tuple[list[float], list[float]]:
    """Where the best value changed and where the study ends, and that value.

    `by` is "trial" for its number, "time" for the seconds since the first start, or "cost".
    """
    trials = finished(trials)
    if by == "time":
        ends = {trial.number: trial.started + (trial.duration or 0) for trial in trials if trial.started is not None}
        start = min((trial.started for trial in trials if trial.started is not None), default=0.0)
        trials.sort(key=lambda trial: ends.get(trial.number, start))  # one that was added took no time
        places = [ends.get(trial.number, start) - start for trial in trials]
    elif by == "cost":
        places = np.cumsum([trial.cost or 0.0 for trial in trials]).tolist()
    else:
        places = [trial.number for trial in trials]
    if not isinstance(direction, str):
        trials = [replace(trial, value=trial.value and trial.value[objective]) for trial in trials]
        direction = direction[objective]
    losses = best_losses(trials, direction)
    is_corner = np.append(losses[:1] < np.inf, losses[1:] < losses[:-1])
    is_corner[-1:] = losses[-1:] < np.inf
    return np.array(places)[is_corner].tolist(), (signs(direction)[0] * losses[is_corner]).tolist()


def learning_curve(trial: Trial, objective: int, max_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Some of its steps, and the values there. Of cases, that is their mean so far."""
    if not trial.curve:
        return np.empty(0), np.empty(0)
    values = np.array(trial.curve, float).reshape(len(trial.curve), -1)[:, objective]
    if trial.per_case:
        values = np.cumsum(values / len(values)) * (len(values) / np.array(trial.steps))
    kept = evenly(np.arange(len(values)), max_steps)
    return np.array(trial.steps)[kept], values[kept]


@dataclass(frozen=True)
class Cause:
    """The error and the traceback are those of the first of its trials."""

    error: str
    traceback: str | None
    numbers: list[int]


def failures(trials: Iterable[Trial]) -> list[Cause]:
    """Commonest first. Errors whose first lines differ only in numbers are one cause."""
    groups = defaultdict(list)
    for trial in trials:
        if state_of(trial) == "failed":
            groups[NUMBERS.sub("#", (trial.error or "").strip().partition("\n")[0])].append(trial)
    return [
        Cause(group[0].error or "no cause was given", group[0].traceback, [trial.number for trial in group])
        for group in sorted(groups.values(), key=len, reverse=True)
    ]
