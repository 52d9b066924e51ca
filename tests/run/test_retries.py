"""`retry_on`: errors that are no fault of the setting."""

import asyncio
import os
import signal
import threading
import time
from collections import Counter
from itertools import pairwise

import pytest

import bayesopt as bo

FEW = {"n": bo.Integer(1, 4)}


def course(result):
    return [(t.params, t.state, t.value, t.curve, t.metadata) for t in result.trials]


def test_the_wait_doubles_from_half_a_second_and_no_trial_starts_meanwhile(plane, caplog):
    calls = []

    async def objective(params, trial):
        calls.append((trial.number, time.monotonic()))
        if trial.number == 0 and [number for number, _ in calls].count(0) < 3:
            raise ConnectionError("busy")
        return await asyncio.sleep(0.2, 0)

    result = bo.minimize(objective, plane, n_trials=3, n_jobs=2, retry_on=ConnectionError)
    assert [number for number, _ in calls] == [0, 1, 0, 0, 2] and {t.state for t in result.trials} == {"complete"}
    first, second = (b - a for a, b in pairwise(moment for number, moment in calls if number == 0))
    assert first >= 0.5 and second >= 1
    assert caplog.messages == [f"waiting {s} s to run trial 0 again after ConnectionError: busy" for s in (0.5, 1)]


@pytest.mark.parametrize("options", [{}, {"n_jobs": 3, "ordered": True}], ids=["alone", "ordered"])
def test_the_study_is_the_one_without_the_errors(plane, valley, retry_clock, tmp_path, quick_heartbeat, options):
    retry_clock(20)
    runs = Counter()

    def objective(is_flaky):
        async def train(params, trial):
            runs[trial.number] += is_flaky
            loss = valley(params)
            params.clear()
            if is_flaky and trial.number % 3 == 0 and runs[trial.number] < 3:
                trial.metadata["half"] = "done"
                yield bo.Outcome(-5.0, cost=100)
                await asyncio.sleep(0.03)
                raise TimeoutError
            for epoch in range(1, 6):
                yield bo.Outcome(loss + 1 / epoch, cost=epoch)

        return train

    options = options | {"budget": 50, "random_state": 0, "retry_on": (KeyError, TimeoutError)}
    bo.minimize(objective(True), plane, storage=tmp_path / "flaky.db", **options)
    assert course(bo.load(tmp_path / "flaky.db")) == course(bo.minimize(objective(False), plane, **options))
    assert runs[0] == runs[6] == 3


def test_it_is_matched_in_a_worker_whose_exception_cannot_be_pickled(tmp_path):
    class Busy(Exception):
        def __init__(self):
            self.connection = threading.Lock()

    def objective(params):
        if not (mark := tmp_path / str(params["n"])).exists():
            mark.touch()
            raise Busy
        return 1 / (params["n"] - 1)

    result = bo.minimize(objective, FEW, n_jobs=2, retry_on=Busy)
    assert sorted(str(trial.error) for trial in result.trials) == ["None"] * 3 + ["ZeroDivisionError: division by zero"]


def test_a_group_is_retried_only_if_all_its_exceptions_are():
    groups = {1: [ConnectionError(), ExceptionGroup("", [ConnectionResetError()])], 2: [ConnectionError(), KeyError()]}

    def objective(params):
        if params["n"] in groups:
            raise ExceptionGroup("tasks", groups.pop(params["n"]))
        return 0

    result = bo.minimize(objective, FEW, retry_on=ConnectionError)
    assert [trial.params["n"] for trial in result.trials if trial.state == "failed"] == [2]


def test_neither_a_wrong_value_nor_a_trial_timeout_is_retried():
    with pytest.raises(TypeError, match="must be a number"):
        bo.minimize(lambda p: "high", FEW, retry_on=Exception)

    async def objective(params):
        return await asyncio.sleep(60 * (params["n"] == 1), 0)

    result = bo.minimize(objective, FEW, trial_timeout=0.3, retry_on=TimeoutError)
    assert Counter(trial.state for trial in result.trials) == {"complete": 3, "failed": 1}


def down(params, trial):
    if trial.number == 2:
        raise ConnectionError("down")
    return params["n"]


def test_a_lasting_outage_ends_the_call_and_costs_no_trial_however_often(path, retry_clock):
    retry_clock(4000)
    for _ in range(4):
        with pytest.raises(ConnectionError, match="down") as caught:
            bo.minimize(down, FEW, storage=path, retry_on=ConnectionError)
        assert [trial.state for trial in bo.load(path).trials] == ["complete", "complete", "pending"]
    assert "Trial 2 runs when the study is resumed" in caught.value.__notes__[0]
    assert [trial.state for trial in bo.minimize(lambda p: 0, FEW, storage=path).trials] == ["complete"] * 4


def test_a_service_that_takes_one_at_a_time_is_never_given_up(plane, retry_clock):
    retry_clock(600)  # its patience is a second
    service = asyncio.Lock()

    async def objective(params):
        if service.locked():
            raise ConnectionError
        async with service:
            return await asyncio.sleep(0.25, 0)

    result = bo.minimize(objective, plane, n_trials=7, n_jobs=7, retry_on=ConnectionError)
    assert [trial.state for trial in result.trials] == ["complete"] * 7


def test_ctrl_c_and_the_timeout_end_the_wait(retry_clock, capsys):
    retry_clock(0)
    result = bo.minimize(down, FEW, retry_on=ConnectionError, timeout=1.5, progress=True)
    assert (result.stop_reason, result.trials[2].state) == ("timeout", "pending")
    assert "waiting 0.5 s: ConnectionError" in capsys.readouterr().err
    threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.warns(UserWarning, match="interrupted after 2 trials"):
        assert bo.minimize(down, FEW, retry_on=ConnectionError).trials[2].state == "pending"


@pytest.mark.parametrize("wrong", ["ConnectionError", ConnectionError(), (OSError, 429), KeyboardInterrupt])
def test_anything_but_exception_classes_is_refused(wrong):
    with pytest.raises(TypeError, match="retry_on must be a subclass of Exception"):
        bo.minimize(down, FEW, retry_on=wrong)
