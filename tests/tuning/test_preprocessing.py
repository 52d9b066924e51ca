import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder, StandardScaler

from bayesopt import BayesSearchCV
from bayesopt.tuning.sharing import cache
from bayesopt.tuning.sharing.cache import Preprocessing

ALPHAS = {"ridge__alpha": [0.1, 1.0, 30.0]}


@pytest.mark.parametrize(
    ("model", "space"),
    [
        (make_pipeline(StandardScaler(with_mean=False), "passthrough", Ridge(copy_X=False)), ALPHAS),
        (make_pipeline(KBinsDiscretizer(strategy="uniform"), Ridge()), ALPHAS),
        (make_pipeline(PCA(), Ridge()), ALPHAS | {"pca__n_components": [1, 3]}),
        (make_pipeline(StandardScaler(), make_pipeline(PCA(2), Ridge())), {"pipeline__ridge__alpha": [1, 9]}),
    ],
    ids=["a model that writes in its input", "sparse", "a tuned step", "nested"],
)
def test_shared_steps_score_as_plain_cross_validation_does(numbers, model, space):
    results = BayesSearchCV(model, space, cv=3, race=False).fit(*numbers).cv_results_
    plain = [cross_val_score(clone(model).set_params(**row), *numbers, cv=3).mean() for row in results["params"]]
    assert results["mean_test_score"].tolist() == plain


def test_steps_that_no_candidate_changes_are_fitted_once_a_fold(numbers, monkeypatch):
    rows, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda self, X, y=None: rows.append(len(X)) or fit(self, X))
    BayesSearchCV(make_pipeline(StandardScaler(), Ridge()), ALPHAS, cv=3, race=False).fit(*numbers)
    assert rows == [60, 60, 60, 90]


def test_a_step_of_the_users_is_not_shared():
    assert Preprocessing.inside(make_pipeline(FunctionTransformer(np.tanh), Ridge()))
    assert not Preprocessing.inside(make_pipeline(FunctionTransformer(lambda X: X), Ridge()))


def test_a_step_that_fails_on_the_test_rows_fails_the_score_and_not_the_fit(numbers):
    with pytest.warns(UserWarning, match="Scoring failed on 6 folds"), pytest.raises(ValueError, match="no candidate"):
        BayesSearchCV(make_pipeline(OneHotEncoder(), Ridge()), ALPHAS, cv=2).fit(*numbers)


def test_the_cache_drops_what_was_used_least_recently_and_is_never_pickled(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    kept = cache.Cache()
    kept.put("old", np.zeros(1000))
    kept.put("idle", np.zeros(1000))
    kept.get("old")
    kept.put("new", np.zeros(1000))
    kept.put("huge", np.zeros(10_000))
    assert [key for key in ("old", "idle", "new", "huge") if kept.get(key) is not None] == ["old", "new"]
    assert len(pickle.dumps(kept)) < 1000 and pickle.loads(pickle.dumps(kept)).get("old") is None
