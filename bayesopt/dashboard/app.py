"""The pages, and what their scripts ask for. Each part has its own request, so that a slow one holds up no other."""

import json
import os
import pprint
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, current_app, render_template, request
from jinja2 import ChoiceLoader, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs
from werkzeug.exceptions import HTTPException

from bayesopt.analysis.best import finished
from bayesopt.analysis.progress import failures, progress
from bayesopt.analysis.terms import Terms
from bayesopt.dashboard import tables, what_if
from bayesopt.dashboard.tables import Json, excerpt
from bayesopt.dashboard.watching import Studies, Watched
from bayesopt.messages import counted, number, roughly
from bayesopt.output.folder import STUDY
from bayesopt.report.page import cards
from bayesopt.space import Space
from bayesopt.space.labels import setting
from bayesopt.storage.location import without_password, without_passwords
from bayesopt.study.result import estimate_to_show, leaders_of, terms_of
from bayesopt.trial import Trial

MAX_LOG = 64_000  # bytes, from its end

routes = Blueprint("dashboard", __name__)


def create(studies: Studies, read_only: bool) -> Flask:
    app = Flask(__name__)
    app.config.update(STUDIES=studies, READ_ONLY=read_only)
    loader = ChoiceLoader([PackageLoader("bayesopt.dashboard"), PackageLoader("bayesopt.report")])
    app.jinja_options = {"loader": loader, "undefined": StrictUndefined, "trim_blocks": True, "finalize": _printable}
    app.jinja_env.filters |= {text.__name__: text for text in (counted, excerpt, number, roughly, setting)}
    app.jinja_env.filters["cell_text"] = excerpt  # for the report's parts
    app.register_blueprint(routes)
    return app


def _printable(value: Any) -> Any:
    """A file's name that is not UTF-8 cannot be sent as it is."""
    return without_passwords(value).encode(errors="backslashreplace").decode() if type(value) is str else value


@routes.app_errorhandler(HTTPException)
@routes.app_errorhandler(OSError)
@routes.app_errorhandler(ValueError)
def refuse(error: Exception) -> Response:
    """In a plain sentence, which the page shows."""
    if isinstance(error, HTTPException):
        return Response(_printable(error.description), error.code, mimetype="text/plain")
    return Response(_printable(str(error)), 503 if isinstance(error, OSError) else 409, mimetype="text/plain")


@routes.get("/")
def page() -> str:
    studies = current_app.config["STUDIES"]
    is_file = os.path.isfile(studies.where)
    name = request.args.get("study") or (next(iter(studies.names), None) if is_file else None)
    return render_template(
        "study.html" if name else "studies.html",
        name=name,
        names=studies.names,
        where=without_password(str(studies.where)),
        has_list=not is_file,
    )


@routes.get("/plotly.js")
def plotly() -> Response:
    return Response(get_plotlyjs(), mimetype="text/javascript", headers={"Cache-Control": "private, max-age=86400"})


@routes.get("/api/studies")
def studies() -> Json:
    return current_app.config["STUDIES"].rows_since(request.args.get("since", 0, int))


@routes.get("/api/progress")
def best_so_far() -> Json:
    watched = _watched()
    watched.refresh()
    x, y = progress(watched.result.trials, watched.result.direction, request.args.get("by", "trial"))
    return {"x": x, "y": y, "label": watched.names[0]}


@routes.get("/api/trials")
def trials() -> Json:
    """Those that have changed since the page's version, and with them what is said of the whole study."""
    watched, since = _watched(), request.args.get("since", 0, int)
    with watched.lock:
        watched.refresh()
        result, changed = watched.result, watched.changed_since(since)
        news: Json = {"version": watched.version, "model": watched.analysis(renew=True).version, "now": time.time()}
    news["state"] = tables.overview(watched.study, watched.addresser)["state"]
    news["waiting"] = [without_passwords(setting(params)) for params in watched.study.waiting()]
    if news["version"] == since:
        return news
    names, front = watched.names, result.pareto_front
    return news | {
        "count": len(result.trials),
        "rows": list(tables.rows(result, changed)),
        "columns": list(tables.columns(result, names)),
        "status": terms_of(result).status(result.trials, result.stop_reason),
        "finished": len(finished(result.trials)),
        "perCase": result.per_case,
        "leader": render_template("best.html", result=result, front=front, names=names),
        "best": [trial.number for trial in leaders_of(result)],
        "progress": [progress(result.trials, result.direction, "trial", position) for position in range(len(names))],
    }


