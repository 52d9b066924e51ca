"""What is given is used or refused, and whatever runs obeys the space, `where` and `allow_repeats`."""

import math
import pickle
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import bayesopt as bo
from bayesopt.study import attempt

LINE = {"x": bo.Real(0, 1)}
SIZES = {"n": bo.Integer(1, 12)}


def interrupt(params):
    raise KeyboardInterrupt


def asked(optimizer, count):
    return [optimizer.ask().params for _ in range(count)]


@pytest.mark.filterwarnings("ignore:the study was interrupted")
@pytest.mark.parametrize("first", [interrupt, lambda p: math.nan])
def test_a_trial_is_not_run_again_while_where_forbids_it(path, first):
    bo.minimize(first, SIZES, n_trials=1, enqueue={"n": 12}, storage=path)
    options = {"storage": path, "retry_failed": True}
    narrow = bo.minimize(lambda p: p["n"], SIZES, n_trials=4, where=lambda p: p["n"] < 9, **options)
    assert (narrow.trials[0].value, narrow.stop_reason) == (None, "n_trials")
    assert bo.minimize(lambda p: p["n"], SIZES, n_trials=5, **options).trials[0].value == 12


def test_a_failed_point_that_has_a_value_by_now_is_not_run_again(path):
    bo.minimize(lambda p: math.nan, SIZES, n_trials=1, enqueue={"n": 3}, storage=path)
    bo.Optimizer(SIZES, storage=path).add({"n": 3}, 1.0)
    assert bo.minimize(len, SIZES, n_trials=2, storage=path, retry_failed=True).trials[0].state == "failed"


@pytest.mark.parametrize("obstacle", [{"space": {"x": bo.Real(0, 0.5)}}, {"where": lambda p: p["x"] < 0.5}])
def test_an_enqueued_setting_waits_until_it_may_run(path, obstacle, caplog):
    bo.Optimizer(LINE, storage=path).enqueue({"x": 0.9})
    narrow = bo.Optimizer(**{"space": LINE} | obstacle, storage=path, update_space=True, enqueue={"x": 0.2})
    assert asked(narrow, 2)[0] == {"x": 0.2} and caplog.text.count("{'x': 0.9} is passed over") == 1
    assert bo.Optimizer(LINE, storage=path, update_space=True).ask().params == {"x": 0.9}


def test_repeats_are_kept_and_a_script_that_gives_them_may_run_again(path):
    for _ in range(2):
        optimizer = bo.Optimizer(LINE, allow_repeats=True, storage=path, enqueue=[{"x": 0.1}] * 3)
        for _ in range(2):
            optimizer.add({"x": 0.7}, 0.9)
    optimizer = pickle.loads(pickle.dumps(optimizer))
    optimizer.enqueue({"x": 0.1})
    assert len(optimizer.result().trials) == 2
    assert [params == {"x": 0.1} for params in asked(optimizer, 5)] == [True] * 4 + [False]


def test_a_partial_setting_runs_as_often_as_it_is_enqueued(plane):
    points = asked(bo.Optimizer(plane, enqueue=[{"u": 0.123}] * 3), 4)
    assert [params["u"] == 0.123 for params in points] == [True, True, True, False]


@pytest.mark.parametrize("other", [{"metadata": {"seed": 2}, "cost": 1}, {"metadata": {"seed": 1}, "cost": 2}])
def test_a_tie_with_other_notes_or_another_cost_is_another_result(path, other):
    for extras in {"metadata": {"seed": 1}, "cost": 1}, other, other:
        bo.Optimizer(LINE, storage=path).add({"x": 0.1}, 0.9, **extras)
    assert [{"metadata": t.metadata, "cost": t.cost} for t in bo.load(path).trials][1:] == [other]


def test_a_run_says_what_it_left_in_the_queue(caplog):
    bo.minimize(len, SIZES, n_trials=2, enqueue=[{"n": 1}, {"n": 2}])
    assert not caplog.text
    bo.minimize(len, SIZES, n_trials=1, enqueue=[{"n": 1}, {"n": 2}])
    assert "1 enqueued setting(s) did not run: the study ended by n_trials" in caplog.text


def test_a_name_without_a_storage_is_refused():
    with pytest.raises(ValueError, match="study_name='mine' needs a storage"):
        bo.minimize(len, LINE, study_name="mine")


