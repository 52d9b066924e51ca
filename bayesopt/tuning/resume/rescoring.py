"""What the user's code does cannot be known by a digest, so a resumed search scores stored candidates again."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from bayesopt.trial import Params, Trial
from bayesopt.tuning.evaluate.candidate import CrossValidation
from bayesopt.tuning.record import FoldRecord, fold_scores, metric_names
from bayesopt.tuning.resume.fingerprint import holds_code
from bayesopt.tuning.spaces.branches import Branches
from bayesopt.tuning.spaces.settings import configured

MAX_FOLDS, MAX_SECONDS = 3, 2.0  # further folds are scored only while that is quick
ROUNDING = 1e-6
FREEDOM, RISK = 9, 0.001  # of the t-test that asks whether scores which never repeat have shifted


def probe(task: CrossValidation, settings: Params, number: int) -> dict[str, Any] | None:
    """Scores that can be had again, for a candidate whose own cannot because it has no seed."""
    model = configured(task.estimator, settings)
    if not holds_code([task.scoring.given, task.estimator]) or not _seeds(model):
        return None
    return {"trial": number, "folds": _rescored(task, model.set_params(**_seeds(model)), MAX_FOLDS, MAX_SECONDS)}


def scores_as_before(
    task: CrossValidation, branches: Branches, complete: Sequence[Trial], stored: dict[str, Any] | None, edited: bool
) -> bool:
    """Code that was `edited` must repeat the stored scores exactly, and those of more candidates."""
    models = {trial.number: configured(task.estimator, branches.settings(trial.params)) for trial in complete}
    if stored and stored["trial"] in models:
        model = models[stored["trial"]]
        return _repeats(task, model.set_params(**_seeds(model)), stored["folds"], exactly=edited)
    # Scorers tend to agree on a model that is always right or always wrong, whose folds all score alike.
    chosen = sorted(complete, key=lambda trial: -task.followed_scores(trial.metadata["folds"]).std())[:1]
    if edited:
        ranked = sorted(complete, key=lambda trial: trial.value)
        chosen += ranked[-1:] + ranked[:1]
    folds = {trial.number: trial.metadata["folds"] for trial in chosen}
    return all(_repeats(task, models[number], folds[number], exactly=edited) for number in folds)


def _repeats(task: CrossValidation, model: Any, stored: list[FoldRecord], exactly: bool) -> bool:
    """In the metrics that were stored: to the digit, or else within the noise that further runs show."""
    now = _rescored(task, model, min(len(stored), MAX_FOLDS), MAX_SECONDS)

    def table(folds: list[FoldRecord]) -> np.ndarray:
        return np.array([fold_scores(folds[: len(now)], metric) for metric in metric_names(stored)])

    before, runs = table(stored), [table(now)]
    same = np.isclose(runs[0], before, rtol=ROUNDING, atol=0, equal_nan=True).all(axis=-1)
    if exactly or same.all():
        return bool(same.all())
    runs += [table(_rescored(task, model, len(now))) for _ in range(math.ceil(FREEDOM / len(now)))]
    gaps = (before - np.mean(runs, axis=0)).mean(axis=1)
    errors = np.sqrt(np.var(runs, axis=0, ddof=1).mean(axis=1) * (1 + 1 / len(runs)) / len(now))
    return bool((same | (abs(gaps) < stdtrit(FREEDOM, 1 - RISK / 2) * errors)).all())


def _seeds(model: Any) -> dict[str, int]:
    return {name: 0 for name, value in model.get_params().items() if name.endswith("random_state") and value is None}


def _rescored(task: CrossValidation, model: Any, n_folds: int, seconds: float = np.inf) -> list[FoldRecord]:
    fitter = task.fitter(model)
    deadline = time.perf_counter() + seconds
    records = list[FoldRecord]()
    while len(records) < min(n_folds, len(task.folds)) and (not records or time.perf_counter() < deadline):
        records.append({"test": fitter.on_fold(len(records), None).get("test", {})})
    return records
