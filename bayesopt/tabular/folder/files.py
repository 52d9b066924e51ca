"""What a folder knows of its search, and the formats that it has had. docs/formats.md describes them."""

import os
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from bayesopt.messages import InputError, Note, as_typed, quoted
from bayesopt.output.folder import REPORT, STUDY, Folder
from bayesopt.tabular.read.columns import Column
from bayesopt.tabular.read.target import Target
from bayesopt.tabular.read.words import category_key, name_key
from bayesopt.tabular.request import LATEST, Precedent, Request, Rules

FORMAT_VERSION = 3
SETUP, TRAINING, MODEL, OUTCOME, TRIALS = "bayesopt.json", "training.npz", "model.skops", "outcome.json", "trials.csv"
RULES = {
    1: Rules(exports=False, copies=False, loose=False, own_encodings=False, tree_rows=1, refit=False),
    2: Rules(exports=False, copies=False),
    3: LATEST,
}
ESTIMATOR = "model"  # the last part of each pipeline, and the parameter that chooses among families
Settings = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """What is searched, given the table's size and the first run's timeout."""

    families: list[str]
    one_hot_limit: int
    search_rows: int
    drafts: dict[str, Settings] = field(default_factory=dict)  # on a large table, each family's first settings


@dataclass(frozen=True)
class Setup:
    """It is written once."""

    table: str
    fingerprint: str
    request: Request
    target: Target
    columns: list[Column]
    precedent: Precedent
    plan: Plan
    rules: Rules
    notes: list[Note] = field(default_factory=list)
    storage: str | None = None  # without its password. None is the folder's own study file
    study_name: str | None = None

    @property
    def metric(self) -> str:
        return str(self.request.metric)

    @property
    def untuned_family(self) -> str:
        """Whose default settings the winner is tested against."""
        if self.request.model != "auto":
            return str(self.request.model)
        return "boosting" if self.plan.drafts else self.plan.families[0]

    def difference(self, other: "Setup") -> str | None:
        if name_key(self.target.name) != name_key(other.target.name):
            return f"for the target {quoted(self.target.name)}"
        if self.target.task != other.target.task:
            return f"with --task {self.target.task}"
        mine, theirs = asdict(self.request), asdict(other.request)
        if theirs["split"] == "random" and (mine["group"] or mine["time"] or mine["split"] == "order"):
            return "without --split random"
        for name in "group", "time", "drop", "categorical":
            columns = _as_list(mine[name])
            if sorted(map(name_key, columns)) != sorted(map(name_key, _as_list(theirs[name]))):
                flags = " ".join(as_typed(f"--{name}", column) for column in columns)
                return f"with {flags}" if flags else f"without --{name}"
        if theirs["positive"] and category_key(theirs["positive"]) in map(category_key, self.target.labels[:1]):
            return f"with {as_typed('--positive', self.target.labels[-1])}"
        if self.fingerprint != other.fingerprint:
            return f"on a different table ({quoted(self.table)}, as it was then)"
        changed = (name for name in ("model", "metric", "seed") if mine[name] != theirs[name])
        return next((f"with --{name} {mine[name]}" for name in changed), None)


def _as_list(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


@dataclass(frozen=True)
class Winner:
    """The best model so far. It is written after the model itself, whose digest it holds."""

    family: str
    settings: Settings
    scikit_learn: str
    sha256: str
    holdout: dict[str, Any]
    notes: list[Note] = field(default_factory=list)  # on the final fits and the test
    verdict: str | None = None
    reason: str = ""
    class_factors: list[float] = field(default_factory=list)  # that undo the weights of classes in its probabilities


class ModelFolder(Folder):
    def setup(self) -> Setup | None:
        return self.read_json(SETUP, self._as_setup)

    def winner(self) -> Winner | None:
        return self.read_json(OUTCOME, lambda stored: _pick(Winner, stored))

    def claim(self, setup: Setup) -> Setup:
        """Starts the folder, or checks that it holds this very search. Gives the setup as it is stored."""
        if earlier := self.setup():
            if difference := earlier.difference(setup):
                raise InputError(f"{self.path} holds a search {difference}: choose another folder with --out")
            return earlier
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file: choose a folder with --out")
        for name in STUDY, TRAINING, MODEL, OUTCOME, TRIALS, REPORT:
            if os.path.lexists(self / name):
                raise InputError(f"{self / name} would be overwritten: choose another folder with --out")
        self.path.mkdir(parents=True, exist_ok=True)
        stored = asdict(setup)
        del stored["rules"]  # the format tells them
        self.write_json(SETUP, {"format": FORMAT_VERSION} | stored.pop("request") | stored.pop("plan") | stored)
        return setup

    def _as_setup(self, stored: dict[str, Any]) -> Setup:
        """An earlier format is translated here, and nothing else knows of it."""
        if (version := stored["format"]) > FORMAT_VERSION:
            raise InputError(f"{self.path} has format {version}, from a newer bayesopt: upgrade this one")
        if version == 1:
            notes = [asdict(Note(t.removeprefix("Warning: "), t.startswith("Warning: "))) for t in stored["notes"]]
            stored |= {"notes": notes, "precedent": {}, "one_hot_limit": 40, "search_rows": 10_000}
        parts = {
            "request": _pick(Request, stored | {"target": stored["target"]["name"]}),
            "target": Target(**stored["target"]),
            "columns": [Column(**column) for column in stored["columns"]],
            "precedent": _pick(Precedent, stored["precedent"]),
            "plan": _pick(Plan, stored),
            "rules": RULES[version],
        }
        return _pick(Setup, stored | parts)


def _pick(record: Any, stored: dict[str, Any]) -> Any:
    stored = stored | {"notes": [Note(**note) for note in stored.get("notes", [])]}
    return record(**{each.name: stored[each.name] for each in fields(record) if each.name in stored})
