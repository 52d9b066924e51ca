"""After the search: the winner is fitted and tested, and then fitted to all the rows and stored."""

import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import sklearn

from bayesopt.messages import Note
from bayesopt.output.folder import Folder
from bayesopt.report.holdout import USEFUL, Holdout
from bayesopt.study.result import Result
from bayesopt.tabular.assess.evidence import importances
from bayesopt.tabular.assess.holdout import assess
from bayesopt.tabular.folder.files import ESTIMATOR, OUTCOME, Settings, Setup, Winner
from bayesopt.tabular.folder.study import family_and_settings
from bayesopt.tabular.model import store
from bayesopt.tabular.model.families import FAMILIES, Family, Forest, node_bytes
from bayesopt.tabular.plan.leaks import perfection_warnings
from bayesopt.tabular.plan.metrics import Predictions, respond
from bayesopt.tabular.plan.problem import Problem
from bayesopt.tabular.plan.schedule import IMPORTANCE_SHARE, Schedule

MAX_FOREST_BYTES = 200_000_000


def finish(problem: Problem, folder: Folder, found: Result, schedule: Schedule) -> tuple[Holdout, list[Note]]:
    """One model is held at a time."""
    setup, data, split, trial = problem.setup, problem.data, problem.split, found.best_trial.number
    name, tuned = family_and_settings(found, setup)
    test = problem.rows(split.test)
    notes = list[Note]()
    family, plain = FAMILIES[name], FAMILIES[setup.untuned_family]
    if setup.plan.drafts and family.count:
        tuned = _enlarged(problem, family, tuned, schedule.enlargement(found), notes)

    start = time.monotonic()
    model = _fit(problem, family, tuned)
    seconds = time.monotonic() - start
    losses = importances(model, *test, split.clusters, setup.metric, split.seed, IMPORTANCE_SHARE * schedule.timeout)
    predictions, factors = Predictions(model, *test, setup.metric, "predict"), _class_factors(problem, model)
    del model

    members = schedule.untuned_members(reserved=1.3 * seconds)
    cut = plain.with_size({}, max(round(members), 5)) if members < 0.7 * plain.size({}) else {}
    is_untuned = trial == 0 and not setup.plan.drafts.get(name) and family is plain
    untuned = predictions if is_untuned else Predictions(_fit(problem, plain, cut), *test, setup.metric)
    holdout = assess(problem, trial, predictions, untuned, losses)
    if cut:  # to beat a part of it proves nothing
        title = f"{holdout.untuned_name}, cut to {plain.size(cut)} {plain.members}"
        holdout = replace(holdout, untuned_name=title, gain_interval=None)
        notes.append(Note("There was no time to fit the untuned model whole. A longer --timeout would compare them."))
    if holdout.verdict == USEFUL:
        notes += perfection_warnings(data, test[1], predictions.of("predict"), holdout.leading)
    if not losses and holdout.tuned is not None:
        notes.append(Note("There was no time, or there were too few test rows, to measure which columns matter."))

    x, y = (data.x, data.y) if setup.rules.refit else problem.rows(split.train)
    settings, tested = _settings(setup, family, len(y)) | tuned, asdict(holdout)
    digest = store.save(folder, family.pipeline(setup, settings, len(y)).fit(x, y), x, y)
    verdict, reason = tested.pop("verdict"), tested.pop("reason")
    winner = Winner(name, settings, sklearn.__version__, digest, tested, notes, verdict, reason, factors)
    folder.write_json(OUTCOME, asdict(winner))
    return holdout, notes


def _settings(setup: Setup, family: Family, n_rows: int) -> Settings:
    return family.fixed_settings(setup, n_rows) | family.final_settings(setup, n_rows)


def _fit(problem: Problem, family: Family, tuned: Settings) -> Any:
    """To the training rows."""
    x, y = problem.rows(problem.split.train)
    return family.pipeline(problem.setup, _settings(problem.setup, family, len(y)) | tuned, len(y)).fit(x, y)


def _class_factors(problem: Problem, model: Any) -> list[float]:
    """Weighing all classes alike overstates a rare one. These bring each back to its share, on rows not learnt from."""
    if not (model[ESTIMATOR].get_params().get("class_weight") and hasattr(model, "predict_proba")):
        return []
    shares, factors = np.bincount(problem.data.y) / len(problem.data.y), np.ones(len(problem.setup.target.labels))
    chances = respond(model, "predict_proba", problem.data.x[problem.split.test][-20_000:]) + 1e-9
    for _ in range(100):
        weighed = chances * factors[model.classes_]
        factors[model.classes_] *= shares[model.classes_] / (weighed / weighed.sum(axis=1, keepdims=True)).mean(axis=0)
    return factors.tolist()


def _enlarged(problem: Problem, family: Family, draft: Settings, factor: float, notes: list[Note]) -> Settings:
    size = family.size(draft)
    if isinstance(family, Forest):
        tree = _fit(problem, family, family.with_size(draft, 1))[ESTIMATOR].estimators_[0].tree_
        factor = min(factor, MAX_FOREST_BYTES / (size * tree.node_count * node_bytes(problem.setup)))
    settings = family.resized(draft, factor)
    rate = f", at a learning rate of {settings['learning_rate']}" if "learning_rate" in settings else ""
    final = family.size(settings)
    notes.append(Note(f"The best trial had {size} {family.members}. The final model has {final}{rate}."))
    return settings