def test_a_setting_that_where_forbids_is_refused_before_there_is_a_file(path):
    with pytest.raises(ValueError, match="where does not allow"):
        bo.Optimizer(LINE, where=lambda p: p["x"] < 0.5, enqueue={"x": 0.9}, storage=path)
    assert not path.exists()


@pytest.mark.parametrize("pruned", [bo.Pruned(), bo.Pruned])
def test_pruned_may_be_told_reported_or_returned(pruned):
    def returning(params, trial):
        trial.report(2.0), trial.report(3.0)
        return pruned

    optimizer = bo.Optimizer(LINE)
    for verb in optimizer.tell, optimizer.report:
        trial = optimizer.ask()
        optimizer.report(trial, 2.0), optimizer.report(trial, 3.0)
        assert verb(trial, pruned)
    trials = *optimizer.result().trials, *bo.minimize(returning, LINE, n_trials=1).trials
    assert [(t.state, t.value, t.curve) for t in trials] == [("pruned", 2.0, (2.0, 3.0))] * 3


LEADER, LATE = [1, 0.5, 0.4, *[0.39] * 9], [2.0, *[2.1] * 11]


@pytest.mark.parametrize(
    ("told", "state", "value"), [(2.1, "pruned", 2.0), (0.7, "pruned", 0.7), (0.1, "complete", 0.1)]
)
def test_the_value_of_a_trial_that_was_trained_on_after_its_stop_counts(told, state, value):
    optimizer = bo.Optimizer(LINE)
    for steps, final in (LEADER, 0.39), (LATE, told):
        trial = optimizer.ask()
        any(optimizer.report(trial, step) for step in steps)
        last = optimizer.tell(trial, final)
    assert (last.state, last.value) == (state, value)


@pytest.mark.parametrize(
    ("consume", "expected"), [(list, ("complete", 0.1, {})), (any, ("pruned", 2.0, {"returned": 0.1}))]
)
def test_an_objective_that_ignores_its_stop_can_win_and_one_that_obeys_may_return_anything(consume, expected):
    def objective(params, trial):
        consume(map(trial.report, LATE if trial.number else LEADER))
        return 0.1 if trial.number else 0.39

    late = bo.minimize(objective, LINE, n_trials=2).trials[1]
    assert (late.state, late.value, late.metadata) == expected


def test_what_the_steps_said_is_kept_where_the_end_is_silent():
    def objective(params):
        yield bo.Outcome(1.0, constraints=[5], cost=3)
        return 0.5

    optimizer = bo.Optimizer(LINE)
    optimizer.report(trial := optimizer.ask(), bo.Outcome(1.0, constraints=[5], cost=3))
    for ended in optimizer.tell(trial, 0.5), bo.minimize(objective, LINE, n_trials=1).trials[0]:
        assert (ended.value, ended.constraints, ended.cost) == (0.5, (5,), 3)


def test_a_constraint_of_minus_infinity_is_met():
    assert bo.minimize(lambda p: bo.Outcome(2, [-math.inf]), LINE, n_trials=8).best_value == 2


def test_a_value_that_comes_after_a_failed_step_is_noted():
    optimizer = bo.Optimizer(LINE)
    optimizer.report(trial := optimizer.ask(), math.nan)
    ran = bo.minimize(lambda params, trial: trial.report(math.nan) and 0.5, LINE, n_trials=1).trials[0]
    assert [(t.state, t.metadata) for t in (ran, optimizer.tell(trial, 0.5))] == [("failed", {"returned": 0.5})] * 2


def test_tell_keeps_the_steps_that_another_process_reported(path):
    ours, other = (bo.Optimizer(LINE, storage=path) for _ in range(2))
    ours.report(trial := ours.ask(), 3.0)
    other.report(trial, 2.0)
    assert ours.tell(trial, 1.0).curve == (3.0, 2.0)


def test_the_handle_of_a_finished_trial_is_refused():
    kept = []
    bo.minimize(lambda params, trial: kept.append(trial) or 1, LINE, n_trials=1)
    with pytest.raises(RuntimeError, match="trial 0 has ended"):
        kept[0].report(1.0)
    with pytest.raises(TypeError):
        kept[0].metadata["late"] = True


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_trial_that_was_ended_from_outside_hears_of_it(path, n_jobs, quick_heartbeat, caplog):
    def objective(params, trial):
        bo.Optimizer(LINE, storage=path).tell(trial.number, RuntimeError("by hand"))
        return next(0.25 for _ in range(3000) if time.sleep(0.01) or trial.report(1.0))

    result = bo.minimize(objective, LINE, n_trials=3, n_jobs=n_jobs, storage=path)
    assert [trial.error for trial in result.trials] == ["RuntimeError: by hand"] * 3
    assert caplog.text.count("is not stored: 0.25") == 3


