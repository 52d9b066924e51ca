"""How a tuned model did on rows that the search never saw."""

from dataclasses import dataclass, field
from typing import Any

from bayesopt.messages import counted, roughly, shortened

USEFUL, GUESSING, SUSPICIOUS = "useful", "no better than guessing", "suspicious"


@dataclass(frozen=True)
class Holdout:
    """The scores are in the sign of the study's values, and None where the metric had none."""

    trial: int  # whose settings the model has
    n_rows: int
    tuned: float | None
    untuned: float | None
    trivial: float | None
    untuned_name: str
    trivial_name: str
    labels: list[str]  # empty for regression
    confusion: list[list[int]]  # a row for each actual class
    pairs: list[list[float]]  # actual and predicted values, for regression
    # A folder of 1.0.0 has none of the rest. Intervals are of 95%.
    interval: list[float] | None = None
    untuned_interval: list[float] | None = None
    gain_interval: list[float] | None = None  # of tuned - untuned, on the same rows
    rows_description: str = "drawn at random"
    positive: int | None = None  # of two classes, the one of interest
    precision: list[float | None] = field(default_factory=list)  # for each label
    recall: list[float | None] = field(default_factory=list)
    typical_error: float | None = None  # the median of the absolute errors
    large_error: float | None = None  # and their 90th percentile
    importances: list[list[Any]] = field(default_factory=list)  # a column, what shuffling it costs, and the deviation
    n_fitted: int | None = None  # the rows of the stored model
    # A folder of 1.1.0 has none of the rest.
    leading: list[str] | None = None  # the columns whose importance is more than luck
    verdict: str | None = None
    reason: str = ""

    @property
    def scores(self) -> list[tuple[str, float | None]]:
        return [("tuned model", self.tuned), (self.untuned_name, self.untuned), (self.trivial_name, self.trivial)]


def misses(holdout: Holdout) -> str:
    """What the model gets wrong, in a sentence or two. Empty for a regression that 1.0.0 tested."""
    if not holdout.labels:
        if holdout.typical_error is None:
            return ""
        typical, large = roughly(holdout.typical_error, 3), roughly(holdout.large_error, 3)
        return f"Half of its predictions are off by more than {typical}, and one in ten by more than {large}."
    labels, confusion = [repr(shortened(label, 60)) for label in holdout.labels], holdout.confusion
    sizes = [sum(row) for row in confusion]
    missed = [size - confusion[actual][actual] for actual, size in enumerate(sizes)]
    if not any(missed):
        return f"It gets all {counted(sum(sizes), 'test row')} right."
    chosen = holdout.positive
    if chosen is None:
        chosen = max(range(len(sizes)), key=lambda actual: (missed[actual] / (sizes[actual] or 1), sizes[actual]))
    alarms, others = sum(row[chosen] for row in confusion) - confusion[chosen][chosen], sum(sizes) - sizes[chosen]
    sentence = (
        f"It misses {missed[chosen]:,} of {counted(sizes[chosen], 'test row')} of class {labels[chosen]}, "
        f"and wrongly says {labels[chosen]} for {alarms:,} of the other {others:,}."
    )
    return sentence if len(labels) == 2 else f"It gets {sum(missed):,} of {sum(sizes):,} wrong. {sentence}"
