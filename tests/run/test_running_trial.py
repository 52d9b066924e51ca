"""The trial as its objective sees it."""

import functools
import math
import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bayesopt as bo

LINE = {"x": bo.Real(0, 1)}


def numbered(params, trial, offset=0):
    return trial.number + offset


class Model:
    def __call__(self, params, trial):
        return trial.number

    def train(self, params, trial, /):
        return trial.number


def passing(function, *extra):
    return functools.wraps(function)(lambda *arguments: function(*arguments, *extra))


@pytest.mark.parametrize(
    "objective",
    [numbered, lambda p, t: t.number, Model(), Model().train, functools.partial(numbered, offset=0), passing(numbered)],
    ids=["function", "lambda", "object", "method", "partial", "decorator"],
)
def test_a_required_second_parameter_gets_the_trial(objective):
    assert [trial.value for trial in bo.minimize(objective, LINE, n_trials=3).trials] == [0, 1, 2]


@pytest.mark.parametrize(
    "objective",
    [
        lambda p, data=7: data,
        lambda p, *rest: 7 + len(rest),
        functools.partial(lambda p, data: data, data=7),
        functools.partial(lambda data, p: data, 7),
        passing(lambda p, data: data, 7),
    ],
    ids=["default", "args", "keyword partial", "positional partial", "decorator"],
)
def test_any_other_second_parameter_is_the_users_own(objective):
    assert bo.minimize(objective, LINE, n_trials=1).best_value == 7


@pytest.fixture(params=["inline", "processes", "threads", "process pool"])
def place(request):
    if request.param in ("inline", "processes"):
        yield {"n_jobs": 1 + (request.param == "processes")}
        return
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(2) if request.param == "threads" else ProcessPoolExecutor(1, spawn) as pool:
        yield {"executor": pool, "n_jobs": 2}


def test_every_ending_keeps_its_notes_and_its_curve_wherever_the_trial_ran(place, path):
    def objective(params, trial):
        trial.metadata.update(number=trial.number, worker=trial.worker)
        trial.report(3.0), trial.report(2), trial.report(np.float32(2.5))
        if params["end"] == "pruned":
            raise bo.Pruned
        if params["end"] == "exits":
            raise SystemExit(0)
        return 1 / 0 if params["end"] == "raises" else params["end"]

    space = {"end": bo.Categorical([1.0, None, math.nan, "pruned", "raises", "exits"])}
    bo.minimize(objective, space, prune=False, storage=path, **place)
    trials = bo.load(path).trials
    assert {str(t.params["end"]): (t.state, t.value) for t in trials} == {
        "1.0": ("complete", 1.0),
        "None": ("complete", 2.5),
        "nan": ("failed", None),
        "pruned": ("pruned", 2.0),
        "raises": ("failed", None),
        "exits": ("failed", None),
    }
    assert all(t.curve == (3, 2, 2.5) and t.metadata["number"] == t.number for t in trials)
    assert {t.metadata["worker"] for t in trials} <= set(range(place["n_jobs"]))
    assert sorted(str(t.params["end"]) for t in trials if "in objective" in (t.traceback or "")) == ["exits", "raises"]


def test_trials_that_run_at_once_have_different_workers():
    devices = [threading.Lock() for _ in range(3)]

    def objective(params, trial):
        assert devices[trial.worker].acquire(blocking=False)
        time.sleep(params["x"] / 100)
        devices[trial.worker].release()
        return trial.worker

    with ThreadPoolExecutor(8) as pool:
        result = bo.minimize(objective, LINE, n_trials=20, executor=pool, n_jobs=3, on_error="raise")
    assert {trial.value for trial in result.trials} <= {0, 1, 2}


def test_report_prunes_as_yield_does_and_whatever_is_then_returned():
    def steps(params):
        return (params["x"] + 0.2 / step for step in range(1, 15))

    def reporting(params, trial):
        return -1 if any(map(trial.report, steps(params))) else None

    yielded, reported = (bo.minimize(f, LINE, n_trials=12, random_state=0).trials for f in (steps, reporting))
    assert [(t.state, t.value, t.curve) for t in reported] == [(t.state, t.value, t.curve) for t in yielded]
    assert {t.state for t in reported} == {"complete", "pruned"}


