"""The commands that show a study, once or as it runs: status and report."""

import json
import math
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import zip_longest
from typing import Annotated

import numpy as np
from typer import Option

from bayesopt.analysis.best import state_of
from bayesopt.analysis.confirmation import confirmed
from bayesopt.analysis.progress import failures
from bayesopt.cli.flags import StorageOption, StudyArgument, StudyNameOption, find_study
from bayesopt.messages import counted, number, one_line
from bayesopt.space.labels import setting
from bayesopt.study.evaluation import plain
from bayesopt.study.result import Result, estimate_to_show, has_ended, is_running, terms_of
from bayesopt.study.saving import notes_of
from bayesopt.trial import Trial

INTERVAL = 2.0  # seconds between two looks, at least
BUSY_SHARE = 0.1  # of the time that may go into reading and showing, since the trials may share this machine
MAX_LISTED = 20
STATES = ("complete", "pruned", "failed", "pending", "excluded", "repeated")
CLEAR = "\x1b[H\x1b[2J"

WatchOption = Annotated[bool, Option("--watch", help="Again whenever the study changes, until it has ended.")]


def report(
    path: StudyArgument = None,
    watch: WatchOption = False,
    storage: StorageOption = None,
    study_name: StudyNameOption = None,
) -> None:
    """Write the HTML report again, even while the search runs.

    A folder gets report.html, and a study file such as study.db gets study.html beside it.
    """
    address = find_study(path, storage, study_name)
    for result in changes(address.results()) if watch else [next(address.results())]:
        print(address.write_report(result, live=watch), flush=True)


def status(
    path: StudyArgument = None,
    watch: WatchOption = False,
    storage: StorageOption = None,
    study_name: StudyNameOption = None,
    as_json: Annotated[bool, Option("--json", help="As one JSON object, on one line.")] = False,
) -> None:
    """Show how a study stands: its best trial, those that run, and why others failed."""
    results = find_study(path, storage, study_name).results()
    clear = CLEAR if sys.stdout.isatty() else ""
    for result in changes(results) if watch else [next(results)]:
        if as_json:
            print(json_of(result), flush=True)
        elif watch:
            print(f"{clear}[{time.strftime('%H:%M:%S')}] {status_of(result)}\n", flush=True)
        else:
            print(status_of(result))


def changes(results: Iterator[Result]) -> Iterator[Result]:
    """The study at once, and then whenever it has changed, until it has ended."""
    shown, start = None, time.monotonic()
    for result in results:
        if result != shown:
            shown = result
            yield result
        if has_ended(result):
            return
        time.sleep(max(INTERVAL, (time.monotonic() - start) * (1 / BUSY_SHARE - 1)))
        start = time.monotonic()


def status_of(result: Result) -> str:
    running = [_running(trial) for trial in result.trials if is_running(trial)]
    causes = [
        f"{len(cause.numbers)} x {one_line(cause.error, 200)} (first in trial {cause.numbers[0]})"
        for cause in failures(result.trials)
    ]
    lines = [terms_of(result).status(result.trials, result.stop_reason), *_best(result)]
    lines += [*_section("Confirmed by fresh runs (mean, and deviation of one run)", [*_confirmed(result)])]
    lines += [*_section("Running", running), *_section("Failures", causes)]
    return "\n".join(lines)


def json_of(result: Result) -> str:
    """Its keys are a promise: see docs/formats.md."""
    front = [{"number": t.number, "params": t.params, "value": t.value} for t in result.pareto_front]
    status = {
        "stop_reason": result.stop_reason,
        "direction": result.direction,
        "objective_names": terms_of(result).objectives,
        "n_trials": len(result.trials),
        "counts": dict.fromkeys(STATES, 0) | Counter(map(state_of, result.trials)),
        "best": front[0] if front and isinstance(result.direction, str) else None,
        "pareto_front": front,
        "running": [
            {"number": t.number, "params": t.params, "steps": len(t.curve)} for t in result.trials if is_running(t)
        ],
        "failures": [{"error": cause.error, "numbers": cause.numbers} for cause in failures(result.trials)],
        "metadata": notes_of(result),
        "confirmed": [
            {"number": row.first.number, "params": row.params, "runs": len(row.runs), "feasible": row.is_feasible}
            | {"mean": row.mean.squeeze().tolist(), "std": row.std.squeeze().tolist() if row.runs[1:] else None}
            for row in confirmed(result.trials, result.direction)
        ],
    }
    return json.dumps(json.loads(json.dumps(plain(status)), parse_constant=str))  # JSON has no NaN, so that is text


def _best(result: Result) -> Iterator[str]:
    if not (front := result.pareto_front):
        yield "Best: none yet"
    elif not isinstance(result.direction, str):
        lines = [f"trial {t.number}: {_values(result, map(number, t.value))} at {_setting(t)}" for t in front]
        yield from _section(f"Pareto front ({', '.join(result.direction)})", lines)
    else:
        best = result.best_trial
        name = one_line(" ".join(["Best", *terms_of(result).objectives]), 100)
        yield f"{name} ({result.direction}): {best.value:.6g} in trial {best.number}, at {_setting(best)}"
        if estimate := estimate_to_show(result):
            yield (
                f"Estimated best, without the luck: {number(estimate.value)} +/- {estimate.std:.2g} "
                f"in trial {estimate.number}, at {one_line(setting(estimate.params), 1000)}"
            )


def _confirmed(result: Result) -> Iterator[str]:
    for row in confirmed(result.trials, result.direction):
        values = (
            number(mean) + ("" if math.isnan(std) else f" ({std:.2g})")
            for mean, std in zip(row.mean, row.std, strict=True)
        )
        runs = counted(len(row.runs), "run") + ("" if row.is_feasible else ", infeasible")
        yield f"trial {row.first.number}: {_values(result, values)} in {runs}, at {_setting(row.runs[-1])}"


def _values(result: Result, values: Iterable[str]) -> str:
    names = (f"{one_line(name, 100)} " for name in terms_of(result).objectives)
    return ", ".join(name + value for name, value in zip_longest(names, values, fillvalue=""))


def _running(trial: Trial) -> str:
    step = "no step yet"
    if trial.curve:
        place = f"{counted(len(trial.curve), 'case')}, mean" if trial.per_case else f"step {number(trial.steps[-1])},"
        values = np.mean(trial.curve, axis=0) if trial.per_case else trial.curve[-1]
        step = f"{place} {', '.join(map(number, np.atleast_1d(values)))}"
    age = f", for {timedelta(seconds=max(round(time.time() - trial.started), 0))}" if trial.started else ""
    return f"trial {trial.number}: {step}{age}, at {_setting(trial)}"


def _setting(trial: Trial) -> str:
    return one_line(setting(trial.params), 1000)


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield f"{title}:"
    yield from (f"  {line}" for line in lines[:MAX_LISTED])
    if len(lines) > MAX_LISTED:
        yield f"  and {len(lines) - MAX_LISTED} more"
