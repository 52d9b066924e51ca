import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest

import bayesopt as bo
from bayesopt.analysis.progress import failures
from bayesopt.report import figures, render
from bayesopt.report.holdout import Holdout

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
LINE = {"x": bo.Real(0, 1)}


def study(values, direction="minimize"):
    xs = np.linspace(0, 1, len(values)).tolist()
    return bo.Result(tuple(bo.Trial(n, {"x": xs[n]}, "complete", v) for n, v in enumerate(values)), LINE, direction)


def test_failures_that_differ_only_in_numbers_are_one_cause_with_a_traceback():
    errors = ["MemoryError", "ValueError: C=0.5 is bad", "ValueError: C=-1e-05 is bad"]
    trials = [bo.Trial(n, {"x": 0.5}, "failed", error=e, traceback=f"in <module> {n}") for n, e in enumerate(errors)]
    assert [(cause.error, cause.numbers) for cause in failures(trials)] == [(errors[1], [1, 2]), (errors[0], [0])]
    page = render(bo.Result(tuple(trials), LINE, "minimize"), "all failed")
    assert "None yet" in page
    assert "in &lt;module&gt; 1" in page


def test_a_study_of_several_objectives_opens_with_its_front():
    result = study([(x, min(x, 6)) for x in range(13)], ["minimize", "maximize"])
    assert "7 on the Pareto front" in render(result, "two")


def test_a_search_from_python_shows_its_verdict():
    from sklearn.datasets import load_iris
    from sklearn.svm import SVC

    search = bo.BayesSearchCV(SVC(C=1e-3, gamma=50), {"gamma": [0.1, 0.2], "C": [1, 2]}, random_state=0)
    page = render(search.fit(*load_iris(return_X_y=True)).result_, "iris")
    assert f"the best settings score {search.best_score_:.4g}" in page
    assert "Every point of the space has been tried" in page
    assert "metadata." not in page


def test_confirmed_settings_are_listed_by_their_fresh_runs():
    values = iter([1, 2, 7, 3, 9, 3])  # the search's two trials, and then two rounds of repeats
    result = bo.minimize(lambda p: next(values), {"n": bo.Integer(1, 2)}, confirm=2, confirm_runs=2)
    table = render(result, "a study").partition('id="confirmed"')[2].partition("</table>")[0]
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row)[:4] for row in table.split("<tr")[2:]]
    assert rows == [["1", "3", "0", "2"], ["0", "8", "1.414", "2"]]


def test_a_noisy_study_shows_its_estimated_best():
    result = study((np.linspace(-1, 1, 60) ** 2 + np.random.default_rng(0).normal(0, 0.1, 60)).tolist())
    assert f"value {result.estimated_best.value:.4g} ±" in render(result, "noisy")


def test_notes_steps_costs_and_curves_are_shown():
    trial = bo.Trial(0, {"x": 0.5}, "complete", 1.0, curve=(2, 1), duration=1.0, cost=42.5, metadata={"at": "<m>.pt"})
    page = render(bo.Result((trial,), LINE, "minimize"), "notes")
    assert page.count("<td>&lt;m&gt;.pt</td>") == 2  # with the best settings, and in the table
    for part in "<button>steps<", "<button>metadata.at<", ">42.5<", "step by step":
        assert part in page


@pytest.mark.parametrize("values", [np.linspace(1.79, -1.79, 14) * 1e308, [1.79e308, *range(13, 0, -1)]])
def test_values_near_the_largest_float_make_a_whole_page(values):
    trials = study(list(map(float, values))).trials
    trials = tuple(replace(trial, params=trial.params | {"y": trial.number % 3 / 2}) for trial in trials)
    page = render(bo.Result(trials, LINE | {"y": bo.Real(0, 1)}, "minimize"), "vast")
    assert page.count("<img") == 4  # the progress, the importances, and the value against each parameter
    assert "Yes, against the first trial" in page
    assert " inf" not in page


def test_trials_of_an_older_space_are_listed_whole_and_the_advice_takes_the_best_back_in():
    result = study([float(value) for value in range(12)])
    trials = [replace(t, params=t.params | {"gone": "old"}) for t in result.trials]
    trials.append(bo.Trial(12, {}, "complete", 5.0))
    page = render(bo.Result(tuple(trials), {"x": bo.Real(0.5, 1)}, "minimize"), "narrowed")
    assert "<button>gone<" in page
    assert "x is best at 0.0, outside" in page
    assert "'x': bo.Real(-1.0, 1.0)," in page