def test_a_trial_pruned_before_its_first_step_has_no_value_and_the_search_goes_on():
    def objective(params):
        if params["x"] > 0.6:
            raise bo.Pruned
        return (params["x"] - 0.3) ** 2

    result = bo.minimize(objective, LINE, n_trials=20, random_state=0)
    assert {t.value for t in result.trials if t.state == "pruned"} == {None} and result.best_value < 1e-3


def test_constraints_may_come_with_the_last_step_only():
    def objective(params):
        for step in range(1, 15):
            yield params["x"] + 0.2 / step
        return bo.Outcome(params["x"], constraints=[0.2 - params["x"]])

    result = bo.minimize(objective, LINE, n_trials=20, random_state=0)
    assert {t.state for t in result.trials} == {"complete", "pruned"} and 0.2 <= result.best_value < 0.3


class Unprintable:
    def __repr__(self):
        raise RuntimeError


def test_no_note_costs_the_value(path):
    loop = []
    loop.append(loop)
    notes = {"n": np.int64(3), "nested": {1: (np.True_, None)}, "file": Path("a.pt"), "set": {2, 1}, "text": "\0\udc80"}
    bo.minimize(
        lambda p: bo.Outcome(1, metadata=notes | {"loop": loop, 7: Unprintable()}), LINE, n_trials=1, storage=path
    )
    best = bo.load(path).best_trial
    assert type(best.metadata["n"]) is int and best.metadata == {
        "n": 3,
        "nested": {"1": [True, None]},
        "file": "a.pt",
        "set": "{1, 2}",
        "text": "\0\udc80",
        "loop": "<list>",
        "7": "<Unprintable>",
    }


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_running_trials_steps_and_notes_reach_the_store(n_jobs, path, quick_heartbeat):
    def objective(params, trial):
        for step in range(20_000):
            trial.report(float(step))
        trial.metadata["stage"] = "testing"
        for _ in range(1200):
            if (stored := bo.load(path).trials[0]).metadata and len(stored.curve) == 20_000:
                return 0
            time.sleep(0.05)
        return 1

    assert bo.minimize(objective, LINE, n_trials=1, n_jobs=n_jobs, storage=path).best_value == 0
    assert bo.load(path).trials[0].curve == tuple(range(20_000)) and path.stat().st_size < 400_000


def test_a_crash_or_a_timeout_keeps_the_curve_and_the_notes_so_far():
    def objective(params, trial):
        trial.metadata["checkpoint"] = "a.pt"
        trial.report(3.0), trial.report(2.0)
        return os._exit(7) if params["n"] else time.sleep(300)

    trials = bo.minimize(objective, {"n": bo.Integer(0, 1)}, n_jobs=2, trial_timeout=2).trials
    assert sorted((t.error, t.curve, t.metadata) for t in trials) == [
        ("TimeoutError: the trial ran past trial_timeout=2 seconds", (3, 2), {"checkpoint": "a.pt"}),
        ("the worker process died (exit code 7)", (3, 2), {"checkpoint": "a.pt"}),
    ]


def test_a_trial_that_is_run_again_starts_a_new_curve(path):
    def objective(params, trial, last):
        trial.metadata[str(last)] = trial.report(1.0) or trial.report(last)
        if last == 2:
            raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="interrupted"):
        bo.minimize(functools.partial(objective, last=2), LINE, storage=path)
    assert [(t.state, t.curve, t.metadata) for t in bo.load(path).trials] == [("pending", (1, 2), {"2": False})]
    bo.minimize(functools.partial(objective, last=3), LINE, n_trials=1, storage=path)
    assert [(t.state, t.curve, t.metadata) for t in bo.load(path).trials] == [("complete", (1, 3), {"3": False})]
