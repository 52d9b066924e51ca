"""The run command."""

import logging
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from bayesopt.analysis.terms import PROGRAM_KEY
from bayesopt.cli.flags import StorageOption, StudyNameOption, check_jobs, check_timeout, find_study
from bayesopt.cli.status import status_of
from bayesopt.integrations.program.command import Command
from bayesopt.integrations.program.objective import Program, ProgramError
from bayesopt.integrations.program.process import watchdog
from bayesopt.integrations.program.space_file import read_space
from bayesopt.messages import InputError, logger, say
from bayesopt.output.address import Address
from bayesopt.output.folder import REPORT, STUDY
from bayesopt.run.optimize import optimize
from bayesopt.run.workers.processes import thread_limits
from bayesopt.study.result import Result, terms_of
from bayesopt.study.starting import BadSource, Mismatch, open_study
from bayesopt.study.stored import stored_header

ADVICE = {"space": "Pass --update-space to go on in the new one", "per_case": "Restore --per-case"}
METRIC = re.compile(r"(?P<name>[^\s=:](.*?[^\s=:])??)(:(?P<way>max|min)(imize)?)?")
DEVICE = re.compile(r"[0-9]+|(GPU|MIG)-\S+")


def run(
    words: Annotated[
        list[str], Argument(metavar="COMMAND", help="The program and its arguments, with {name} for a value.")
    ],
    space: Annotated[Path, Option(metavar="FILE", help="TOML, with a table for each parameter.")],
    metric: Annotated[
        list[str],
        Option(
            metavar="NAME",
            help="What the program prints, as NAME=0.3, NAME: 0.3 or JSON. May end in :max or :min, and be repeated.",
        ),
    ],
    maximize: Annotated[bool, Option("--maximize", help="Higher is better, for a metric that does not say.")] = False,
    trials: Annotated[
        int | None, Option(min=1, metavar="N", help="In all, earlier runs included. 100 if there is no other limit.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="No trial starts after so long a search.")] = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Of all trials together, earlier runs included.")
    ] = None,
    trial_timeout: Annotated[float | None, Option(metavar="SECONDS", help="After which a trial fails.")] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="How many trials run at once; -1 is one a core. By default 1 a GPU, or 1.")
    ] = None,
    gpus: Annotated[str | None, Option(metavar="0,1", help="Each running trial gets one of these devices.")] = None,
    seed: Annotated[int | None, Option(min=0, metavar="N", help="Fixes a search of one trial at a time.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default bayesopt-run, here.")] = None,
    warm_start: Annotated[
        list[str] | None, Option(metavar="STUDY", help="The folder or file of a like study. May be repeated.")
    ] = None,
    update_space: Annotated[bool, Option("--update-space", help="Go on with the study in a changed space.")] = False,
    storage: StorageOption = None,
    study_name: StudyNameOption = None,
    per_case: Annotated[
        bool, Option("--per-case", help="Each number is the score of one case, and the value is their mean.")
    ] = False,
    no_prune: Annotated[bool, Option("--no-prune", help="Run every trial to its end.")] = False,
    warmup_steps: Annotated[int, Option(min=0, metavar="N", help="No trial is pruned at its first N numbers.")] = 0,
    confirm: Annotated[int, Option(min=0, metavar="N", help="Then run the best N settings three more times each.")] = 0,
) -> None:
    """Tune a program in any language, by the numbers that it prints.

    \b
    bayesopt run --space space.toml --metric val_loss -- python train.py --rate={rate}

    The study, a log of each trial and report.html go into one folder. Run it again to resume, or with more --trials to
    go further.
    """
    for seconds, flag in (timeout, "--timeout"), (budget, "--budget"), (trial_timeout, "--trial-timeout"):
        check_timeout(seconds, flag)
    goals = _goals(metric, "maximize" if maximize else "minimize")
    names = list(goals)
    devices, jobs = _devices(gpus, jobs)
    out = out or Path("bayesopt-" + re.sub(r"[^\w-]", "_", study_name or "run"))
    address = Address(storage or out / STUDY, study_name, out / REPORT)
    sources = [find_study(earlier) for earlier in warm_start or ()]
    options: dict[str, Any] = {
        "direction": goals if len(goals) > 1 else goals[names[0]],
        "storage": address.location,
        "study_name": study_name,
        "random_state": seed,
        "update_space": update_space,
        "warm_start": [source.location for source in sources],
        "budget": budget,
        "per_case": per_case,
        "prune": not no_prune,
        "warmup_steps": warmup_steps,
    }
    limits: dict[str, Any] = {"n_trials": trials, "timeout": timeout, "trial_timeout": trial_timeout, "n_jobs": jobs}
    with _as_input_error(), _trials_aloud():
        dimensions = read_space(space)
        command = Command(words, dimensions)
        _check_metric(address, names)
        open_study(dimensions, **options).set_tools({PROGRAM_KEY: _noted(names)})
        out.mkdir(parents=True, exist_ok=True)
        # Shown since two whole bounds, such as 1 and 10, make an Integer.
        say("Searching " + ", ".join(f"{name}: {dimension!r}" for name, dimension in dimensions.items()))
        result, threads = None, {} if jobs == 1 else thread_limits(jobs)
        with watchdog() as env, suppress(ProgramError):  # every trial has failed, as the summary will say
            program = Program(command, names, out / "logs", devices, threads | env, per_case)
            result = optimize(program, dimensions, confirm=confirm, **options, **limits)
    _conclude(address, result or next(address.results()), command)


