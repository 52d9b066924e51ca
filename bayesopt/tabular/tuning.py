"""From a table to a folder that holds a tuned model."""

import time
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from joblib import parallel_config
from sklearn.pipeline import Pipeline

from bayesopt.analysis.best import included, state_of
from bayesopt.messages import InputError, Listener, Note, counted
from bayesopt.output.folder import write
from bayesopt.output.spreadsheet import as_csv
from bayesopt.report.holdout import Holdout
from bayesopt.storage.location import without_password
from bayesopt.study.result import Result
from bayesopt.tabular.finishing import finish
from bayesopt.tabular.folder.files import ESTIMATOR, TRIALS, ModelFolder, Setup
from bayesopt.tabular.folder.study import TableStudy
from bayesopt.tabular.model.families import FAMILIES
from bayesopt.tabular.plan.problem import Problem
from bayesopt.tabular.plan.schedule import Schedule
from bayesopt.tabular.request import DEFAULT_TRIALS, Effort, Notation, Request, shown
from bayesopt.tuning.search_cv import BayesSearchCV
from bayesopt.tuning.spaces.lookup import Families


def tune_table(
    table: Path, out: Path, request: Request, effort: Effort, notation: Notation, listener: Listener
) -> tuple[TableStudy, Result, Holdout]:
    folder = ModelFolder(out)
    stored = folder.setup()
    problem = Problem.of(table, request, notation, effort.timeout, stored)
    storage = effort.storage and without_password(effort.storage)
    setup = replace(problem.setup, storage=storage, study_name=effort.study_name)
    study = TableStudy.in_folder(folder, stored or setup, effort.storage, effort.study_name)
    resumed = study.exists()  # before anything is written, since a wrong URL shows here
    setup = folder.claim(setup)
    for note in setup.notes:
        listener(note)
    trials = included(next(study.results()).trials) if resumed else []
    if trials:
        n_finished = counted(sum(trial.state != "pending" for trial in trials), "trial")
        listener(Note(f"Resuming the search in {folder.path}, which has {n_finished}."))
    schedule = Schedule(problem, effort)
    try:
        found = _search(problem, study, effort, schedule, len(trials))
        listener(Note("Fitting the best settings, and testing them."))
        with parallel_config("threading", n_jobs=effort.jobs):
            holdout, notes = finish(problem, folder, found, schedule)
    except KeyboardInterrupt:
        kept = f"The finished trials are kept in {folder.path}"
        listener(Note(f"Interrupted. {kept}: run the same command again to resume."))
        raise
    result = next(study.results())
    write(folder / TRIALS, _trials_csv(result, shown(setup.metric)[0]))
    study.write_report(result)
    if effort.timeout and (seconds := time.monotonic() - effort.started) > 1.15 * effort.timeout + 1:
        notes.append(Note(f"Reading, one trial and the final fits run even past --timeout: it took {seconds:.0f} s."))
    for note in notes:
        listener(note)
    return study, result, holdout


def _trials_csv(result: Result, metric: str) -> str:
    rows = [["number", "state", metric, *result.space, "duration", "error"]]
    for trial in result.trials:
        settings = (str(trial.params.get(name, "")) for name in result.space)
        cells = trial.number, state_of(trial), trial.value, *settings, trial.duration, trial.error
        rows.append(["" if cell is None else str(cell) for cell in cells])
    return as_csv(rows)


def _search(problem: Problem, study: TableStudy, effort: Effort, schedule: Schedule, n_started: int) -> Result:
    """A trial that was started is finished, even if fewer are now asked for."""
    n_trials = effort.trials or (None if effort.timeout else DEFAULT_TRIALS)
    setup, data, rows = problem.setup, problem.data, problem.split.search
    searcher = BayesSearchCV(
        *_candidates(setup, len(problem.split.train)),
        n_iter=n_trials and max(n_trials, n_started),
        timeout=schedule.for_search(),
        callbacks=[schedule.is_due] if effort.timeout else None,
        scoring=setup.metric,
        cv=problem.folds,
        n_jobs=effort.jobs,
        refit=False,
        verbose=int(effort.progress),
        random_state=problem.split.seed,
        storage=study.location,
        study_name=study.study_name,
    )
    groups = {} if data.groups is None else {"groups": data.groups[rows]}
    try:
        return searcher.fit(*problem.rows(rows), **groups).result_
    except (ValueError, BrokenExecutor) as error:
        raise InputError(f"the search stopped: {error}") from None


def _candidates(setup: Setup, n_rows: int) -> tuple[Any, Families | None]:
    families, drafts = [FAMILIES[name] for name in setup.plan.families], setup.plan.drafts
    first = {family: family.fixed_settings(setup, n_rows) | drafts.get(family.name, {}) for family in families}
    pipelines = [family.pipeline(setup, settings, n_rows) for family, settings in first.items()]
    if len(pipelines) == 1 and not drafts:
        return pipelines[0], None
    if not setup.rules.own_encodings:
        return pipelines[0], Families(ESTIMATOR, [pipeline[ESTIMATOR] for pipeline in pipelines])
    around = (FAMILIES[name].space_around(draft) for name, draft in drafts.items())
    spaces = [{f"{ESTIMATOR}__{name}": dimension for name, dimension in space.items()} or None for space in around]
    return Pipeline([(ESTIMATOR, pipelines[0])]), Families(ESTIMATOR, pipelines, spaces)
