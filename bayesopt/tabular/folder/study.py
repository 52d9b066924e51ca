"""The folder's study, in the words of the command line."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

from bayesopt.messages import InputError, as_typed
from bayesopt.output.address import Address
from bayesopt.output.folder import REPORT, STUDY, Folder, damage_in
from bayesopt.space import Categorical
from bayesopt.study.overview import Overview
from bayesopt.study.result import Result
from bayesopt.tabular.folder.files import ESTIMATOR, OUTCOME, ModelFolder, Settings, Setup
from bayesopt.tabular.request import shown
from bayesopt.tuning.record import SearchRecord


@dataclass(frozen=True)
class TableStudy(Address):
    setup: Setup  # of the page's folder

    @classmethod
    def in_folder(cls, folder: Folder, setup: Setup, storage: str | None, study_name: str | None) -> Self:
        if setup.storage and not storage:  # a password is never stored, so the URL is asked for again
            raise InputError(f"{folder.path} keeps its trials elsewhere: give {as_typed('--storage', setup.storage)}")
        if storage and not setup.storage:
            raise InputError(f"{folder.path} keeps its trials in its own {STUDY}: leave out --storage")
        if study_name not in (None, setup.study_name):
            raise InputError(f"{folder.path} holds a search with another --study-name: leave that out")
        return cls(storage or folder / STUDY, setup.study_name, folder / REPORT, setup)

    @property
    def title(self) -> str:
        return f"Predicting {self.setup.target.name} in {self.setup.table}"

    def shown(self, result: Result) -> Result:
        return _in_plain_words(result, self.setup)

    def shown_overview(self, overview: Overview) -> Overview:
        factor = shown(self.setup.metric)[1]
        return replace(
            overview,
            state="timeout" if overview.state == "callback" else overview.state,
            direction="maximize" if factor > 0 else "minimize",
            best=[factor * value for value in overview.best],
        )

    def about(self) -> dict[str, Any]:
        from bayesopt.report.holdout import Holdout

        folder = ModelFolder(self.page.parent)
        winner = folder.winner()
        with damage_in(folder / OUTCOME):
            holdout = winner and Holdout(**winner.holdout, verdict=winner.verdict, reason=winner.reason)
        said = [*self.setup.notes, *(winner.notes if winner else [])]
        notes, warnings = ([note.text for note in said if note.warning == kind] for kind in (False, True))
        return {"metric": shown(self.setup.metric)[0], "holdout": holdout, "notes": notes, "warnings": warnings}


def family_and_settings(result: Result, setup: Setup) -> tuple[str, Settings]:
    """Of the best trial."""
    record = _record(result)
    settings = {record.parameter(name).rpartition("__")[2]: value for name, value in result.best_params.items()}
    at = int(result.space[ESTIMATOR].code_of(settings.pop(ESTIMATOR))) if ESTIMATOR in settings else 0
    return setup.plan.families[at], settings


def _record(result: Result) -> SearchRecord:
    if (record := SearchRecord.of(result.tools)) is None:
        raise InputError("the folder's study is not one that tune wrote")
    return record


def _in_plain_words(result: Result, setup: Setup) -> Result:
    """Families by their names, parameters without the pipeline's prefix, and errors as positive numbers."""
    record, factor = _record(result), shown(setup.metric)[1]

    def title(name: str) -> str:
        parameter, branch = record.parameter(name).rpartition("__")[2], record.branch(name)
        return parameter if branch is None else f"{parameter} ({setup.plan.families[branch]})"

    def plain(name: str, value: Any) -> Any:
        return setup.plan.families[int(result.space[name].code_of(value))] if name == ESTIMATOR else value

    space = {}
    for name, dimension in result.space.items():
        space[title(name)] = twin = Categorical(setup.plan.families) if name == ESTIMATOR else copy.copy(dimension)
        twin.when = {title(p): [plain(p, value) for value in values] for p, values in dimension.when.items()}
    trials = tuple(
        replace(
            trial,
            params={title(name): plain(name, value) for name, value in trial.params.items()},
            value=trial.value and factor * trial.value,
        )
        for trial in result.trials
    )
    renamed = replace(record, parameters={title(name): parameter for name, parameter in record.parameters.items()})
    if setup.plan.drafts and record.verdict:  # the search's baseline is the first draft, and not the untuned model
        summary = "The search compared small drafts on one split, so only the test rows can tell what tuning gains."
        renamed = replace(renamed, verdict=record.verdict | {"summary": summary})
    return replace(
        result,
        trials=trials,
        space=space,
        direction="maximize" if factor > 0 else "minimize",
        stop_reason="timeout" if result.stop_reason == "callback" else result.stop_reason,  # ours watches the clock
        tools=result.tools | renamed.as_tools(),
        metadata=result.metadata | renamed.as_tools(),  # or the old record would pass for a note of the user's
    )
