"""What the user asks for, and what a folder settles. None is an option that was not given."""

import time
from dataclasses import dataclass, field

DEFAULT_TRIALS = 40


@dataclass(frozen=True)
class Request:
    """What is searched. A folder keeps these for good."""

    target: str
    task: str | None = None
    model: str | None = None
    metric: str | None = None
    seed: int | None = None
    group: str | None = None
    time: str | None = None
    drop: list[str] | None = None
    categorical: list[str] | None = None
    positive: str | None = None
    split: str | None = None  # "random", or "order" once a series has been seen that has no column of times


@dataclass(frozen=True)
class Effort:
    """How long it is searched, and where. These are given anew in every run."""

    trials: int | None = None
    timeout: float | None = None
    jobs: int = 1
    progress: bool = False  # whether a bar shows it
    storage: str | None = None  # for the trials, in place of the folder's own study file
    study_name: str | None = None
    started: float = field(default_factory=time.monotonic)  # when the user began to wait


@dataclass(frozen=True)
class Notation:
    """What the user says of a file."""

    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    missing: list[str] | None = None


@dataclass(frozen=True)
class Precedent(Notation):
    """What the user said of the tuned table, and what it showed. That settles what a later table leaves open."""

    shown_decimal: str | None = None  # by its numbers. That holds only for files with the same separator
    separator: str | None = None
    units: list[str] = field(default_factory=list)  # the row below its header, if that was no data


@dataclass(frozen=True)
class Rules:
    """How a table is read and learnt from. A folder keeps those that it was made with: see folder/files.py."""

    loose: bool = True  # 19M is a number, 50% a target of 50, 731 the category 00731; zones and centuries are known
    exports: bool = True  # surveys' headers, subtotals, times of day, durations and codes such as -999 are known
    copies: bool = True  # rows that are copies stay on one side of every split
    own_encodings: bool = True  # each family has the encoding that suits it
    tree_rows: int = 2  # how many times the search's rows a tree of the final forest may see
    refit: bool = True  # the stored model learns from the test rows too


LATEST = Rules()
# What the names of scikit-learn's scorers tell, without loading it.
SHORT = {
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "mape": "neg_mean_absolute_percentage_error",
    "auc": "roc_auc",
}


def shown(name: str) -> tuple[str, float]:
    """What to call a scorer, and the factor that makes an error positive again."""
    short = {long: short for short, long in SHORT.items() if long.startswith("neg_")}
    return short.get(name, name.removeprefix("neg_")), -1.0 if name.startswith("neg_") else 1.0
