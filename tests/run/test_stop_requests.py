"""A request from outside reaches every kind of worker."""

import asyncio
import os
import threading
import time

import psutil
import pytest

import bayesopt as bo

LINE = {"x": bo.Real(0, 1)}


pytestmark = pytest.mark.usefixtures("quick_heartbeat")


def test_a_worker_process_that_never_reports_is_killed(path):
    def objective(params, trial):
        if trial.number == 0:
            trial.metadata["pid"] = os.getpid()
            bo.StoredStudy(path).stop(0)
            time.sleep(600)
        return params["x"]

    trials = bo.minimize(objective, LINE, n_trials=2, trial_timeout=100, storage=path).trials
    assert [trial.state for trial in trials] == ["pruned", "complete"]
    assert trials[0].duration < 100 and not psutil.pid_exists(trials[0].metadata["pid"])


@pytest.mark.parametrize("wrap", [lambda f: f, lambda f: lambda params, trial: f(params, trial)], ids=["own", "lambda"])
def test_a_coroutine_is_cancelled_and_keeps_its_steps(path, wrap):
    async def objective(params, trial):
        try:
            yield 0.5
            if trial.number == 0:
                bo.StoredStudy(path).stop(0)
                await asyncio.sleep(600)
        finally:
            trial.metadata["closed"] = True

    trials = bo.minimize(wrap(objective), LINE, n_trials=2, storage=path).trials
    assert [(t.state, t.value, t.metadata) for t in trials] == [
        (s, 0.5, {"closed": True}) for s in ("pruned", "complete")
    ]


@pytest.mark.parametrize(
    ("which", "states"), [(None, ["pending"]), (0, ["pruned", "complete"])], ids=["study", "trial"]
)
def test_the_wait_for_a_retry_ends(path, retry_clock, which, states):
    retry_clock(0)

    def objective(params, trial):
        if trial.number == 0:
            threading.Timer(0.3, bo.StoredStudy(path).stop, [which]).start()
            raise ConnectionError
        return 0

    result = bo.minimize(objective, LINE, n_trials=2, retry_on=ConnectionError, storage=path)
    assert [trial.state for trial in result.trials] == states
    assert result.stop_reason == ("stopped" if which is None else "n_trials")
