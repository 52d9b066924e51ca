"""Does each shortcut that changes no score save time?"""

import time
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from bayesopt import BayesSearchCV, Integer
from bayesopt.tuning.sharing.kinds import KINDS
from experiments.pages import write_table
from experiments.records import Row, collect
from experiments.search_cv.runs import FOLDER

X, Y = make_classification(300, 13, n_informative=6, flip_y=0.1, random_state=0)
TREES = {"n_estimators": Integer(10, 100), "max_depth": Integer(2, 5)}
FOREST = RandomForestClassifier(random_state=0), {"n_estimators": Integer(10, 200), "max_features": Integer(1, 13)}
REPEATS = 3


def _one_by_one(model: Any, method: str, X: Any, counts: list[int]) -> list[Any]:
    return [getattr(model, method)(X, iteration_range=(0, count)) for count in counts]


def _without(name: str, replacement: Any) -> Any:
    return patch(f"bayesopt.tuning.{name}", replacement)


# Each shortcut, a search that takes it, and what turns it off.
SHORTCUTS = {
    "growing a forest without the set-up of each tree": (
        FOREST,
        [_without("sharing.forest.can_grow", lambda *_: False)],
    ),
    "growing only the missing trees": (FOREST, [_without("sharing.ensemble.Ensemble.continuing", lambda *_: None)]),
    "accuracy without the checks of the labels": (FOREST, [_without("evaluate.scoring.accuracy", accuracy_score)]),
    "XGBoost's sizes from one DMatrix": (
        (XGBClassifier(n_jobs=1), TREES),
        [patch.dict(KINDS, XGBClassifier=replace(KINDS["XGBClassifier"], predict=_one_by_one))],
    ),
    "fitting a pipeline's steps once a fold": (
        (make_pipeline(StandardScaler(), PCA(), SVC()), None),
        [_without("sharing.cache.Preprocessing.inside", lambda _: None)],
    ),
}


def seconds(model: Any, space: Any, patches: list[Any]) -> float:
    with ExitStack() as stack:
        for each in patches:
            stack.enter_context(each)
        start = time.process_time()
        BayesSearchCV(model, space, n_iter=50, refit=False, random_state=0).fit(X, Y)
        return time.process_time() - start


def measure(shortcut: str) -> Row:
    search, patches = SHORTCUTS[shortcut]
    pairs = [(seconds(*search, []), seconds(*search, patches)) for _ in range(REPEATS)]
    return dict(zip(("with", "without"), map(min, zip(*pairs, strict=True)), strict=True))


def write() -> None:
    keys = [{"shortcut": name} for name in SHORTCUTS]
    runs = pd.DataFrame(collect(FOLDER / "raw" / "shortcuts.jsonl", keys, measure)).set_index("shortcut")
    ratios = (runs["without"] / runs["with"]).map("{:.1f}".format)
    write_table(FOLDER, "shortcuts", ratios.to_frame("times as long without"))
