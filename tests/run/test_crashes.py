"""Real processes that are killed, interrupted, and share a file."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

import bayesopt as bo

SPACE = {"n": bo.Integer(1, 99)}
SCRIPT = """
import os, signal, sys, time, bayesopt as bo
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits an ignored one
def objective(p):
    {body}
    return abs(p["n"] - 20)
print(bo.minimize(objective, {{"n": bo.Integer(1, 99)}}, storage=sys.argv[1], random_state=0, {options}).stop_reason)
"""


def start(path, body="pass", options="n_trials=12"):
    command = [sys.executable, "-c", SCRIPT.format(body=body, options=options), path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)


def finish(path, n_trials=12, **options):
    return bo.minimize(lambda p: abs(p["n"] - 20), SPACE, n_trials=n_trials, storage=path, random_state=0, **options)


def test_after_a_kill_the_open_trial_is_run_again_and_the_study_is_the_same(path):
    assert start(path, "len(bo.load(sys.argv[1]).trials) == 8 and os.kill(os.getpid(), 9)").wait(60) == -9
    assert [t.state for t in bo.load(path).trials] == ["complete"] * 7 + ["pending"]
    assert [(t.params, t.value) for t in finish(path).trials] == [(t.params, t.value) for t in finish(None).trials]


def test_a_trial_that_keeps_killing_its_process_is_given_up(path):
    assert [start(path, "os.kill(os.getpid(), 9)").wait(60) for _ in range(3)] == [-9] * 3
    first, *others = finish(path).trials
    assert (first.state, first.error) == ("failed", "the process that ran this trial died 3 times")
    assert [t.state for t in others] == ["complete"] * 11


def test_an_owner_on_another_host_is_trusted_until_it_misses_its_heartbeat(path):
    start(path, "os.kill(os.getpid(), 9)").wait(60)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE owners SET host = 'elsewhere'")
    waited = finish(path, n_trials=2, timeout=1)
    assert ([t.state for t in waited.trials], waited.stop_reason) == (["pending", "complete"], "timeout")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE owners SET heartbeat = heartbeat - 90")
    assert [t.state for t in finish(path, n_trials=2).trials] == ["complete"] * 2


def test_the_heart_beats_while_a_trial_runs(path, quick_heartbeat):
    def last_beat():
        with closing(sqlite3.connect(path)) as db:
            return db.execute("SELECT heartbeat FROM owners").fetchone()

    def wait_for_a_beat(params):
        first = last_beat()
        return any(time.sleep(0.02) or last_beat() > first for _ in range(1000))

    assert bo.minimize(wait_for_a_beat, SPACE, n_trials=1, storage=path).best_value == 1


def test_processes_share_a_study_without_a_duplicate(path):
    runs = [start(path, "print('call', flush=True); time.sleep(0.03)", "n_trials=50") for _ in range(4)]
    printed = "".join(run.communicate(timeout=120)[0] for run in runs)
    assert (printed.count("call"), printed.count("n_trials")) == (50, 4)
    assert len({t.params["n"] for t in bo.load(path).trials if t.state == "complete"}) == 50


@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_no_worker_outlives_its_study(path, how):
    announce = r"os.write(1, b'%d\n' % os.getpid())"  # One write, or two workers' digits run together.
    hang_from_the_fourth = f"len(bo.load(sys.argv[1]).trials) > 3 and ({announce}, time.sleep(300))"
    run = start(path, hang_from_the_fourth.replace("sys.argv[1]", repr(str(path))), "n_jobs=2")
    workers = [psutil.Process(int(run.stdout.readline())) for _ in range(2)]
    if how == "ctrl-c":
        os.killpg(run.pid, signal.SIGINT)
        assert (run.communicate(timeout=60)[0], run.returncode) == ("interrupted\n", 0)
    else:
        run.kill()
        run.communicate(timeout=60)  # ends once the workers have closed the pipe
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, timeout=3)[1])
    assert {t.state for t in finish(path).trials} == {"complete"}
