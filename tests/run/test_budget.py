import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import bayesopt as bo
from bayesopt.search.strategy import Strategy


def costing(cost):
    return lambda p: bo.Outcome(p["u"] ** 2, cost=cost)


def test_a_budget_counts_stored_trials_and_lifts_the_default_limit(path):
    space = {"u": bo.Integer(-200, 200)}
    bo.Optimizer(space, storage=path).add({"u": 9}, 81, cost=7)
    for budget, n_trials in [(10, 3), (10, 3), (210, 103)]:
        result = bo.minimize(costing(2), space, budget=budget, storage=path)
        assert (len(result.trials), result.stop_reason) == (n_trials, "budget")


def test_running_trials_count_against_the_budget(plane):
    with ThreadPoolExecutor(4) as pool:
        assert len(bo.minimize(costing(1), plane, budget=10, executor=pool, n_jobs=4).trials) == 10


def test_a_cost_is_the_duration_unless_it_is_given(plane):
    def steps(params):
        yield bo.Outcome(1, cost=3)
        yield bo.Outcome(1 / 0)

    timed, given = bo.minimize(len, plane, n_trials=1).trials[0], bo.Optimizer(plane)
    assert timed.cost == timed.duration > 0
    assert given.tell(given.ask(), math.nan, cost=0).cost == 0
    assert bo.minimize(lambda p, t: steps(p) if t.number else 1, plane, n_trials=2).trials[1].cost == 3


def test_given_costs_resume_exactly_though_failures_have_only_durations(plane, path):
    def objective(params):
        return bo.Outcome((params["u"] + 0.3) ** 2, cost=9 ** params["v"]) if params["u"] < 0.4 else math.nan

    for total in (3, 9, 20):
        resumed = bo.minimize(objective, plane, budget=40, n_trials=total, storage=path, random_state=0)
    whole = bo.minimize(objective, plane, budget=40, n_trials=20, random_state=0)
    assert [t.params for t in resumed.trials] == [t.params for t in whole.trials]
    assert "failed" in {t.state for t in whole.trials}


@pytest.mark.parametrize("cost", [-1, math.inf, math.nan, "2 s", 10**400], ids=lambda cost: str(cost)[:5])
def test_a_wrong_cost_is_an_error_that_keeps_the_value(plane, path, cost):
    with pytest.raises((TypeError, ValueError), match="cost must be"):
        bo.minimize(lambda p: bo.Outcome(0.25, metadata={"k": 1}, cost=cost), plane, budget=9, storage=path)
    assert [(t.value, t.metadata, t.cost == t.duration) for t in bo.load(path).trials] == [(0.25, {"k": 1}, True)]
    optimizer = bo.Optimizer(plane)
    with pytest.raises((TypeError, ValueError), match="cost must be"):
        optimizer.tell(trial := optimizer.ask(), 0.5, cost=cost)
    assert optimizer.result().best_value == 0.5 and optimizer.tell(trial, 0.5, cost=2).cost == 2


def test_free_trials_do_not_run_for_ever(plane, caplog):
    assert len(bo.minimize(costing(0), plane, budget=1).trials) == 200 and "cost nothing" in caplog.text


@pytest.mark.parametrize(
    ("limits", "total"),
    [({"timeout": 900}, 900), ({"timeout": 900, "n_trials": 9}, None), ({"timeout": 900, "budget": 5}, 5), ({}, None)],
)
def test_only_a_budget_or_a_lone_timeout_guides_the_search(plane, monkeypatch, limits, total):
    budgets, suggest = [], Strategy.suggest
    monkeypatch.setattr(Strategy, "suggest", lambda *arguments: budgets.append(arguments[-1]) or suggest(*arguments))
    bo.minimize(len, plane, callbacks=[lambda result: True], **limits)
    assert [budget and budget.total for budget in budgets] == [total]


def test_beside_given_costs_a_trial_without_one_is_charged_for_its_steps_and_not_its_seconds(plane):
    def objective(params, trial):
        time.sleep(0.02)
        for _ in range([4, 0, 1][min(trial.number, 2)]):
            trial.report(1.0)
        if trial.number:
            raise bo.Pruned if trial.number > 1 else MemoryError
        return bo.Outcome(1, cost=2**-8)

    states = [trial.state for trial in bo.minimize(objective, plane, budget=2**-7).trials]
    assert states == ["complete", "failed"] + ["pruned"] * 4
