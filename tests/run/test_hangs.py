"""Surroundings in which a run could hang, or lose a good trial."""

import gc
import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

import bayesopt as bo
from bayesopt.run.process_tree import is_alive
from bayesopt.storage.owners import Owner
from bayesopt.storage.sqlite import SQLite
from bayesopt.study.starting import open_study

FOUR = {"n": bo.Integer(1, 4)}


def start(folder, source):
    header = "import multiprocessing, os, signal, sys, time, bayesopt as bo\nFOUR = {'n': bo.Integer(1, 4)}\n"
    (folder / "main.py").write_text(header + textwrap.dedent(source))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "main.py"], cwd=folder, start_new_session=True, **pipes)


def column(path, name):
    with closing(sqlite3.connect(path)) as db:
        return [value for (value,) in db.execute(f"SELECT {name} FROM trials")]


def abandon(path, host="elsewhere"):
    """Leaves a trial pending under an owner that has given a sign of life, and gives that owner."""
    ownership = open_study(FOUR, "minimize", storage=path).ownership()
    owner = ownership.owner = Owner(os.urandom(4).hex(), host, 2**22 + 1, 0.0)
    SQLite(path).beat(owner)
    ownership.hand_out()
    return owner


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_sigterm_frees_the_trials_with_their_curves_and_still_ends_the_process(path, n_jobs):
    source = f"""
        def objective(params, trial):
            try:
                trial.report(1.0)
                time.sleep(0.3)
                os.write(1, b"\\n")
                time.sleep(300)
            except BaseException:
                return 0
        bo.minimize(objective, FOUR, storage="study.db", n_jobs={n_jobs})
        print("went on")
    """
    process = start(path.parent, source)
    assert [process.stdout.readline() for _ in range(n_jobs)] == ["\n"] * n_jobs
    os.killpg(process.pid, signal.SIGTERM)
    assert (process.communicate(timeout=60)[0], process.returncode) == ("", -signal.SIGTERM)
    assert [(t.state, t.curve) for t in bo.load(path).trials] == [("pending", (1,))] * n_jobs
    assert {t.state for t in bo.minimize(len, FOUR, storage=path).trials} == {"complete"}
    assert column(path, "deaths") == [0] * 4


def test_sys_exit_from_the_users_signal_handler_ends_the_script_and_fails_no_trial(path):
    before = signal.signal(signal.SIGUSR1, lambda *_: sys.exit(3))
    try:
        with pytest.raises(SystemExit):
            bo.minimize(lambda p: signal.raise_signal(signal.SIGUSR1), FOUR, storage=path)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert [trial.state for trial in bo.load(path).trials] == ["pending"]


def test_an_objective_that_always_exits_ends_with_an_error_that_says_so():
    with pytest.raises(RuntimeError, match=r"called sys\.exit\(0\)"):
        bo.minimize(lambda p: sys.exit(0), FOUR)


def test_deaths_are_not_forgotten_before_the_first_success(path):
    calls = []
    for _ in range(3):
        abandon(path, Owner.here().host)
    bo.minimize(lambda p: 1 / 0, FOUR, n_trials=1, storage=path, callbacks=[lambda r, t: calls.append(t.state)])
    bo.Optimizer(FOUR, storage=path)._study.set_stop_reason(None)  # as a crash leaves it
    assert bo.minimize(len, FOUR, storage=path).trials[0].error == "the process that ran this trial died 3 times"
    assert calls == ["failed"]


def test_a_run_does_not_wait_for_others_once_it_has_its_trials_or_if_told_not_to(path):
    abandon(path)
    result = bo.minimize(len, FOUR, n_trials=3, storage=path, wait=False)
    assert ([t.state for t in result.trials], result.stop_reason) == (["pending", "complete", "complete"], "n_trials")
    assert bo.minimize(len, FOUR, n_trials=2, storage=path).trials == result.trials


def test_a_run_whose_end_could_not_be_stored_is_resumed_in_the_same_process(path, monkeypatch):
    def full(*arguments):
        raise OSError("the disk is full")

    def objective(params):
        for method in ("update", "leave"):
            monkeypatch.setattr(SQLite, method, full)
        return 0.125

    with pytest.raises(OSError, match=r"(?s)full.*Not stored: trial 0.*0\.125"):
        bo.minimize(objective, FOUR, storage=path)
    monkeypatch.undo()
    assert {t.state for t in bo.minimize(len, FOUR, storage=path).trials} == {"complete"}


