"""Puts the page together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import style

from bayesopt.analysis.best import signs
from bayesopt.analysis.confirmation import confirmed
from bayesopt.analysis.progress import failures
from bayesopt.messages import counted, number, roughly, shortened
from bayesopt.report import answers, figures
from bayesopt.report.bounds import on_bounds
from bayesopt.report.holdout import GUESSING, Holdout, misses
from bayesopt.report.listings import MAX_NOTES, cell_text, confirmed_listing, listing
from bayesopt.study.result import Result, estimate_to_show, findings_of, has_ended, leaders_of, terms_of
from bayesopt.tuning.record import SearchRecord

GENERATOR = '<meta name="generator" content="bayesopt">'  # tells a page of ours from a file of the user's


def render(
    result: Result,
    title: str,
    *,
    metric: str | None = None,
    holdout: Holdout | None = None,
    notes: Sequence[str] = (),
    warnings: Sequence[str] = (),
    live: bool = False,
) -> str:
    """`metric` names the value, and `notes` and `warnings` are on the data. A `live` page reloads until the end."""
    factors, names = signs(result.direction), value_names(result, metric)
    if names != terms_of(result).names(len(names)):  # a copy has to work out its findings again
        result = replace(result, objective_names=tuple(names))
    environment = Environment(
        loader=PackageLoader("bayesopt.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {text.__name__: text for text in (cell_text, counted, number, roughly, shortened)}
    with style.context(figures.STYLE):
        return environment.get_template("page.html").render(
            title=title,
            reloads=live and not has_ended(result),
            status=terms_of(result).status(result.trials, result.stop_reason),
            goes_on=result.stop_reason is None,
            goals=[(name, "higher" if sign < 0 else "lower") for name, sign in zip(names, factors, strict=True)],
            warnings=warnings,
            notes=notes,
            failures=failures(result.trials),
            holdout=holdout,
            **(_test(holdout, names[0]) if holdout else {}),
            **_search(result, names, holdout),
        )


def value_names(result: Result, metric: str | None = None) -> list[str]:
    search, n_objectives = SearchRecord.of(result.tools), len(signs(result.direction))
    metric = metric or (search.metric if search else None)
    return [metric] if metric and n_objectives == 1 else terms_of(result).names(n_objectives)


def cards(result: Result, names: list[str], holdout: Holdout | None) -> dict[str, answers.Answer]:
    if not result.pareto_front:
        return {}
    advice = {
        "Would more trials help?": answers.more_trials(result),
        "What matters?": answers.what_matters(findings_of(result), names),
        "Should a bound be widened?": on_bounds(result),
    }
    if holdout and holdout.verdict == GUESSING:  # a pattern in the folds' scores is then no pattern in the table
        advice = dict.fromkeys(advice, answers.Answer("Cannot tell", "The model is not shown to beat guessing."))
    return {"Did tuning help?": answers.helped(result, holdout)} | advice


def _test(holdout: Holdout, metric: str) -> dict[str, Any]:
    return {
        "misses": misses(holdout),
        "columns": [figures.columns(holdout, metric)] if holdout.importances and holdout.leading != [] else [],
        "residuals": list(figures.residuals(holdout.pairs)) if holdout.pairs else [],
    }


def _search(result: Result, names: list[str], holdout: Holdout | None) -> dict[str, Any]:
    findings, fresh = findings_of(result), confirmed(result.trials, result.direction)
    pictures = [figures.progress(result), *figures.learning(result)] if result.trials else []
    panels: list[figures.Picture] = []
    for objective, surface in findings.surfaces.items():
        if len(surface.space) > 1:
            pictures.append(figures.importance(surface, names[objective], doubtful=not findings.has_pattern))
        panels += figures.dependences(surface, names[objective])
    best = findings.front[0] if findings.front and len(names) == 1 else None
    notes = terms_of(result).note_keys(result.trials)[:MAX_NOTES]
    return {
        "best": best,
        "best_notes": best and {key: best.metadata[key] for key in notes if key in best.metadata},
        "estimate": estimate_to_show(result),
        "leaders": {trial.number for trial in leaders_of(result)},
        "front": list(listing(result, findings.front, names)),
        "confirmed": fresh and list(confirmed_listing(result, fresh, names)),
        "trials": list(listing(result, result.trials, names)),
        "cards": cards(result, names, holdout),
        "pictures": pictures,
        "panels": panels,
    }
