"""The commands that list, steer and move studies. Each is thin over `StoredStudy`."""

import sys
import time
from importlib.util import find_spec
from typing import Annotated

from typer import Argument, Option

from bayesopt.cli.flags import StorageOption, StudyArgument, StudyNameOption, address_of, find_study
from bayesopt.messages import InputError, counted, one_line, say
from bayesopt.output.address import as_input_error
from bayesopt.output.spreadsheet import trials_csv
from bayesopt.study.saving import save
from bayesopt.study.stored import StoredStudy, list_studies

LIST_PATIENCE = 2.0  # seconds for each locked file, which is then one row that says so


def list_(where: Annotated[str, Argument(metavar="WHERE", help="A folder, or a database's URL.")]) -> None:
    """List the studies of a folder and its subfolders, or of a database."""
    with as_input_error():
        rows = [[one_line(study.name, 500), *_cells(study)] for study in list_studies(where)]
    if not rows:
        return say("There is no study there.")
    rows.insert(0, ["name", "state", "best", "changed", "trials"])
    widths = [max(len(row[column]) for row in rows if row[column + 1 :]) for column in range(4)]
    for *cells, last in rows:
        print(*map(str.ljust, cells, widths), last, sep="  ")


def _cells(study: StoredStudy) -> list[str]:
    study.patience = LIST_PATIENCE
    try:
        overview = address_of(study).shown_overview(study.overview())
    except (OSError, ValueError) as error:
        return [one_line(f"unreadable: {error}", 500)]
    counts = ", ".join(f"{count} {state}" for state, count in sorted(overview.counts.items()))
    return [
        one_line(overview.state, 20),
        ", ".join(f"{value:.6g}" for value in overview.best) or "-",
        time.strftime("%Y-%m-%d %H:%M", time.localtime(overview.changed)) if overview.changed else "-",
        f"{sum(overview.counts.values())}: {counts}" if counts else "0",
    ]


def stop(
    path: StudyArgument = None,
    trial: Annotated[int | None, Option(metavar="N", help="Prune this trial alone, and let the study go on.")] = None,
    storage: StorageOption = None,
    study_name: StudyNameOption = None,
) -> None:
    """Have the runs of this moment start no more trials. A later run resumes."""
    with find_study(path, storage, study_name).opened() as study:
        reached = study.stop(trial)
    if trial is not None:
        print(f"Trial {trial} is pruned.")
    else:
        print(f"{counted(reached, 'run')} will end after the running trials." if reached else "Nothing is running.")


def exclude(
    path: Annotated[str, Argument(metavar="STUDY", help="A folder, a study file, or a database's URL.")],
    trial: Annotated[int, Argument(metavar="N", help="The trial's number.")],
    reason: Annotated[str | None, Option(metavar="TEXT", help="Why, for those who read the study later.")] = None,
    undo: Annotated[bool, Option("--undo", help="Include it again.")] = False,
    storage: StorageOption = None,
    study_name: StudyNameOption = None,
) -> None:
    """Keep a trial, but out of the best, the model and the count."""
    if reason is None and not undo:
        raise InputError("say why with --reason TEXT, or include the trial again with --undo")
    with find_study(path, storage, study_name).opened() as study:
        if undo:
            study.include(trial)
        else:
            study.exclude(trial, reason or "")
    print(f"Trial {trial} is {'included' if undo else 'excluded'}.")


def delete(
    path: StudyArgument = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    storage: StorageOption = None,
    study_name: StudyNameOption = None,
) -> None:
    """Remove a study for good. A folder keeps its other files."""
    with find_study(path, storage, study_name).opened() as study:
        if not yes:
            n_trials = counted(sum(study.overview().counts.values()), "trial")
            say(f"Delete {study}, with its {n_trials}, for good? [y/N]")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise InputError("nothing is deleted: answer y, or give --yes")
        study.delete()
    print(f"Deleted {study}.")


def export(path: StudyArgument = None, storage: StorageOption = None, study_name: StudyNameOption = None) -> None:
    """Print the trials as UTF-8 CSV."""
    text = trials_csv(next(find_study(path, storage, study_name).results()))
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))


def copy(
    source: Annotated[str, Argument(metavar="SOURCE", help="A folder, a study file, or a database's URL.")],
    target: Annotated[str, Argument(metavar="TARGET", help="A new file, or a database's URL.")],
    study_name: StudyNameOption = None,
    to_name: Annotated[str | None, Option(metavar="NAME", help="The copy's name. By default the same.")] = None,
    from_optuna: Annotated[bool, Option("--from-optuna", help="SOURCE is an Optuna storage URL.")] = False,
) -> None:
    """Copy a study to another file or database, where it resumes. Nothing is overwritten."""
    if not from_optuna:
        with find_study(source, None, study_name).opened() as study:
            copied = study.copy(target, to_name)
    else:
        if not find_spec("optuna"):
            raise InputError("--from-optuna needs bayesopt's extra 'optuna': pip install optuna")
        from bayesopt.integrations.optuna.trials import read_optuna

        with as_input_error():
            name, result, waiting = read_optuna(source, study_name)
            name = name if to_name is None else to_name
            save(result, target, name, waiting)
        copied = StoredStudy(target, name)
    print(f"Copied {counted(sum(copied.overview().counts.values()), 'trial')} to {copied}.")
