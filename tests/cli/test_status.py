import json
from dataclasses import replace

import bayesopt as bo
from bayesopt.cli import status

TRIALS = (
    bo.Trial(0, {"x": 0.25}, "complete", 0.125),
    bo.Trial(1, {"x": 0.5}, "failed", error="ValueError: \x1b[2Jloss 3 is\nbad"),
    bo.Trial(2, {"x": 0.6}, "failed", error="ValueError: \x1b[2Jloss 4 is\nbad"),
    bo.Trial(3, {"x": 0.75}, curve=(3.0, 2.5), started=1000.0),
    bo.Trial(4, {"x": 0.8}),
)
RUNNING = bo.Result(TRIALS, {"x": bo.Real(0, 1)}, "minimize")


def test_status_gives_counts_the_best_the_running_trials_and_failures_by_cause(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1065.0)
    assert status.status_of(RUNNING).splitlines() == [
        "5 trials: 1 complete, 2 failed, 1 running, 1 unfinished.",
        "Best (minimize): 0.125 in trial 0, at x=0.25",
        "Running:",
        "  trial 3: step 2, 2.5, for 0:01:05, at x=0.75",
        "Failures:",
        "  2 x ValueError: [2Jloss 3 is bad (first in trial 1)",
    ]


def test_status_of_an_empty_study_and_of_a_front():
    assert status.status_of(replace(RUNNING, trials=())) == "No trials yet.\nBest: none yet"
    two = replace(RUNNING, trials=(replace(TRIALS[0], value=(1, 2)),), direction=["minimize", "maximize"])
    assert status.status_of(two).endswith("Pareto front (minimize, maximize):\n  trial 0: 1, 2 at x=0.25")


def test_a_watch_shows_each_change_once_and_ends_with_the_last_running_trial(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    stopped = replace(RUNNING, stop_reason="n_trials")
    ended = replace(stopped, trials=(*TRIALS[:3], TRIALS[4]))
    results = iter([RUNNING, replace(RUNNING), stopped, ended, RUNNING])
    assert list(status.changes(results)) == [RUNNING, stopped, ended]


def test_status_names_the_objectives_and_lists_what_was_confirmed():
    runs = [bo.Trial(n, {"x": 0.25}, "complete", (n, 2), repeat_of=0 if n else None) for n in range(3)]
    two = bo.Result(tuple(runs), RUNNING.space, ["minimize", "maximize"], objective_names=("ms", "f1"))
    assert status.status_of(two).splitlines() == [
        "3 trials: 1 complete, 2 repeated.",
        "Pareto front (minimize, maximize):",
        "  trial 0: ms 0, f1 2 at x=0.25",
        "Confirmed by fresh runs (mean, and deviation of one run):",
        "  trial 0: ms 1.5 (0.71), f1 2 (0) in 2 runs, at x=0.25",
    ]
    one = replace(RUNNING, trials=tuple(replace(run, value=run.number + 1.0) for run in runs[:2]))
    assert "Estimated best, without the luck: 2 +/-" in status.status_of(one)
    assert json.loads(status.json_of(one))["confirmed"] == [
        {"number": 0, "params": {"x": 0.25}, "runs": 1, "feasible": True, "mean": 2.0, "std": None}
    ]
