"""`confirm`: the best settings run again, and are judged by those runs alone."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import bayesopt as bo

SIZES = {"n": bo.Integer(1, 6)}
LINE = {"x": bo.Real(0, 1)}


def lucky(params, trial):
    """In the search the smallest looks best. Afterwards the largest is."""
    return params["n"] if trial.number < 6 else 20 - params["n"] + trial.number / 100


def repeats(result):
    return [trial for trial in result.trials if trial.repeat_of is not None]


def test_fresh_runs_decide_the_estimate_and_leave_the_best_alone(path):
    assert bo.minimize(lucky, SIZES, storage=path).confirmed is None
    for _ in range(2):
        result = bo.minimize(lucky, SIZES, storage=path, confirm=3, confirm_runs=2)
    assert [trial.params["n"] for trial in repeats(result)] == [1, 2, 3, 1, 2, 3] and result.stop_reason == "exhausted"
    frame = result.to_frame()
    expected = frame.groupby("repeat_of")["value"].agg(["mean", "std", "size"]).sort_values("mean").reset_index()
    table = bo.load(path).confirmed
    assert list(table) == ["number", "n", "mean", "std", "runs"] and list(table["n"]) == [3, 2, 1]
    assert table.drop(columns="n").to_numpy() == pytest.approx(expected.to_numpy(float))
    best = result.estimated_best
    assert (best.params, best.value, best.number, best.runs) == ({"n": 3}, table["mean"][0], table["number"][0], 2)
    assert bo.maximize(lucky, SIZES, confirm=2).best_value == 6


def test_an_exact_objective_is_confirmed_exactly_even_by_one_run():
    for runs in 1, 3:
        best = bo.minimize(lambda p: p["n"] / 10, SIZES, confirm=9, confirm_runs=runs).estimated_best
        assert (best.value, best.std, best.runs) == (0.1, 0, runs)


def test_two_deviations_cover_nine_winners_of_ten_that_won_by_luck_alone():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        trials = [
            bo.Trial(n, {"n": n % 5 + 1}, "complete", rng.normal(), repeat_of=n % 5 if n > 4 else None)
            for n in range(20)
        ]
        best = bo.Result(tuple(trials), SIZES, "minimize").estimated_best
        covered.append(abs(best.value) <= 2 * best.std)
    assert 0.87 < np.mean(covered) < 0.95


def test_repeats_are_never_pruned_and_a_setting_that_ran_twice_is_confirmed_once():
    def objective(params, trial):
        yield from (params["n"] + 100 * (trial.number >= 12) + 1 / epoch for epoch in range(1, 11))

    options = {"allow_repeats": True, "enqueue": [{"n": 2}, {"n": 1}, {"n": 1}], "n_trials": 12, "random_state": 0}
    result = bo.minimize(objective, SIZES, confirm=2, **options)
    assert [(trial.repeat_of, len(trial.curve)) for trial in repeats(result)] == [(1, 10), (0, 10)] * 3


@pytest.mark.filterwarnings("ignore:the study was interrupted")
@pytest.mark.parametrize("reason", ["interrupted", "stopped", "callback", "budget"])
def test_what_is_cut_short_is_left_for_the_resume(path, reason):
    def objective(params, trial):
        if trial.number == 7 and reason == "interrupted":
            raise KeyboardInterrupt
        if trial.number == 7 and reason == "stopped":
            bo.StoredStudy(path).stop()
        return bo.Outcome(params["n"], cost=1)

    ends = {"callback": {"callbacks": lambda result: len(result.trials) == 8}, "budget": {"budget": 8}}
    options = {"storage": path, "confirm": 2, "n_trials": 6}
    result = bo.minimize(objective, SIZES, **options, **ends.get(reason, {}))
    assert (result.stop_reason, len(result.trials)) == (reason, 8)
    result = bo.minimize(lambda p: p["n"], SIZES, **options)
    assert (result.stop_reason, len(result.trials), list(result.confirmed["runs"])) == ("n_trials", 12, [3, 3])


def test_a_search_that_a_callback_stops_is_not_confirmed():
    assert len(bo.minimize(lucky, SIZES, confirm=2, callbacks=lambda result: True).trials) == 1


def test_a_budget_that_is_the_only_limit_leaves_room_for_them(path):
    def objective(params, trial):
        return bo.Outcome(params["x"], cost=1 if trial.number < 14 else 0.5)

    for _ in range(2):
        result = bo.minimize(objective, LINE, budget=20, confirm=2, storage=path)
        assert (len(result.trials), len(repeats(result)), result.stop_reason) == (20, 6, "budget")


def test_so_does_a_timeout(monkeypatch):
    spent = []
    monkeypatch.setattr(time, "monotonic", lambda: 0.1 * len(spent))
    result = bo.minimize(
        lambda p: spent.append(time.sleep(0.1)) or p["x"], LINE, timeout=1.25, confirm=2, confirm_runs=2
    )
    assert (len(repeats(result)), result.stop_reason) == (4, "timeout")


def test_a_search_that_goes_on_counts_only_its_own_trials_and_may_outdate_them(path):
    def objective(params, trial):
        return -trial.number

    options = {"storage": path, "patience": 3, "random_state": 0}
    bo.minimize(objective, LINE, n_trials=3, confirm=2, **options)
    result = bo.minimize(objective, LINE, n_trials=5, **options)
    assert len(result.trials) == 11 and result.estimated_best.number == 10
    assert bo.minimize(objective, LINE, n_trials=5, confirm=2, **options).estimated_best.number == 9


def test_a_setting_whose_fresh_runs_break_a_constraint_comes_last():
    def objective(params, trial):
        return bo.Outcome(params["n"], constraints=[1 if trial.number >= 6 and params["n"] == 1 else -1])

    result = bo.minimize(objective, SIZES, confirm=2)
    assert result.confirmed[["n", "feasible"]].to_numpy().tolist() == [[2, True], [1, False]]
    assert result.estimated_best.params == {"n": 2}


def test_failed_excluded_and_forbidden_runs_do_not_count(path):
    options = {"storage": path, "confirm": 2, "confirm_runs": 2}
    result = bo.minimize(lambda p, trial: np.nan if trial.number == 6 else p["n"], SIZES, **options)
    assert list(result.confirmed["runs"]) == [1, 2]
    assert list(bo.minimize(lambda p: p["n"], SIZES, retry_failed=True, **options).confirmed["runs"]) == [2, 2]
    bo.StoredStudy(path).exclude(7, "the cache was warm")
    bo.StoredStudy(path).exclude(result.best_trial.number, "a leak")
    result = bo.minimize(lambda p: p["n"], SIZES, where=lambda p: p["n"] not in (1, 3), **options)
    assert result.confirmed[["n", "runs"]].to_numpy().tolist() == [[2, 2], [4, 2]]


def test_with_several_objectives_they_are_spread_along_the_front():
    def objective(params):
        return {"size": params["mean"], "gain": params["mean"] if params["mean"] < 6 else 0}

    result = bo.optimize(objective, {"mean": SIZES["n"]}, direction={"gain": "maximize", "size": "minimize"}, confirm=3)
    expected = {"mean": [5, 3, 1], "mean.gain": [5.0, 3, 1], "mean.size": [5.0, 3, 1]}
    expected |= {"std.gain": 0.0, "std.size": 0.0, "runs": 3}
    pd.testing.assert_frame_equal(result.confirmed.drop(columns="number"), pd.DataFrame(expected))


def test_runs_that_share_a_study_share_the_repeats(path):
    def run(_):
        return bo.minimize(lambda p: time.sleep(0.05) or p["n"], SIZES, storage=path, n_trials=5, confirm=3)

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(run, range(3)))
    best = sorted(trial.params["n"] for trial in results[0].trials[:5])[:3]
    assert all(Counter(trial.params["n"] for trial in repeats(result)) == dict.fromkeys(best, 3) for result in results)


@pytest.mark.parametrize("wrong", [{"confirm": True}, {"confirm": -1}, {"confirm_runs": 0}])
def test_a_wrong_count_is_refused(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        bo.minimize(lucky, SIZES, **wrong)


def test_a_repeat_that_is_not_yet_revealed_is_shown_as_a_repeat():
    seen = set()

    def look(result):
        seen.update((trial.number, trial.repeat_of is not None) for trial in result.trials)

    with ThreadPoolExecutor(2) as executor:
        options = {"ordered": True, "n_jobs": 2, "executor": executor, "callbacks": look}
        bo.minimize(lambda p: p["x"], LINE, n_trials=2, confirm=1, confirm_runs=2, **options)
    assert seen == {(0, False), (1, False), (2, True), (3, True)}
