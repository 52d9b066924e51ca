"""What a search keeps in its study: the folds' scores, and its verdict on them. It needs no scikit-learn.

Each fold that ran is a dict with "test" and perhaps "train" (a score for each metric), "fit_time", "score_time", and
"error" if something failed. A score that failed is absent. JSON has no NaN or infinity, so these are strings.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, TypedDict

import numpy as np
from scipy.special import stdtrit

from bayesopt.analysis.terms import SEARCH_KEY
from bayesopt.trial import Trial

FoldRecord = dict[str, Any]
CONFIDENCE = 0.95
OPTIMISM = (
    "The best CV score is optimistic, since the same folds chose it: "
    "for a fair figure, score on held-out data or use nested cross-validation."
)
FINDINGS = {
    "better": "Tuning beat the estimator's own settings by more than the fold noise",
    "within_noise": "Tuning did not beat the estimator's own settings by more than the fold noise",
    "worse": "The estimator's own settings beat the best candidate by more than the fold noise",
}


def as_json(score: float) -> float | str:
    return score if math.isfinite(score) else str(score)


def metric_names(folds: list[FoldRecord]) -> list[str]:
    return list(dict.fromkeys(name for fold in folds for name in fold.get("test", ())))


def fold_scores(folds: list[FoldRecord], metric: str, error_score: float = math.nan, side: str = "test") -> np.ndarray:
    """Train scores are NaN where they were not asked for."""
    return np.array(
        [float(fold.get(side, {}).get(metric, error_score if "error" in fold else math.nan)) for fold in folds]
    )


def raced_mean(scores: np.ndarray, theirs: np.ndarray, their_mean: float) -> float:
    """A raced candidate's mean over all folds, by its gap to another on the folds or the sample that it ran."""
    seen = np.array([*scores, *theirs, their_mean])  # so that it stays within the range of the metric
    return float(np.clip(their_mean + (scores - theirs[: len(scores)]).mean(), seen.min(), seen.max()))


def mean_from_sample(
    sample: FoldRecord, reference: Trial | None, mean: float, metric: str, side: str = "test"
) -> float:
    """If more rows add what they added for the reference, which ended at `mean`."""
    others = [each for each in reference.metadata["samples"] if each["rows"] == sample["rows"]] if reference else []
    scores = fold_scores([sample, *others], metric, side=side)
    return raced_mean(scores[:1], scores[1:], mean) if others else float(scores[0])


def seconds_of(folds: list[FoldRecord]) -> float:
    return sum(fold["fit_time"] + fold["score_time"] for fold in folds)


class Verdict(TypedDict):
    """Whether tuning helped. The scores are scikit-learn's, where more is better."""

    outcome: Literal["better", "within_noise", "worse", "unknown"]
    best_score: float | None
    baseline_score: float | None
    gain: float | None
    margin: float | None
    summary: str
    trial: int


@dataclass(frozen=True)
class SearchRecord:
    version: int = 1
    fingerprint: dict[str, str] | None = None
    parameters: dict[str, str] = field(default_factory=dict)  # the estimator's name for each dimension
    n_splits: int = 0
    metric: str | None = None  # None, like the verdict, until there is a winner
    baseline: dict[str, Any] | None = None  # the "folds" and the "error" of the estimator's own settings
    verdict: Verdict | None = None
    probe: dict[str, Any] | None = None  # a "trial" and its first "folds", with a seed wherever its model had none

    @classmethod
    def of(cls, tools: Mapping[str, Any]) -> "SearchRecord | None":
        """None for a study that is no search."""
        if SEARCH_KEY not in tools:
            return None
        known = {each.name for each in fields(cls)}  # a later release may add keys
        return cls(**{name: value for name, value in tools[SEARCH_KEY].items() if name in known})

    def as_tools(self) -> dict[str, Any]:
        return {SEARCH_KEY: asdict(self)}

    def parameter(self, title: str) -> str:
        """The estimator's name for a dimension: ``model__C`` for ``model__C[0]``."""
        return self.parameters.get(title, title)

    def branch(self, title: str) -> int | None:
        """The one branch that a dimension is named after: 0 for ``model__C[0]``."""
        suffix = title.removeprefix(self.parameter(title))
        return int(suffix.strip("[]")) if suffix else None

    def scores(self, trial: Trial) -> np.ndarray:
        """The trial's test scores on the folds that it ran, with NaN where one failed."""
        return fold_scores(trial.metadata.get("folds", []) if self.metric else [], self.metric or "")


def judge(trial: Trial, baseline: dict[str, Any] | None, metric: str, splits: list[tuple[Any, Any]]) -> Verdict:
    """Compares fold scores in pairs.

    Folds share training rows, so their differences are correlated, and the usual variance of the mean, s^2 / n, is
    too small. The corrected resampled t-test takes s^2 (1/n + test rows / training rows).
    """
    verdict: Any = dict.fromkeys(Verdict.__annotations__) | {"outcome": "unknown", "trial": trial.number}
    baseline = baseline or {"folds": [], "error": "they have not been scored yet"}
    best, own = fold_scores(trial.metadata.get("folds", []), metric), fold_scores(baseline["folds"], metric)
    if np.isfinite(best).sum() < (n := len(splits)):
        return verdict | {"summary": "The best candidate lacks a score on some fold."}
    verdict |= {"best_score": float(best.mean())}
    if np.isfinite(own).sum() < n:
        reason = baseline["error"] or "a fold failed"
        return verdict | {"summary": f"The estimator's own settings have no score ({reason}). {OPTIMISM}"}
    gains, scores = best - own, f"{best.mean():.4g} against {own.mean():.4g}"
    verdict |= {"baseline_score": float(own.mean()), "gain": float(gains.mean())}
    if n < 2:
        return verdict | {"summary": f"One fold cannot tell a gain from noise: tuning scored {scores}. {OPTIMISM}"}
    test_to_train = sum(len(test) for _, test in splits) / max(sum(len(train) for train, _ in splits), 1)
    margin = float(stdtrit(n - 1, (1 + CONFIDENCE) / 2) * gains.std(ddof=1) * np.sqrt(1 / n + test_to_train))
    rounding = 1e-12 * abs(best).max()
    outcome = "within_noise" if abs(gains.mean()) <= margin + rounding else "better" if gains.mean() > 0 else "worse"
    gain = f"a difference of {gains.mean():+.2g} +/- {margin:.2g} ({CONFIDENCE:.0%} interval over {n} paired folds)"
    summary = f"{FINDINGS[outcome]}: {scores}, {gain}. {OPTIMISM}"
    return verdict | {"outcome": outcome, "margin": margin, "summary": summary}
