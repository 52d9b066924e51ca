"""What the test rows say of a model."""

import math
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from bayesopt.messages import counted, number
from bayesopt.report.holdout import GUESSING, SUSPICIOUS, USEFUL, Holdout
from bayesopt.tabular.assess.evidence import RISK, Bootstrap, Interval, Loss, shuffled
from bayesopt.tabular.plan.metrics import Predictions, trivial_model
from bayesopt.tabular.plan.problem import Problem, describe_test
from bayesopt.tabular.request import shown

MAX_PAIRS = 2000  # as many residuals as a picture can show


def assess(problem: Problem, trial: int, tuned: Predictions, untuned: Predictions, losses: dict[int, Loss]) -> Holdout:
    setup, data, split = problem.setup, problem.data, problem.split
    x, y = problem.rows(problem.split.test)
    labels, sign, predicted = setup.target.labels, shown(setup.metric)[1], tuned.of("predict")
    guesses = {"commonest class" if labels else "mean": split.train}
    if data.times is not None and not labels:  # a series that has moved on is better guessed by where it now is
        guesses["latest level"] = split.train[-math.ceil(len(split.train) / 20) :]
    fitted = (Predictions(trivial_model(data).fit(*problem.rows(at)), x, y, setup.metric) for at in guesses.values())
    guess, trivial = max(zip(guesses, fitted, strict=True), key=lambda item: item[1].whole or 0)
    spread = Bootstrap([tuned, untuned, trivial], split.clusters, setup.metric, split.seed)
    verdict, reason = _verdict(problem, tuned, trivial, guess, spread.gain(tuned, trivial, 1 - RISK))
    least = math.inf if verdict == GUESSING else 0.05 * max((loss.mean for loss in losses.values()), default=0)

    def signed(interval: Interval) -> Interval:
        return interval and sorted(sign * end + 0.0 for end in interval)

    return Holdout(
        trial=trial,
        n_rows=len(y),
        tuned=tuned.whole and sign * tuned.whole,
        untuned=untuned.whole and sign * untuned.whole,
        trivial=trivial.whole and sign * trivial.whole,
        untuned_name=f"untuned {setup.untuned_family}",
        trivial_name=f"baseline: always the {guess}",
        labels=labels,
        interval=signed(spread.score(tuned)),
        untuned_interval=signed(spread.score(untuned)),
        gain_interval=signed(spread.gain(tuned, untuned)),
        rows_description=describe_test(setup, split),
        importances=[[setup.columns[at].name, loss.mean, loss.deviation] for at, loss in losses.items()],
        leading=[setup.columns[at].name for at, loss in losses.items() if loss.is_real and loss.mean > least],
        verdict=verdict,
        reason=reason,
        n_fitted=len(data.y) if setup.rules.refit else None,
        **_mistakes(y, predicted, len(labels)),
    )


def _verdict(problem: Problem, tuned: Predictions, trivial: Predictions, guess: str, lead: Interval) -> tuple[str, str]:
    """There are two ways to guess: always one answer, or the model's own answers at random.

    Under f1, or once a series has moved on, the second beats the first. Where one class is common, or a series drifts,
    a good model's lead over the first is unsure, and then the proof against the second must be all the stronger.
    """
    split = problem.split
    metric, sign = shown(problem.setup.metric)
    if problem.doubts:
        return SUSPICIOUS, " ".join(["Do not rely on the score yet.", *problem.doubts[:3]])
    if lead is None or tuned.whole is None or trivial.whole is None:
        return GUESSING, f"The test has too few rows or groups to tell a good {metric} from luck."
    rng, rows, clusters = np.random.default_rng(split.seed), np.arange(len(split.test)), split.clusters
    at_random = [tuned.score(rows, shuffled(clusters, rng)) for _ in range(40)]
    chance = Loss.of(tuned.whole, at_random, RISK if lead[0] > 0 else RISK / 50)
    scores = (
        f"On {counted(len(split.test), 'row')} that it had not seen, its {metric} is {number(sign * tuned.whole)}; "
        f"always answering the {guess} gets {number(sign * trivial.whole)}, and "
        f"handing out its answers at random {number(sign * (tuned.whole - chance.mean))}."
    )
    if tuned.whole <= trivial.whole:
        return GUESSING, f"One fixed answer does as well as the model. {scores}"
    if not chance.is_real:
        return GUESSING, f"The model's lead may be luck. {scores}"
    if lead[0] <= 0:
        return USEFUL, f"The model has clearly learnt something, but its lead over one fixed answer is unsure. {scores}"
    return USEFUL, f"The model beats guessing by more than luck could. {scores}"


def _mistakes(y: np.ndarray, predicted: np.ndarray, n_classes: int) -> dict[str, Any]:
    if not n_classes:
        typical, large = np.quantile(np.abs(predicted - y), [0.5, 0.9]).tolist()
        pairs = np.column_stack([y, predicted])[:: math.ceil(len(y) / MAX_PAIRS)].tolist()
        return {"confusion": [], "pairs": pairs, "typical_error": typical, "large_error": large}
    confusion = confusion_matrix(y, predicted, labels=range(n_classes))
    found = {"confusion": confusion.tolist(), "pairs": [], "positive": 1 if n_classes == 2 else None}
    for name, totals in ("precision", confusion.sum(axis=0)), ("recall", confusion.sum(axis=1)):
        found[name] = [float(confusion[at, at] / total) if total else None for at, total in enumerate(totals)]
    return found