def test_a_trial_that_is_late_on_an_executor_hears_of_it():
    def objective(params, trial):
        heard.append(any(time.sleep(0.01) or trial.report(1.0) for _ in range(1000)))

    heard = []
    with ThreadPoolExecutor(1) as pool:
        bo.minimize(objective, LINE, n_trials=1, executor=pool, trial_timeout=0.05)
    while not heard:
        time.sleep(0.01)
    assert heard == [True]


@pytest.mark.parametrize(("direction", "sign"), [("maximize", 1), ("minimize", -1)])
def test_steps_that_run_against_the_objective_prune_nothing(direction, sign, caplog):
    def objective(params):
        for epoch in range(1, 9):
            yield sign * (abs(params["x"] - 0.9) + 1 / epoch)
        return sign * (1 - abs(params["x"] - 0.9))

    result = bo.optimize(objective, LINE, direction=direction, n_trials=10, random_state=0)
    assert {trial.state for trial in result.trials} == {"complete"} and caplog.text.count("direction") == 1


def test_steps_of_another_measure_that_agrees_still_prune(caplog):
    def objective(params):
        for epoch in range(1, 15):
            yield params["x"] + 0.2 / epoch
        return 7 + 3 * params["x"]

    assert "pruned" in {trial.state for trial in bo.minimize(objective, LINE, n_trials=10, random_state=0).trials}
    assert not caplog.text


def test_costs_have_one_unit_and_sum_to_what_was_spent():
    optimizer = bo.Optimizer(LINE, prune=False)
    for n_steps, end, cost in (4, 1.0, 8), (2, bo.Pruned(), None), (0, MemoryError(), None):
        trial = optimizer.ask()
        for _ in range(n_steps):
            optimizer.report(trial, 1.0)
        optimizer.tell(trial, end, cost=cost)
    assert optimizer.result().to_frame().cost.tolist() == [8, 4, 0]


@pytest.mark.parametrize("answer", [sys.exit, lambda code: 1 / 0])
@pytest.mark.parametrize("yields", [False, True])
def test_ctrl_c_ends_the_run_whatever_a_library_makes_of_it(answer, yields):
    def fit(params):
        try:
            interrupt(params)
        except KeyboardInterrupt:
            answer(1)

    with pytest.warns(UserWarning, match="interrupted"):
        result = bo.minimize((lambda p: map(fit, [p])) if yields else fit, LINE, n_trials=3)
    assert [trial.state for trial in result.trials] == ["pending"]


def test_a_study_that_is_started_in_answer_to_ctrl_c_records_its_failures():
    try:
        raise KeyboardInterrupt
    except KeyboardInterrupt:
        result = bo.minimize(lambda p: 1 / (p["n"] - 1), {"n": bo.Integer(1, 2)})
    assert sorted(trial.state for trial in result.trials) == ["complete", "failed"]


def test_too_many_objectives_constraints_or_steps_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="at most 20 objectives, got 21"):
        bo.Optimizer(LINE, direction=["minimize"] * 21)
    with pytest.raises(ValueError, match="at most 100 constraints, got 101"):
        bo.minimize(lambda p: bo.Outcome(1, [0] * 101), LINE)
    monkeypatch.setattr(attempt, "MAX_STEPS", 5)
    optimizer = bo.Optimizer(LINE)
    trial = optimizer.ask()
    with pytest.raises(ValueError, match="at most 5 steps"):
        any(optimizer.report(trial, 1.0) for _ in range(6))
    assert len(optimizer.tell(trial, 1.0).curve) == 5