def _goals(metrics: list[str], default: str) -> dict[str, str]:
    goals = {}
    for metric in metrics:
        if not (match := METRIC.fullmatch(metric)):
            raise InputError(f"--metric must be a name alone, such as val_loss or accuracy:max, got {metric!r}")
        if match["name"] in goals:
            raise InputError(f"--metric {match['name']} is given twice")
        goals[match["name"]] = f"{match['way']}imize" if match["way"] else default
    return goals


def _devices(gpus: str | None, jobs: int | None) -> tuple[list[str], int]:
    """The devices, and how many trials run at once."""
    if jobs is None:
        jobs = 1 if gpus is None else -1
    check_jobs(jobs)
    if gpus is None:
        return [], jobs
    devices = [device.strip() for device in gpus.split(",")]
    if not all(map(DEVICE.fullmatch, devices)):
        raise InputError(f"--gpus must list the devices' numbers or UUIDs, such as 0,1, got {gpus!r}")
    if jobs > len(devices):
        raise InputError(f"--jobs {jobs} needs as many --gpus, got {gpus!r}; to share a device, list it twice")
    return _among_visible(devices), len(devices) if jobs == -1 else jobs


def _among_visible(devices: list[str]) -> list[str]:
    """A scheduler keeps jobs apart by this variable. Its devices go by their names there, or else count from 0."""
    if (variable := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return devices
    visible = list(takewhile(DEVICE.fullmatch, variable.replace(" ", "").split(",")))  # CUDA stops at -1 too
    if set(devices) <= set(visible):
        return devices
    if all(device.isdigit() and int(device) < len(visible) for device in devices):
        return [visible[int(device)] for device in devices]
    raise InputError(f"--gpus {','.join(devices)} reaches outside CUDA_VISIBLE_DEVICES={variable}: choose among those")


def _noted(names: list[str]) -> str | list[str]:
    return names if len(names) > 1 else names[0]


def _check_metric(address: Address, names: list[str]) -> None:
    """A misspelt metric may be mended, as no trial has a value then."""
    header = stored_header(address.location, address.study_name)
    stored = header and header["metadata"]
    if not stored or stored.get(PROGRAM_KEY) == _noted(names):
        return
    if PROGRAM_KEY not in stored:
        raise InputError("that study was not made by bayesopt run: choose another --out or --study-name")
    result = next(address.results())
    before = terms_of(result).objectives
    if len(before) != len(names) or any(trial.value is not None for trial in result.trials):
        flags = " ".join(f"--metric {name}" for name in before)
        raise InputError(f"the study has {flags}: restore it, or choose another --out or --study-name")


def _conclude(address: Address, result: Result, command: Command) -> None:
    print(status_of(result))
    if result.pareto_front and isinstance(result.direction, str):
        best = result.estimated_best.params if result.estimated_best.runs else result.best_params
        print(f"Best command: {shlex.join(command.at(best))}")
    print(f"Report: {address.write_report(result)}", flush=True)
    if result.stop_reason == "interrupted":
        say("Run the same command again to resume.")
        raise Exit(130)
    if not result.pareto_front:
        raise InputError(f"no trial has succeeded; what each printed is in {address.page.with_name('logs')}")


@contextmanager
def _as_input_error() -> Iterator[None]:
    """In the words of the flags."""
    try:
        yield
    except Mismatch as error:
        advice = ADVICE.get(error.argument, "Restore it")
        raise InputError(f"{error.problem}. {advice}, or use another --out or --study-name") from None
    except BadSource as error:
        raise InputError(f"--warm-start: {error.args[0]}") from None
    except ValueError as error:
        raise InputError(str(error)) from None


@contextmanager
def _trials_aloud() -> Iterator[None]:
    handler, level = logging.StreamHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
