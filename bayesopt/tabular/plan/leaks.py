"""Signs that the target is given away."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bayesopt.messages import Note, as_typed, listed, quoted
from bayesopt.tabular.plan.dependence import persistence
from bayesopt.tabular.plan.split import Split
from bayesopt.tabular.read.dataset import Dataset

# The share of the trivial model's error that one column alone must remove. Classes can be far apart by nature.
GIVEN_AWAY = {"classification": 0.95, "regression": 0.98}
NEAR_PERFECT = {"classification": 0.98, "regression": 0.99}  # and that the tuned model must
MAX_ROWS, MAX_CELLS = 10_000, 300_000


def leak_warnings(data: Dataset, split: Split) -> list[str]:
    split = split.sampled(min(MAX_ROWS, max(MAX_CELLS // len(data.columns), 1000)))
    y, folds, warnings = data.y[split.search], split.folds(3), []
    if not folds:
        return []
    actual = np.concatenate([y[scored] for _, scored in folds])
    # A tree cannot reach beyond the values that it saw, so the worst misses say nothing of a long-tailed copy.
    distance = np.abs(actual - np.median(actual))
    usual = distance <= np.quantile(distance, 0.95)
    rows = usual if not data.target.labels and np.ptp(actual[usual]) else slice(None)
    tree = (DecisionTreeClassifier if data.target.labels else DecisionTreeRegressor)(random_state=0, max_depth=12)
    shuffled = np.random.RandomState(0).permutation(len(y))
    for column, values in zip(data.columns, data.x[split.search].T, strict=True):
        # Ranks keep what float32 would round away, and put the missing values together at the end.
        ranks = np.unique(values, return_inverse=True)[1][:, None]
        if persistence(y[shuffled[np.argsort(ranks[shuffled, 0], kind="stable")]]) < 0.3:
            continue  # like values do not even have like targets, so three fits are spared
        predicted = np.concatenate([tree.fit(ranks[fit], y[fit]).predict(ranks[scored]) for fit, scored in folds])
        if _explained(data, actual[rows], predicted[rows]) >= GIVEN_AWAY[data.target.task]:
            warnings.append(
                f"{quoted(column.name)} alone predicts {quoted(data.target.name)} almost perfectly, and may give the "
                f"target away. If it is not known before the target is, say {as_typed('--drop', column.name)}."
            )
    return warnings or _on_formula(data, split.search)


def _on_formula(data: Dataset, rows: np.ndarray) -> list[str]:
    """A total beside its parts, or a product beside its factors. No measurement fits so exactly."""
    table = pd.DataFrame(data.x[rows], columns=[column.name for column in data.columns])
    table = table.loc[:, [column.kind == "number" for column in data.columns]].assign(**{"": data.y[rows]})
    for form in () if data.target.labels else (table, np.log(table.where(table > 0))):
        form = form.dropna(subset="").loc[:, lambda known: (known.notna().mean() > 0.9) & (known.std() > 0)].dropna()
        if "" not in form or len(form) < 2 * form.shape[1] + 10:
            continue
        form = ((form - form.mean()) / form.std()).fillna(0)
        y = form.pop("")
        weights = np.linalg.lstsq(form, y)[0]
        if np.var(form @ weights - y) < 1e-5 and (names := [*form.columns[np.abs(weights) > 0.005]]):
            return [
                f"{quoted(data.target.name)} can be calculated from {listed(names)}, which gives the target away. "
                f"Leave out what is not known before the target is, as in {as_typed('--drop', names[0])}."
            ]
    return []


def perfection_warnings(data: Dataset, y: np.ndarray, predicted: np.ndarray, leading: list[str] | None) -> list[Note]:
    if _explained(data, y, predicted) < NEAR_PERFECT[data.target.task]:
        return []
    suspect = as_typed("--drop", leading[0] if leading else "COLUMN")
    advice = f"If a column is not known before the target is, say {suspect}."
    if data.groups is None and data.times is None:
        advice += " If rows repeat or form a series, use --group or --time."
    return [Note(f"the test score is nearly perfect, which is rare in honest data. {advice}", warning=True)]


def _explained(data: Dataset, y: np.ndarray, predicted: np.ndarray) -> float:
    """The share of the trivial model's wrong answers, or of its squared error, that these predictions remove."""
    if data.target.labels:
        trivial_errors = len(y) - np.bincount(y).max()
        return float(1 - np.sum(predicted != y) / trivial_errors) if trivial_errors else 0.0
    return float(1 - np.mean((predicted - y) ** 2) / y.var()) if y.var() else 0.0