@pytest.mark.filterwarnings("ignore:the study was interrupted", "ignore:.*is not enqueued")
@pytest.mark.parametrize("seed", range(24))
def test_calls_with_two_or_three_options_at_random_keep_the_rules(path, seed, monkeypatch):
    monkeypatch.setattr("bayesopt.run.outage.FIRST_WAIT_SECONDS", 0)
    rng, spaces = random.Random(seed), [SIZES, {"n": bo.Integer(1, 6)}, {"n": bo.Integer(4, 16)}]
    source = bo.minimize(lambda p: p["n"], SIZES, n_trials=2, random_state=seed)
    wanted, before, times = set(), (), Counter()
    direction, given = ({"loss": "minimize"}, lambda value: {"loss": value}) if seed % 2 else ("minimize", float)

    async def awaiting(params, trial):
        return objective(params, trial)

    def objective(params, trial):
        if "retry_on" in options and rng.random() < 0.3:
            trial.metadata["dropped"] = trial.report(given(-1.0))
            raise ConnectionError
        assert trial.number not in ran
        ran[trial.number] = params["n"]
        trial.metadata["n"] = params["n"]
        if (dice := rng.random()) < 0.1:
            raise KeyboardInterrupt
        if any(trial.report(given(params["n"] + 1 / step)) for step in range(1, 5)) or dice < 0.2:
            raise bo.Pruned
        return math.nan if dice < 0.5 else bo.Outcome(given(params["n"] + 0.25), cost=4)

    for _ in range(4):
        parity, ran = rng.randrange(2), {}
        menu = {
            "where": lambda p, parity=parity: p["n"] % 2 == parity,
            "allow_repeats": True,
            "retry_failed": True,
            "enqueue": [{"n": n} for n in rng.choices([4, 5, 6], k=2)],
            "space": rng.choice(spaces),
            "warm_start": source,
            "budget": 4 * len(before) + 9,
            "prune": False,
            "ordered": True,
            "objective": awaiting,
            "retry_on": ConnectionError,
            "confirm": 2,
            "times": 2,
        }
        options = {"objective": objective, "space": SIZES, "direction": direction}
        options |= dict(rng.sample(sorted(menu.items()), rng.choice([2, 3])))
        allowed, enqueued = options.get("where", bool), options.get("enqueue", [])
        options |= {"storage": path, "update_space": True, "n_trials": len(before) + 3, "random_state": seed}
        if options.pop("times", None):
            bo.Optimizer(SIZES, direction=direction, storage=path, update_space=True).enqueue({"n": 5}, times=2)
            wanted.add(5)
            times[5] = 1
        if not all(map(allowed, enqueued)):
            with pytest.raises(ValueError, match="where"):
                bo.optimize(**options)
            continue
        wanted |= {params["n"] for params in enqueued}
        trials = (result := bo.optimize(**options)).trials

        size = options["space"]["n"]
        assert all(allowed({"n": n}) and size.low <= n <= size.high for n in ran.values())
        valued = [trial for trial in before if trial.state in ("complete", "pruned")]
        if "allow_repeats" not in options:
            searched = [n for number, n in ran.items() if trials[number].repeat_of is None]
            counts = Counter([*searched, *{trial.params["n"] for trial in valued}]) - times
            assert max(counts.values(), default=1) == 1
        repeats = [trial for trial in trials if trial.repeat_of is not None]
        assert all(
            trial.params == trials[trial.repeat_of].params and trial not in result.pareto_front for trial in repeats
        )
        assert max(Counter(trial.repeat_of for trial in repeats).values(), default=0) <= 3
        assert "confirm" in options or all(trials[number].repeat_of is None for number in ran)
        assert not any(trial.error not in (None, "the value was nan") or -1 in trial.curve for trial in trials)
        assert all((trials[t.number].state, trials[t.number].curve) == (t.state, t.curve) for t in valued)
        assert all(trial.metadata == trial.params for trial in trials if trial.state != "pending")
        if any(trial.state == "complete" for trial in trials):
            assert all(trial.cost == len(trial.curve) for trial in trials if trial.state != "pending")
        before = bo.load(path).trials
        assert before == trials

    optimizer = bo.Optimizer(SIZES, direction=direction, storage=path, update_space=True)
    with suppress(bo.SpaceExhausted):
        asked(optimizer, len(wanted) + times.total())
    assert wanted <= {trial.params["n"] for trial in optimizer.result().trials}


def test_a_space_of_as_many_parameters_as_are_allowed_can_run_out():
    space = {f"fixed{i}": bo.Integer(1, 1) for i in range(999)} | {"n": bo.Integer(1, 2)}
    result = bo.minimize(lambda p: p["n"], space)
    assert (len(result.trials), result.stop_reason) == (2, "exhausted")
