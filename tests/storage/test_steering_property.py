"""Steering at random, while workers run, are killed and resume."""

import json
import multiprocessing
import random
import time
from collections import Counter
from contextlib import suppress

import pytest

import bayesopt as bo
from bayesopt.analysis.best import state_of

LINE, FORK = {"x": bo.Real(0, 1)}, multiprocessing.get_context("fork")


def curve(params):
    return [params["x"] + 1 / epoch for epoch in range(1, 6)]


def train(params):
    for value in curve(params):
        time.sleep(0.02)
        yield value


def work(where, log, n_trials=10**6):
    def announce(result, trial):
        with log.open("a") as file:
            file.write(json.dumps([trial.number, trial.state, trial.value]) + "\n")

    return bo.minimize(train, LINE, n_trials=n_trials, callbacks=announce, **where)


@pytest.mark.parametrize("seed", [0])
def test_nothing_is_lost(place, where, tmp_path, quick_heartbeat, seed):
    rng, log, study = random.Random(seed), tmp_path / "log", bo.StoredStudy(**where)
    work(where, log, n_trials=2)
    workers, excluded, stopped, enqueued, copies = [], {}, set(), [], []
    try:
        for step in range(50):
            workers = [worker for worker in workers if worker.is_alive()]
            while len(workers) < 2:
                workers.append(FORK.Process(target=work, args=(where, log)))
                workers[-1].start()
            time.sleep(rng.uniform(0, 0.1))
            trials = study.result().trials
            number = rng.choice([rng.randrange(len(trials)), len(trials) - 1])
            match rng.choice(["kill", "stop", "stop trial", "stop trial", "exclude", "include", "enqueue", "copy"]):
                case "kill":
                    rng.choice(workers).kill()
                case "stop":
                    study.stop()
                case "stop trial":
                    with suppress(ValueError):  # it has ended
                        study.stop(len(trials) - 1)
                        stopped.add(len(trials) - 1)
                case "exclude":
                    excluded[number] = f"at step {step}"
                    study.exclude(number, excluded[number])
                case "include":
                    study.include(number := rng.choice([*excluded, number]))
                    excluded.pop(number, None)
                case "enqueue":
                    enqueued.append({"x": rng.random()})
                    study.enqueue(enqueued[-1])
                case "copy":
                    copies.append((trials, study.copy(**place(f"copy{step}"))))
    finally:
        for worker in workers:
            worker.kill()
            worker.join()

    n_trials = len(study.result().trials) + len(study.waiting())
    final = work(where, log, n_trials)
    assert (
        final == study.result() and sum(t.excluded is None and t.state != "pending" for t in final.trials) == n_trials
    )
    for number, state, value in map(json.loads, log.read_text().splitlines()):
        assert (final.trials[number].state, final.trials[number].value) == (state, value)
    assert {t.number: t.excluded for t in final.trials if t.excluded} == excluded
    assert all(final.trials[number].state == "pruned" for number in stopped)
    assert all([t.params for t in final.trials].count(params) >= 1 for params in enqueued)
    assert all(list(t.curve) == curve(t.params)[: len(t.curve)] for t in final.trials)
    overview = study.overview()
    assert (overview.counts, overview.best) == (Counter(map(state_of, final.trials)), [final.best_value])
    for before, copy in copies:
        complete = [(t.number, t.params, t.value) for t in copy.result().trials if t.state == "complete"]
        assert {t.number for t in before if t.state == "complete"} <= {number for number, *_ in complete}
        assert all((final.trials[n].params, final.trials[n].value) == (params, value) for n, params, value in complete)
