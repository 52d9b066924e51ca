"""Starts the study of a search, or resumes the stored one if it is the same search."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bayesopt.space.dimension import NO_DEFAULT
from bayesopt.space.labels import label
from bayesopt.storage.location import locate
from bayesopt.study.starting import open_study
from bayesopt.study.stored import load, stored_header
from bayesopt.study.study import Study
from bayesopt.trial import Trial
from bayesopt.tuning.evaluate.candidate import CrossValidation
from bayesopt.tuning.evaluate.folds import count_columns
from bayesopt.tuning.record import SearchRecord
from bayesopt.tuning.resume.fingerprint import Fingerprint, is_from_1_0
from bayesopt.tuning.resume.rescoring import scores_as_before
from bayesopt.tuning.spaces.branches import Branch, Branches, conditioned
from bayesopt.tuning.spaces.lookup import is_built_in
from bayesopt.tuning.spaces.settings import configured, own_settings

if TYPE_CHECKING:
    from bayesopt.tuning.search_cv import BayesSearchCV

OTHER_SCORES = "other scores for the same settings: a scorer, a function in the estimator or the data's types changed"


def open_search(options: "BayesSearchCV", task: CrossValidation, branches: Branches) -> Study:
    choices = [getattr(dimension, "choices", ()) for dimension in branches.dimensions.values()]
    fingerprint = None if options.storage is None else Fingerprint(task.estimator, task.folds, task.scoring, choices)
    dimensions, update = branches.dimensions, options.update_space
    # Before the study is opened: a refusal must not change it, and a built-in space would be blamed for other data.
    if fingerprint and (header := stored_header(options.storage, options.study_name)):
        before = _checked(options, header["metadata"], fingerprint)
        digests = before.fingerprint or {}
        branches.parameters |= before.parameters  # earlier trials keep those that the space has dropped
        doubtful = fingerprint.may_hide_a_change(digests)
        edited = fingerprint.is_edited(digests) and not update  # a changed space may bring code of its own
        trials = _repeatable(options, header, branches) if doubtful or update else []
        if doubtful and not scores_as_before(task, branches, trials, before.probe, edited):
            raise _refusal(options, [OTHER_SCORES])
        # The built-in spaces have changed since 1.0.0, which is not for the user to answer for.
        update |= is_built_in(options.param_distributions) and is_from_1_0(digests)
        if update:
            dimensions = _with_past(task, branches, new=dimensions.keys() - header["space"].keys())
    study = open_study(
        dimensions,
        "maximize",
        per_case=True,
        storage=options.storage,
        study_name=options.study_name,
        random_state=options.random_state,
        update_space=update,
        warm_start=_sources(options.warm_start),
    )
    entries: dict[str, Any] = {"fingerprint": fingerprint and fingerprint.digests, "parameters": branches.parameters}
    study.set_tools(SearchRecord(n_splits=len(task.folds), **entries).as_tools(), only_if_blank=True)
    if fingerprint:
        _checked(options, study.tools, fingerprint)  # another process may have started it meanwhile
        update_record(study, **entries)
    return study


def search_record(study: Study) -> SearchRecord:
    return SearchRecord.of(study.tools) or SearchRecord()


def update_record(study: Study, **entries: Any) -> None:
    """Changes these fields of the study's record."""
    record = replace(search_record(study), **entries)
    if record != search_record(study):
        study.set_tools(study.tools | record.as_tools())


def _sources(warm_start: Any) -> list[Any]:
    """scikit-learn's tools set any parameter of this name to False, to mean none."""
    if warm_start is None or warm_start is False:
        return []
    given = warm_start if isinstance(warm_start, list | tuple) else [warm_start]
    for source in given:
        if source is True:
            raise TypeError("warm_start takes earlier searches, got True. To continue this one, give it a storage")
        if hasattr(source, "fit") and not hasattr(source, "result_"):
            raise ValueError(f"warm_start takes a fitted BayesSearchCV, got a {type(source).__name__} without result_")
    return [getattr(source, "result_", source) for source in given if source is not None]


def _with_past(task: CrossValidation, branches: Branches, new: set[str]) -> Branch:
    """The space, in which a new parameter's default is what the stored trials ran with: the estimator's own value."""
    dimensions = dict(branches.dimensions)
    for title in new & branches.parameters.keys():
        name, dimension = branches.parameters[title], dimensions[title]
        model = configured(task.estimator, branches.fixed_for(title))
        own = own_settings(model, {name: conditioned(dimension, {})}, count_columns(task.folds.X))
        if not own and not dimension.when:
            raise ValueError(
                f"update_space cannot take this space: {name!r} is new, so it must hold the value that the stored "
                f"candidates ran with, {label(model.get_params().get(name))}"
            )
        dimensions[title] = dimension.with_default(own.get(name, NO_DEFAULT))
    return dimensions


def _repeatable(options: "BayesSearchCV", header: dict[str, Any], branches: Branches) -> list[Trial]:
    """The complete trials that can be fitted again. A study keeps only the label of a choice that is an object."""
    spaces = [*header.get("earlier_spaces", ()), header["space"]]
    choices = ((title, choice) for space in spaces for title in space for choice in space[title].get("choices", ()))
    labels = {(title, choice["label"]) for title, choice in choices if not choice["plain"]}
    result, trials = load(options.storage, study_name=options.study_name), []
    for trial in (trial for trial in result.trials if trial.state == "complete"):
        params = dict(trial.params)
        for title, value in trial.params.items():
            if isinstance(value, str) and (title, value) in labels:
                if title in branches.dimensions and (code := branches.dimensions[title].find(value)) is not None:
                    params[title] = branches.dimensions[title].value_of(code)
                elif options.update_space and trial.number == result.best_trial.number:
                    raise ValueError(f"the best stored candidate has {title}={value}: keep that among the choices")
                else:
                    break
        else:
            trials.append(replace(trial, params=params))
    return trials


def _checked(options: "BayesSearchCV", tools: dict[str, Any], fingerprint: Fingerprint) -> SearchRecord:
    record = SearchRecord.of(tools)
    if not record or not record.fingerprint:
        place = locate(options.storage, options.study_name)
        raise ValueError(f"{place} holds a study that BayesSearchCV did not write: give it another storage")
    if changes := fingerprint.changes(record.fingerprint):
        raise _refusal(options, changes)
    return record


def _refusal(options: "BayesSearchCV", changes: list[str]) -> ValueError:
    place = locate(options.storage, options.study_name)
    return ValueError(f"{place} holds a search with {' and '.join(changes)}. Restore that, or use another storage")
