import subprocess
import sys

from sklearn.svm import SVC

from bayesopt import BayesSearchCV
from bayesopt.tuning.record import SearchRecord


def test_the_record_names_parameters_branches_and_fold_scores(table):
    space = [{"kernel": ["rbf"], "C": [1, 10]}, {"kernel": ["linear"], "C": [0.1, 1]}]
    search = BayesSearchCV(SVC(), space, cv=3, random_state=0).fit(*table)
    record = SearchRecord.of(search.result_.metadata)
    names = {title: (record.parameter(title), record.branch(title)) for title in search.result_.space}
    assert names == {"kernel": ("kernel", None), "C[0]": ("C", 0), "C[1]": ("C", 1)}
    assert record.scores(search.result_.best_trial).mean() == search.best_score_
    assert record.verdict == search.verdict_
    assert record.as_tools() == search.result_.metadata


def test_a_plain_study_has_no_record_and_unknown_keys_are_passed_over():
    assert SearchRecord.of({}) is None
    assert SearchRecord.of({"search_cv": {"metric": "f1", "later": 1}}) == SearchRecord(metric="f1")


def test_reading_a_record_needs_no_scikit_learn():
    code = "import sys, bayesopt.tuning.record; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
