"""What a search will be, settled, checked and put into words before anything is written."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from bayesopt.messages import InputError, Note, as_typed, counted, listed, quoted
from bayesopt.tabular.folder.files import Plan, Setup
from bayesopt.tabular.model import encoding
from bayesopt.tabular.model.families import FAMILIES, families_for
from bayesopt.tabular.plan.dependence import dependence, originals
from bayesopt.tabular.plan.drafts import Pace, sized
from bayesopt.tabular.plan.leaks import leak_warnings
from bayesopt.tabular.plan.metrics import scorer_name, usable_folds
from bayesopt.tabular.plan.split import N_FOLDS, Fold, Split
from bayesopt.tabular.read.columns import Reader
from bayesopt.tabular.read.dataset import Dataset, read_dataset
from bayesopt.tabular.read.sheets import WORKBOOKS, suffix_of
from bayesopt.tabular.read.table import read_table
from bayesopt.tabular.read.words import name_key, tidy
from bayesopt.tabular.request import LATEST, Notation, Precedent, Request, shown

ABOUT_ONE_CLASS = ("f1", "precision", "recall", "jaccard", "average_precision")


@dataclass(frozen=True)
class Problem:
    setup: Setup
    data: Dataset
    split: Split
    folds: list[Fold]
    pace: Pace
    doubts: list[str]  # why a good score would not be believed

    @classmethod
    def of(cls, path: Path, request: Request, notation: Notation, timeout: float | None, stored: Setup | None) -> Self:
        """A search that is `stored` keeps its split and its sizes, whatever the rows show and the timeout is now."""
        if not tidy(request.target):
            raise InputError("--target needs the name of a column")
        if stored and name_key(stored.target.name) == name_key(request.target):
            sheet = stored.precedent.sheet if suffix_of(path) in WORKBOOKS else None  # it may have been saved as text
            notation = _as_before(notation, replace(stored.precedent, encoding=None, sheet=sheet))
            request = _as_before(request, stored.request)
        rules = stored.rules if stored else LATEST
        reader = Reader(read_table(path, [request.target], notation, rules), notation, Precedent(), rules)
        data, doubts = read_dataset(reader, request), list[str]()
        if found := dependence(reader, data):
            careful, sign = found
            cause = "this folder began without that. Tune into another, with --out"
            try:
                if not stored:
                    apart = read_dataset(reader, careful)
                    option, column = ("--group", careful.group) if careful.group else ("--time", careful.time)
                    how = f"as {as_typed(option, column)}" if column else "in the file's order, as --time"
                    advice = "If the rows are independent, say --split random."
                    apart.notes.insert(0, Note(f"Splitting {how} would, since {sign}. {advice}"))
                    return cls._of(path.name, reader, apart, timeout, stored, doubts)
            except InputError as error:
                cause = str(error)
            doubts.append(f"The score may be far too good: {sign}. Related rows were not kept apart, since {cause}.")
        return cls._of(path.name, reader, data, timeout, stored, doubts)

    @classmethod
    def _of(
        cls, table: str, reader: Reader, data: Dataset, timeout: float | None, stored: Setup | None, doubts: list[str]
    ) -> Self:
        request, rules, firsts = data.request, reader.rules, originals(data.x, data.y)
        model = request.model or "forest"
        metric = scorer_name(request.metric, data)
        seed = request.seed or 0
        labelled, copies = bool(data.target.labels), firsts if rules.copies else None
        split = Split.of(data.y, labelled, seed, data.groups, data.times, copies)
        n_train, request = len(split.train), replace(request, model=model, metric=metric, seed=seed)
        plan = Plan(families_for(model, metric, n_train), encoding.one_hot_limit(data.columns, len(data.y)), n_train)
        setup = Setup(table, data.fingerprint(), request, data.target, data.columns, reader.precedent(), plan, rules)
        pace = Pace(setup, data.x, data.y, split)
        if stored and not stored.difference(setup):
            setup = stored
        else:
            setup = replace(setup, plan=sized(setup, pace, n_train, timeout))
        searched, leaks = split.sampled(setup.plan.search_rows), leak_warnings(data, split)
        folds = usable_folds(setup.metric, data, searched)[-1 if setup.plan.drafts else 0 :]
        if setup is not stored:
            setup = replace(setup, notes=_notes(setup, data, searched, len(folds), leaks))
        if np.isin(firsts[split.test], firsts[split.train]).mean() > 0.05:
            leaks.append("Test rows are copies of training rows. To keep them apart, tune into another --out.")
        return cls(setup, data, searched, folds, pace, leaks + doubts)

    def rows(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.data.x[at], self.data.y[at]


def _as_before(given: Any, stored: Any) -> Any:
    """A flag that is left out when resuming keeps its value."""
    left_out = [name for name, value in asdict(given).items() if value is None]
    return replace(given, **{name: getattr(stored, name) for name in left_out})


def describe_test(setup: Setup, split: Split) -> str:
    """How the test rows were chosen, as the end of a sentence."""
    ways = [f"the latest by {quoted(setup.request.time)}"] if setup.request.time else []
    if setup.request.split == "order":
        ways.append("the last in the file")
    if setup.request.group and split.groups is not None:
        n_groups = counted(len(np.unique(split.groups[split.test])), "group")
        ways.append(f"from {n_groups} by {quoted(setup.request.group)} that the model never saw")
    return ", and ".join(ways) or "drawn at random"


def _notes(setup: Setup, data: Dataset, split: Split, n_folds: int, leaks: list[str]) -> list[Note]:
    target, name = data.target, shown(setup.metric)[0]
    classes = f" into {len(target.labels)} classes ({listed(target.labels)})" if target.labels else ""
    folds = f"{n_folds} folds" if n_folds > 1 else "one split"
    sample = f"a sample of {len(split.search):,} of " if len(split.search) < len(split.train) else ""
    others = f"the other {len(split.train):,}."
    if n_lost := len(data.y) - len(split.test) - len(split.train):
        others = f"another {len(split.train):,}. The remaining {n_lost:,} would mix groups, times or copies, "
        others += "and serve only the stored model."
    notes = [
        f"Predicting {quoted(target.name)} from {counted(len(data.columns), 'column')}: {target.task}{classes}.",
        f"Of {len(data.y):,} rows, {len(split.test):,} are held out for the test: {describe_test(setup, split)}. "
        f"The search scores {name} on {folds} of {sample}{others}",
    ]
    if setup.plan.drafts and len(setup.plan.families) > 1:
        notes.append(f"At this size and in this time, the families are {listed(setup.plan.families)}.")
    for kind, plural in ("category", "categories"), ("date", "dates"), ("time", "times, in hours"):
        if names := [column.name for column in data.columns if column.kind == kind]:
            notes.append(f"Read as {plural}: {listed(names, 20)}.")
    if n_copies := len(data.y) - len(np.unique(split.originals)):
        notes.append(f"A row that repeats another stays on its side of every split ({counted(n_copies, 'row')}).")
    if data.times is not None and setup.metric == "r2":
        notes.append(
            "In a series, r2 can be far below 0, and calm spells count most. --metric rmse weighs all times alike."
        )
    if len(target.labels) == 2 and (setup.metric in ABOUT_ONE_CLASS or "likelihood" in setup.metric):
        notes.append(f"For {name}, the positive class is {quoted(target.labels[1])}; --positive names the other.")
    one_hot = any(FAMILIES[family].one_hot for family in setup.plan.families)
    limit = setup.plan.one_hot_limit if one_hot else encoding.MAX_NATIVE
    if names := [column.name for column in setup.columns if len(column.categories) > limit]:
        hint = f" Boosting keeps {encoding.MAX_NATIVE - 1}." if one_hot else ""
        notes.append(f"Beyond the commonest {limit - 1}, the categories of {listed(names)} are taken as one.{hint}")
    return [*map(Note, notes), *data.notes, *(Note(text, warning=True) for text in _on_classes(data, split) + leaks)]


def _on_classes(data: Dataset, split: Split) -> list[str]:
    labels, warnings = np.array(data.target.labels, object), []
    counts = np.bincount(split.classes)
    learnt, tested = (np.isin(range(len(counts)), split.classes[rows]) for rows in (split.train, split.test))
    if len(rare := labels[(counts < N_FOLDS).nonzero()]):
        warnings.append(f"with fewer than {N_FOLDS} rows, a class can hardly be learnt or tested: {listed(rare)}.")
    if len(one_sided := labels[((counts >= N_FOLDS) & ~(learnt & tested)).nonzero()]):
        warnings.append(f"the test says little of a class that is on one side of the split only: {listed(one_sided)}.")
    return warnings