@routes.get("/api/curves")
def curves() -> Json:
    watched = _watched()
    return {n: tables.curve(_trial(watched, n), _objective(watched)) for n in request.args.getlist("trial")}


@routes.get("/api/trial")
def trial() -> Json:
    watched = _watched()
    trial, terms = _trial(watched, request.args["trial"]), terms_of(watched.result)
    stored = watched.stored.trials[trial.number].params  # as the objective got them
    values = trial.value if isinstance(trial.value, tuple) else (trial.value,)
    html = render_template(
        "trial.html",
        trial=trial,
        state=terms.state(trial),
        values=dict(zip(watched.names, values, strict=False)),
        settings=pprint.pformat(stored, width=50, sort_dicts=False),
        notes={key: trial.metadata[key] for key in terms.note_keys([trial])},
        log=_log(watched.study.path, terms, trial),
    )
    return {"html": html}


@routes.get("/api/answers")
def answered() -> Json:
    watched = _watched()
    analysis = watched.analysis()
    result, holdout = analysis.result, analysis.holdout
    with analysis.working():
        answers, estimate = cards(result, watched.names, holdout), estimate_to_show(result)
    causes = failures(result.trials)
    html = render_template("answers.html", cards=answers, estimate=estimate, failures=causes, holdout=holdout)
    return {"html": html, "trials": len(finished(result.trials))}


@routes.get("/api/importances")
def importances() -> Json:
    analysis = _watched().analysis()
    with analysis.working():
        shares = analysis.findings.importances
        doubt = "So far this may be chance." if shares and not analysis.findings.has_pattern else None
    return {"shares": {objective: list(each.items()) for objective, each in shares.items()}, "doubt": doubt}


@routes.get("/api/<any(slices, contour):view>")
def model(view: str) -> Json:
    watched, cells = _watched(), _setting(json.loads(request.args.get("setting", "{}")))
    analysis = watched.analysis()
    with analysis.working():
        given = analysis.result, cells, _objective(watched)
        return what_if.slices(*given) if view == "slices" else what_if.contour(*given, request.args.getlist("key"))


@routes.post("/api/<any(stop, exclude, include, enqueue):action>")
def act(action: str) -> Json:
    watched = _watched()
    study = watched.study
    with watched.lock:
        watched.refresh()
        match action, request.get_json():
            case "stop", {"trial": int(number)}:
                study.stop(number)
                said = f"Trial {number} is pruned, and its work will end within seconds."
            case "stop", {"trial": None}:
                if not study.stop():
                    abort(409, "No run of this study is alive, so there is nothing to stop.")
                said = "The study starts no more trials. Those that are running will finish."
            case "exclude", {"trial": int(number), "reason": str(reason)}:
                study.exclude(number, reason)
                said = f"Trial {number} is excluded: it is kept, but is neither best nor modelled."
            case "include", {"trial": int(number)}:
                study.include(number)
                said = f"Trial {number} counts again."
            case "enqueue", {"setting": cells}:
                study.enqueue(Space(watched.stored.space).params_of(what_if.key_of(watched.result, _setting(cells))))
                said = "Enqueued. It waits for the next trial to start, in this run or a later one."
            case _:
                abort(400, f"This is not what {action} takes.")
    return {"said": said}


def _watched() -> Watched:
    return current_app.config["STUDIES"][request.args["study"]]


def _objective(watched: Watched) -> int:
    return min(max(request.args.get("objective", 0, int), 0), len(watched.names) - 1)


def _setting(cells: Any) -> Json:
    return cells if isinstance(cells, dict) else abort(400, "A setting must be an object of names and values.")


def _trial(watched: Watched, number: str) -> Trial:
    if not (number.isdecimal() and int(number) < len(watched.result.trials)):
        abort(404, f"There is no trial {number}.")
    return watched.result.trials[int(number)]


def _log(study: Path | None, terms: Terms, trial: Trial) -> str | None:
    """The end of what `bayesopt run` kept beside the study. A link could lead to any file, and is not followed."""
    if study is None or study.name != STUDY or not terms.has_space_file:
        return None
    log = study.parent.resolve() / "logs" / f"{trial.number}.log"
    with suppress(OSError):
        if log.resolve() == log and log.is_file():
            with log.open("rb") as file:
                start = file.seek(max(log.stat().st_size - MAX_LOG, 0))
                text = file.read(MAX_LOG).decode(errors="replace")
                return re.sub(r"^\S{0,500}", "…", text) if start else text  # a cut URL would keep its password
    return None