def test_the_users_matplotlib_settings_do_not_reach_the_page():
    plain = render(study([1.0]), "study")
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert render(study([1.0]), "study") == plain
        assert matplotlib.rcParams["text.usetex"]


def test_a_live_page_reloads_until_the_study_has_ended():
    assert '"refresh"' in render(study([]), "study", live=True)
    assert '"refresh"' not in render(replace(study([]), stop_reason="timeout"), "study", live=True)


def test_the_test_score_leads_and_the_search_follows():
    tested = Holdout(0, 132, 0.83, 0.81, 0.96, "untuned", "commonest", ["no", "yes"], [[94, 6], [17, 15]], [])
    full = replace(
        tested, interval=[0.7, 0.9], precision=[0.85, None], recall=[0.94, 0.47], importances=[["age", 1, 0]]
    )
    page = render(study([0.5]), "churn", metric="accuracy", holdout=full)
    parts = ["Test accuracy 0.83", "0.7 to 0.9", "17 of 32", "47%", "Which columns matter", "Best settings"]
    assert sorted(parts, key=page.index) == parts
    assert "do not show that the model beats" not in page
    assert "do not show that the model beats" in render(study([]), "weak", holdout=replace(full, trivial=0.85))
    assert "95% interval" not in render(study([0.5]), "as 1.0.0 stored it", holdout=tested)


def test_a_tools_words_reach_the_census_the_table_and_the_plot_and_leave_the_users_text_alone():
    trials = (bo.Trial(0, {"x": 0.1}, "complete", 1.0), bo.Trial(1, {"x": 0.9}, "pruned", 2.0))
    tools = {"search_cv": {"metric": "pruned_size"}}
    result = bo.Result(trials, {"x": bo.Real(0, 1)}, "minimize", tools=tools)
    page = render(result, "search")
    assert "1 complete, 1 stopped early" in page and "<td>stopped early</td>" in page and "pruned_size 1<" in page
    assert "stopped early" in [text.get_text() for text in bo.plots.convergence(result).get_legend().get_texts()]


def test_the_verdict_comes_first_and_only_real_columns_are_named():
    losses = [["age", 0.2, 0.01], ["shoe size", 0.02, 0.01]]
    tested = Holdout(0, 9, 0.9, 0.8, 0.5, "", "", ["no", "yes"], [[4, 1], [0, 4]], [], importances=losses)
    told = replace(tested, verdict="suspicious", reason="<b> leaks.", leading=["age"])
    page = render(study([0.5]), "churn", holdout=told, warnings=["<b> leaks.", "rare class"])
    parts = ["Verdict: suspicious", "&lt;b&gt; leaks.", "rare class", "How good is the model?", ">age<"]
    assert sorted(parts, key=page.index) == parts
    assert (page.count("leaks."), "shoe size" in page) == (1, False)
    assert ">age<" not in render(study([0.5]), "noise", holdout=replace(told, leading=[]))


def test_a_model_that_only_guesses_gets_no_advice_on_its_settings():
    result, tested = study(list(map(float, range(9)))), Holdout(0, 9, 0.5, 0.5, 0.5, "", "", [], [], [[0, 1], [1, 0]])
    for verdict, is_given in ("useful", True), ("no better than guessing", False):
        page = render(result, "table", holdout=replace(tested, verdict=verdict))
        assert [advice in page for advice in ("Likely", "Shares in how", "widen the range")] == [is_given] * 3


def test_among_many_curves_only_those_of_the_front_are_marked_so(monkeypatch):
    values, fronts = [(0, 9), (1, 1), *((i, i) for i in range(3, 203))], []
    trials = tuple(bo.Trial(n, {"x": 0.5}, "complete", v, curve=((300, 300), v)) for n, v in enumerate(values))
    monkeypatch.setattr(figures, "curves", lambda result, ax, objective: fronts.append(result.pareto_front) or ax)
    next(figures.learning(bo.Result(trials, LINE, ["minimize", "minimize"])))
    assert [trial.number for trial in fronts[0]] == [0, 1]
