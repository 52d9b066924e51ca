"""Writes the tables of reports/cluster: studies in PostgreSQL, beside Optuna's RDBStorage on the same server."""

import json
import multiprocessing
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd

import bayesopt as bo
from experiments.parts import run_parts
from experiments.postgres_server import Server
from experiments.records import REPORTS, Row, collect, read

FOLDER = REPORTS / "cluster"
SPACE = {f"x{i}": bo.Real(0, 1) for i in range(5)}
N_PROCESSES, TRIALS_EACH = 16, 30
N_WORKERS, N_KILLS, N_RESTARTS = 4, 100, 10
Objective = Callable[[dict[str, float]], float]

optuna.logging.set_verbosity(optuna.logging.ERROR)


def bowl(params: dict[str, float]) -> float:
    return sum((x - 0.3) ** 2 for x in params.values())


def ours(objective: Objective, n_trials: int, url: str | None, name: str, processes: int = 1) -> None:
    bo.minimize(objective, SPACE, n_trials=n_trials * processes, storage=url, study_name=name, progress=False)


def peer(objective: Objective, n_trials: int, url: str | None, name: str, processes: int = 1) -> None:
    storage = url and url.replace("postgresql:", "postgresql+psycopg:")
    study = optuna.create_study(storage=storage, study_name=name, load_if_exists=True)
    study.optimize(lambda trial: objective({x: trial.suggest_float(x, 0, 1) for x in SPACE}), n_trials=n_trials)


LIBRARIES = {"bayesopt": ours, "Optuna": peer}


def warmed_up(server: Server) -> str:
    """A database in which each library has made its tables."""
    url = server.new_database()
    for study in LIBRARIES.values():
        study(bowl, 12, url, "warm-up")
    return url


def started(target: Callable[..., Any], *arguments: Any) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def note(log: Path, **row: Any) -> None:
    with log.open("a") as file:
        file.write(json.dumps(row | {"pid": os.getpid()}) + "\n")


def measure_storage(repeat: int) -> Row:
    def milliseconds(study: Any, url: str | None) -> float:
        start = time.perf_counter()
        study(bowl, 100, url, "timed" if url else None)
        return 10 * (time.perf_counter() - start)

    with Server() as server:
        url = warmed_up(server)
        return {name: round(milliseconds(run, url) - milliseconds(run, None), 2) for name, run in LIBRARIES.items()}


def storage(raw: Path) -> pd.DataFrame:
    added = pd.DataFrame(collect(raw, [{"repeat": r} for r in range(5)], measure_storage)).median()
    row = {name: f"{added[name]:.1f}" for name in LIBRARIES} | {"ratio": f"{added.bayesopt / added.Optuna:.2f}"}
    return pd.DataFrame([row], index=pd.Index(["ms added to a trial"], name=""))


def measure_busy(library: str) -> Row:
    """From when every process has begun its first trial until the first has ended its last."""

    def sleeper(log: Path, params: dict[str, float]) -> float:
        start = time.time()
        time.sleep(1)
        note(log, start=start, end=time.time())
        return bowl(params)

    with Server() as server, tempfile.TemporaryDirectory() as folder:
        url, log, study = warmed_up(server), Path(folder, "log"), LIBRARIES[library]
        study(bowl, 1, url, "shared")  # Optuna's processes cannot all create it at once
        arguments = partial(sleeper, log), TRIALS_EACH, url, "shared", N_PROCESSES
        for process in [started(study, *arguments) for _ in range(N_PROCESSES)]:
            process.join()
        trials = pd.DataFrame(read(log))
    first, last = trials.groupby("pid").start.min().max(), trials.groupby("pid").end.max().min()
    inside = (trials.end.clip(first, last) - trials.start.clip(first, last)).sum()
    share = inside / N_PROCESSES / (last - first)
    return {"processes": trials.pid.nunique(), "seconds": round(last - first), "busy": f"{share:.1%}"}


def busy(raw: Path) -> pd.DataFrame:
    return pd.DataFrame(collect(raw, [{"library": name} for name in LIBRARIES], measure_busy)).set_index("library")


def work_until_stopped(url: str, folder: Path) -> None:
    def objective(params: dict[str, float]) -> float:
        note(folder / "evaluated", point=str(params))
        return bowl(params)

    def acknowledge(result: bo.Result, trial: bo.Trial) -> bool:
        note(folder / "acknowledged", number=trial.number, value=trial.value)
        return (folder / "stop").exists()

    bo.minimize(objective, SPACE, n_trials=10**6, storage=url, callbacks=[acknowledge], progress=False)


def disrupt(server: Server, url: str, folder: Path) -> set[int | None]:
    """Gives the processes that were killed. Each blow waits until the newest worker has finished a trial."""
    rng, killed, modes = np.random.default_rng(0), set(), (("fast", "immediate")[n % 2] for n in count())
    workers = [started(work_until_stopped, url, folder) for _ in range(N_WORKERS)]
    for blow in range(N_KILLS):
        while workers[-1].is_alive() and workers[-1].pid not in {row["pid"] for row in read(folder / "acknowledged")}:
            time.sleep(0.01)
        if blow % (N_KILLS // N_RESTARTS) == 5:
            server.stop(next(modes))
            server.start()
        time.sleep(rng.uniform(0, 0.06))
        victim = workers.pop(rng.integers(N_WORKERS))
        victim.kill()
        victim.join()
        killed |= {victim.pid} if victim.exitcode == -9 else set()
        workers.append(started(work_until_stopped, url, folder))
    (folder / "stop").touch()
    for worker in workers:
        worker.join()
    return killed


def measure_kills() -> Row:
    with Server() as server, tempfile.TemporaryDirectory() as name:
        url, folder = warmed_up(server), Path(name)
        killed = disrupt(server, url, folder)
        complete = [trial for trial in bo.load(url).trials if trial.state == "complete"]
        evaluated, acknowledged = read(folder / "evaluated"), read(folder / "acknowledged")
    stored, points = {trial.number: trial.value for trial in complete}, {str(trial.params) for trial in complete}
    finished = [row for row in acknowledged if row["value"] is not None]
    dying = {row["pid"]: row for row in evaluated if row["pid"] in killed}  # their last results died with them
    due = Counter(row["point"] for row in evaluated if row is not dying.get(row["pid"]))
    return {
        "kills": len(killed),
        "server restarts": N_RESTARTS,
        "trials finished": len(stored),
        "acknowledged and lost": sum(stored.get(row["number"]) != row["value"] for row in finished),
        "evaluated and lost": len(due.keys() - points),
        "counted twice": len(stored) - len(points),
        "run twice with no kill": due.total() - len(due),
    }


def kills(raw: Path) -> pd.DataFrame:
    return pd.DataFrame(collect(raw, [{}], measure_kills)).set_index("kills")


if __name__ == "__main__":
    run_parts(__spec__.name, __doc__, FOLDER, [storage, busy, kills])
