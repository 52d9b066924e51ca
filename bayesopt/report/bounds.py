"""Whether a range should be widened, and the line that does it."""

import copy

import tomlkit

from bayesopt.analysis.bounds import Bound
from bayesopt.report.answers import HEADLINES, MINOR, NO_PATTERN, Answer, fold_error
from bayesopt.space import Dimension
from bayesopt.space.labels import formatted
from bayesopt.study.result import Result, findings_of, terms_of
from bayesopt.tuning.record import SearchRecord

# Where scikit-learn's parameters end anyway.
NATURAL = {
    "lower": {"min_samples_leaf": 1, "min_samples_split": 2, "n_neighbors": 1, "max_depth": 1, "l1_ratio": 0},
    "upper": {"max_features": 1, "max_samples": 1, "subsample": 1, "colsample_bytree": 1, "l1_ratio": 1},
}
FOR_A_SEARCH = "From Python, a BayesSearchCV would take this in its space:"
FOR_A_STUDY = "Change the space as below, and resume with update_space=True, which keeps the trials."
FOR_A_PROGRAM = "Change these lines of the space file, and resume with --update-space, which keeps the trials."


def on_bounds(result: Result) -> Answer:
    findings = findings_of(result)
    if not (bounds := findings.bounds()):
        return Answer("No", "No best value is on a bound.")
    if not findings.has_pattern:
        return Answer(HEADLINES["unknown"], " ".join([*(f"{_place(bound)}." for bound in bounds), f"{NO_PATTERN}."]))
    search, error = SearchRecord.of(result.tools), fold_error(result)
    widen, remarks = [], []
    for bound in bounds:
        beyond = "lower" if bound.side == "lower" else "higher"
        parameter = search.parameter(bound.name).rpartition("__")[2] if search else ""
        if bound.side != "outside" and NATURAL[bound.side].get(parameter) == bound.value:
            remarks.append(f"{_place(bound)}, and can go no {beyond}.")
        elif findings.importance(bound.name) < MINOR:
            remarks.append(f"{_place(bound)}, but matters little.")
        elif error is not None and findings.lead() < 2 * error:
            remarks.append(f"{_place(bound)}, but typical settings score within the folds' noise of the best.")
        else:
            widen.append(bound)
            condition = "unless that was meant" if bound.side == "outside" else f"if it can go {beyond}"
            remarks.append(f"{_place(bound)}: {condition}, widen the range.")
    advice, code = _change(result, {bound.name: bound.wider for bound in widen if bound.wider})
    headline = f"Yes: {', '.join(bound.name for bound in widen)}" if widen else "No"
    return Answer(headline, " ".join([*remarks, advice]).rstrip(), code)


def _place(bound: Bound) -> str:
    if bound.side == "outside":
        return f"{bound.name} is best at {formatted(bound.value)}, outside today's space"
    return f"{bound.name} is at its {bound.side} bound, {formatted(bound.value)}"


def _change(result: Result, wider: dict[str, Dimension]) -> tuple[str, str]:
    """What to do, and the lines for it."""
    search, is_toml, lines = SearchRecord.of(result.tools), terms_of(result).has_space_file, []
    for name, new in wider.items():
        if search:
            name, new = search.parameter(name), copy.copy(new)
            new.when = {}  # its conditions are only the search's branches
        if is_toml:
            lines.append(_changed_lines(name, result.space[name], new))
        else:
            lines.append(f"{name!r}: bo.{new!r},")
    advice = FOR_A_SEARCH if search else FOR_A_PROGRAM if is_toml else FOR_A_STUDY
    return advice if lines else "", "\n".join(lines)


def _changed_lines(name: str, old: Dimension, new: Dimension) -> str:
    """By their text, since 10 and 10.0 make different kinds of range."""
    keys = "low", "high", "log", "step", "choices", "ordered"
    values = {key: getattr(new, key, None) for key in keys}
    changed = {key: value for key, value in values.items() if repr(value) != repr(getattr(old, key, None))}
    table = tomlkit.dumps({name: {key: value for key, value in changed.items() if value is not None}})
    return "\n".join([table.strip(), *(f"# remove {key}" for key, value in changed.items() if value is None)])
