"""What runs in a worker process: it loads the task, and answers each job with steps and then an evaluation."""

import faulthandler
import io
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import psutil

from bayesopt.run.process_tree import ProcessTree, is_alive
from bayesopt.run.workers.executor import Task
from bayesopt.study.attempt import Attempt
from bayesopt.study.evaluation import Evaluation, plain

TICK_SECONDS = 0.1
FREE_SECONDS, SENDING_SHARE = 0.02, 0.01  # of a trial's time that sending may take
CALL_OFF = b""  # from the study, in place of a job


class _Pickler(cloudpickle.Pickler):
    """Lists the script's own functions and classes, which travel by value."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.from_script: dict[str, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type):
            name = value.__name__
            if value.__module__ == "__main__" and vars(sys.modules["__main__"]).get(name) is value:
                self.from_script[name] = value
        return super().reducer_override(value)


def pack(task: Task) -> bytes:
    """With what a `multiprocessing.Pool` in the objective needs to find the script's functions."""
    script = sys.modules["__main__"]
    origin = {name: getattr(script, name) for name in ("__file__", "__spec__") if hasattr(script, name)}
    if spec := origin.get("__spec__"):
        origin["__spec__"] = type(spec)(spec.name, None)
    pickler = _Pickler(file := io.BytesIO())
    pickler.dump((task, pickler.from_script, origin, multiprocessing.get_start_method(allow_none=True)))
    return file.getvalue()


def _unpack(packed: bytes) -> Task:
    task, from_script, origin, start_method = cloudpickle.loads(packed)
    sys.modules["__main__"] = script = ModuleType("__main__")
    vars(script).update(from_script | origin)
    multiprocessing.set_start_method(start_method, force=True)  # loky has made its own the default
    return task


class _Sender:
    """Sends new steps and changed notes at once, so that a crash loses none. In a fast loop they wait for a tick."""

    def __init__(self, attempt: Attempt, pipe: Connection) -> None:
        self._attempt, self._pipe, self._lock = attempt, pipe, threading.Lock()
        self._n_sent, self._notes_sent, self._ended = 0, dict[str, Any](), threading.Event()
        self._next_time = time.monotonic() - FREE_SECONDS / SENDING_SHARE
        attempt.after_step = self.send
        threading.Thread(target=self._tick, daemon=True).start()

    def send(self) -> None:
        if time.monotonic() < self._next_time:
            return
        with self._lock:
            if self._ended.is_set() or self._pipe.closed:
                return
            attempt, began = self._attempt, time.thread_time()
            curve, notes = attempt.curve[self._n_sent :], plain(attempt.notes)
            if (steps := attempt.steps[self._n_sent : self._n_sent + len(curve)]) or notes != self._notes_sent:
                self._pipe.send((steps, curve, None if notes == self._notes_sent else notes))
                self._n_sent, self._notes_sent = self._n_sent + len(steps), notes
            attempt.called_off |= self._pipe.poll()  # nothing else comes while a trial runs
            self._next_time += (time.thread_time() - began) / SENDING_SHARE

    def _tick(self) -> None:
        with suppress(OSError):  # the study has gone
            while not self._ended.wait(TICK_SECONDS):
                self.send()

    def end(self) -> None:
        with self._lock:
            self._ended.set()


def serve(pipe: Connection, worker: int, parent: int, tree: ProcessTree) -> None:
    # Ctrl-C reaches the whole process group, but the study decides. SIG_IGN would pass on to the objective's children.
    signal.signal(signal.SIGINT, lambda *_: None)
    faulthandler.enable()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=pipe.close)
    threading.Thread(target=_die_with, args=(psutil.Process(parent), tree), daemon=True).start()
    try:
        packed = pipe.recv_bytes()
        task = cache(lambda: _unpack(packed))
        while True:
            if (job := pipe.recv_bytes()) != CALL_OFF:
                pipe.send(_answer(pipe, worker, task, job))
    except (EOFError, ConnectionError):
        _die(tree)


def _answer(pipe: Connection, worker: int, load_task: Any, packed_job: bytes) -> Evaluation | BaseException:
    try:
        task = load_task()
        job, attempt = cloudpickle.loads(packed_job)
    except Exception as error:
        return BrokenExecutor(f"a worker process could not load the objective: {error!r}")
    pipe.send(None)  # the trial's clock starts
    attempt.worker = worker
    sender = _Sender(attempt, pipe)
    try:
        return task(job, attempt)
    except KeyboardInterrupt:
        return KeyboardInterrupt()
    except BaseException as exception:
        return attempt.ending(Evaluation.failure(exception))
    finally:
        sender.end()
        for stream in (sys.stdout, sys.stderr):  # the worker ends by a kill, which would lose what is buffered
            stream.flush()


def _die_with(parent: psutil.Process, tree: ProcessTree) -> None:
    """A study that is killed outright cannot stop its workers."""
    while is_alive(parent):
        time.sleep(0.5)
    _die(tree)


def _die(tree: ProcessTree) -> None:
    tree.end(psutil.Process())
    os._exit(1)