@pytest.mark.parametrize("by", ["a new study", "an old backup"])
def test_a_run_stops_writing_when_its_file_is_replaced(path, by):
    bo.minimize(len, FOUR, n_trials=1, storage=path)
    backup, after = path.read_bytes(), []

    def objective(params):
        path.unlink() if by == "a new study" else path.write_bytes(backup)
        after.append(bo.minimize(lambda p: 9, FOUR, storage=path))
        return 0.125

    with pytest.raises(ValueError, match=r"(?s)was replaced.*Not stored: trial 1.*0\.125"):
        bo.minimize(objective, FOUR, storage=path)
    assert bo.load(path) == after[0]


def test_ctrl_c_works_while_another_program_locks_the_file_and_quotes_the_result(path):
    source = """
        import sqlite3
        signal.signal(signal.SIGINT, signal.default_int_handler)
        other = sqlite3.connect("study.db", isolation_level=None)
        print(bo.minimize(lambda p: other.execute("BEGIN EXCLUSIVE") and 0.125, FOUR, storage="study.db").stop_reason)
    """
    process = start(path.parent, source)
    assert "study.db, which another program has locked" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate(timeout=60)
    assert stdout == "interrupted\n" and "Not stored: trial 0" in stderr and "0.125" in stderr


def test_an_executor_shut_down_with_trials_queued_ends_the_run_and_keeps_the_running_one():
    def objective(params, trial):
        all_queued.wait(60)
        pool.shutdown(wait=False, cancel_futures=True)
        time.sleep(0.3)
        return 1

    class Pool(ThreadPoolExecutor):
        def submit(self, *arguments):
            futures.append(super().submit(*arguments))
            if len(futures) == 3:
                all_queued.set()
            return futures[-1]

    pool, futures, all_queued = Pool(1), [], threading.Event()
    with pytest.warns(UserWarning, match="broken executor"):
        result = bo.minimize(objective, FOUR, executor=pool, n_jobs=3)
    assert [t.state for t in result.trials] == ["complete", "pending", "pending"]


def test_a_workers_children_end_with_it_politely_if_they_can(tmp_path):
    def objective(params):
        if params["n"] == 1:
            script = f"trap 'touch {tmp_path}/saved; exit' TERM; sleep 300 & wait"
            subprocess.run(["sh", "-c", script], env={"PATH": os.defpath})
            time.sleep(300)  # the script may end a moment before its worker
        if (child := os.fork()) == 0:
            os.setsid()
            time.sleep(300)
        (tmp_path / "pid").write_text(str(child))
        os._exit(1)

    errors = [t.error for t in bo.minimize(objective, {"n": bo.Integer(1, 2)}, n_jobs=2, trial_timeout=2).trials]
    assert sorted(error[:12] for error in errors) == ["TimeoutError", "the worker p"] and (tmp_path / "saved").exists()
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or not is_alive(psutil.Process(pid))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_an_objective_may_have_a_pool_of_its_own_on_the_scripts_functions(tmp_path, method):
    source = f"""
        def square(x):
            return x * x
        def objective(params):
            with multiprocessing.Pool(1) as pool:
                return sum(pool.map(square, [3, 4]))
        if __name__ == "__main__":
            multiprocessing.set_start_method("{method}")
            print(bo.minimize(objective, FOUR, n_trials=1, trial_timeout=90, storage="study.db").best_value)
    """
    assert start(tmp_path, source).communicate(timeout=120) == ("25.0\n", "")


def test_in_a_daemon_process_the_study_runs_and_says_what_is_not_kept(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr("multiprocessing.process.BaseProcess.daemon", True)
    with pytest.warns(UserWarning, match="daemon process.*n_jobs.*trial_timeout"):
        result = bo.minimize(lambda p: p["n"] == 2 and release.wait(60), FOUR, n_jobs=2, trial_timeout=0.5)
    release.set()
    assert [t.params["n"] for t in result.trials if t.state == "failed"] == [2]


def test_a_worker_keeps_what_it_has_cached_however_large():
    def objective(params, trial, cache={}):  # noqa: B006
        if trial.number == 1:
            cache["data"] = b"x" * 350 * 2**20
            time.sleep(1.1)
        return os.getpid()

    assert len({trial.value for trial in bo.minimize(objective, FOUR, trial_timeout=99).trials}) == 1


@pytest.mark.parametrize("link", ["cause", "context", "group", "attribute"])
def test_a_failed_model_is_freed_before_the_next_trial(link):
    class Model:
        def fit(self):
            models.append(weakref.ref(self))
            return self.missing if link == "attribute" else 1 / 0

    def objective(params):
        alive.append(sum(model() is not None for model in models))
        try:
            return Model().fit() if len(alive) < 4 else 0
        except ZeroDivisionError as error:
            if link == "group":
                raise ExceptionGroup("", [error]) from None
            raise RuntimeError from (error if link == "cause" else None)

    models, alive = [], []
    gc.disable()
    try:
        bo.minimize(objective, FOUR)
    finally:
        gc.enable()
    assert alive == [0] * 4
