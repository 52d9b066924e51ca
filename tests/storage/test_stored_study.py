"""Studies managed from outside, in a file and in PostgreSQL alike."""

import gc
import math
import pickle
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import psycopg
import pytest

import bayesopt as bo
from bayesopt.report import render
from bayesopt.search.strategy import Strategy
from bayesopt.storage import codec
from bayesopt.storage.protocol import Foreign

LINE = {"x": bo.Real(0, 1)}


pytestmark = pytest.mark.usefixtures("quick_heartbeat")


def bowl(params):
    return (params["x"] - 0.3) ** 2


def train(params):
    yield from (bowl(params) + 1 / epoch for epoch in range(1, 6))


def course(result):
    return [(trial.params, trial.state, trial.value, trial.curve) for trial in result.trials]


def test_a_stop_binds_the_runs_of_that_moment_only(where):
    study, reached = bo.StoredStudy(**where), []

    def objective(params, trial):
        if trial.number == 1:
            reached.extend([study.stop(), study.overview().state])
        return params["x"]

    result = bo.minimize(objective, LINE, n_trials=50, **where)
    assert (result.stop_reason, [t.state for t in result.trials]) == ("stopped", ["complete"] * 2)
    assert reached == [1, "running"] and study.overview().state == "stopped" and study.stop() == 0
    assert len(bo.minimize(objective, LINE, n_trials=4, **where).trials) == 4


def test_a_stopped_trial_keeps_its_steps_and_notes_but_not_what_it_returns(where):
    def objective(params, trial):
        trial.report(0.7)
        bo.StoredStudy(**where).stop(0)
        for _ in range(3000):
            if trial.report(0.5):
                break
            time.sleep(0.01)
        trial.metadata["checkpoint"] = "last.pt"
        return 0.0

    heard = []
    (trial,) = bo.minimize(objective, LINE, n_trials=1, callbacks=heard.append, **where).trials
    assert (trial.state, trial.value, trial.metadata["checkpoint"]) == ("pruned", 0.5, "last.pt")
    assert trial.curve[:2] == (0.7, 0.5) and len(trial.curve) < 3000 and len(heard) == 1


def test_a_stopped_trial_that_never_reports_keeps_its_value(where):
    (trial,) = bo.minimize(lambda p: bo.StoredStudy(**where).stop(0) + 1, LINE, n_trials=1, **where).trials
    assert (trial.state, trial.value) == ("pruned", 2)


def test_a_trial_from_ask_is_stopped_once(where):
    optimizer, study = bo.Optimizer(LINE, **where), bo.StoredStudy(**where)
    trial = optimizer.ask()
    assert not any(optimizer.report(trial, value) for value in (3, 1, 2))
    study.stop(0)
    assert optimizer.report(trial, 0) and course(study.result()) == [(trial.params, "pruned", 1, (3, 1, 2))]
    with pytest.raises(ValueError, match="trial 0 cannot be stopped, as it has ended: it is pruned"):
        study.stop(0)
    with pytest.raises(ValueError, match="has no trial 1: its last is 0"):
        study.stop(1)


def leaky(value, **options):
    """Its trial 2 has this value and curve."""
    optimizer = bo.Optimizer(LINE | {"idle": bo.Real(0, 1)}, random_state=0, **options)
    for number in range(8):
        optimizer.enqueue(params := {"x": number / 7, "idle": number * 3 % 8 / 7})
        trial = optimizer.ask()
        for step in [value] * 5 if number == 2 else train(params):
            optimizer.report(trial, step)
        optimizer.tell(trial, step)
    return optimizer


def test_the_value_of_an_excluded_trial_changes_nothing_and_including_it_restores_all(place):
    def all_that_follows(name, value):
        leaky(value, prune=False, **place(name))
        study = bo.StoredStudy(**place(name))
        before = study.result()
        study.exclude(2, "leaked")
        result = study.result()
        drawn = [
            [line.get_ydata().tolist() for line in plot(result).lines]
            for plot in (bo.plots.convergence, bo.plots.curves)
        ]
        warm = bo.Optimizer(result.space, warm_start=study, random_state=0).ask().params
        study.copy(**place(f"{name}-copy"))
        resumed = bo.minimize(train, result.space, n_trials=10, **place(f"{name}-copy"))
        study.include(2)
        assert study.result() == before and study.overview().best == [before.best_value]
        assert len(resumed.trials) == 11 and resumed.trials[2].value == value
        return result.best_trial.number, result.estimated_best, result.importances(), drawn, warm, course(resumed)[3:]

    assert all_that_follows("low", -100.0) == all_that_follows("high", 100.0)


def test_the_report_shows_an_excluded_trial_and_claims_nothing_of_it(path):
    leaky(-123.0, storage=path, prune=False)
    bo.StoredStudy(path).exclude(2, "<b>leaked</b>")
    page = render(result := bo.load(path), "study")
    assert "7 complete, 1 excluded" in page and "&lt;b&gt;leaked" in page and page.count(">-123<") == 1
    assert "7 complete, 1 excluded" in repr(result) and result.to_frame()["excluded"].count() == 1


def test_an_excluded_point_is_free_and_its_cost_stays_spent(where):
    space, study = {"n": bo.Integer(1, 2)}, bo.StoredStudy(**where)
    first = bo.minimize(lambda p: bo.Outcome(p["n"], cost=1), space, **where)
    study.exclude(0, "leaked")
    assert len(bo.minimize(pytest.fail, space, budget=2, **where).trials) == 2
    again = bo.minimize(lambda p: 5, space, **where)
    assert [t.params for t in again.trials[2:]] == [first.trials[0].params] and again.stop_reason == "exhausted"


def test_neither_the_script_nor_a_retry_brings_an_excluded_trial_back(where):
    def script():
        optimizer = bo.Optimizer(LINE, **where)
        optimizer.add({"x": 0.5}, -100.0)
        optimizer.add({"x": 0.6}, None)

    script()
    for number in 0, 1:
        bo.StoredStudy(**where).exclude(number, "leaked")
    script()
    result = bo.minimize(bowl, LINE, n_trials=1, retry_failed=True, **where)
    assert [(t.state, t.excluded) for t in result.trials] == [
        *(("complete", "leaked"), ("failed", "leaked"), ("complete", None))
    ]


def test_a_running_trial_stays_excluded_when_it_ends(where):
    def objective(params, trial):
        if trial.number == 0:
            bo.StoredStudy(**where).exclude(0, "the wrong data")
        return trial.number

    result = bo.minimize(objective, LINE, n_trials=2, **where)
    assert [t.value for t in result.trials] == [0, 1, 2] and result.best_value == 1


def test_an_excluded_trial_leaves_what_a_study_keeps_of_its_sources(place, monkeypatch):
    def kept(**options):
        sources, suggest = [], Strategy.suggest
        with monkeypatch.context() as patch:
            patch.setattr(Strategy, "suggest", lambda self, *a: sources.extend(self.sources) or suggest(self, *a))
            bo.Optimizer({"x": bo.Real(0.5, 1), "idle": bo.Real(0, 1)}, update_space=True, **options).ask()
        return min(loss for source in sources for (loss,) in source["losses"])

    leaky(-100.0, prune=False, **place("source"))
    source = bo.StoredStudy(**place("source"))
    assert kept(**place("source")) == kept(warm_start=source, **place("heir")) == -100  # outside the new space
    source.exclude(2, "leaked")
    assert kept(**place("source")) > 0 and kept(warm_start=source, **place("heir")) > 0
    source.include(2)
    assert kept(**place("source")) == -100


def test_a_setting_is_enqueued_without_the_classes_of_its_choices(where):
    space, study = LINE | {"f": bo.Categorical([math.sin, bowl])}, bo.StoredStudy(**where)
    optimizer = bo.Optimizer(space, **where)
    for params in {"f": "bowl", "x": 0.5}, {"x": 0.25}:
        study.enqueue(params)
    assert study.waiting() == [{"f": "bowl", "x": 0.5}, {"x": 0.25}]
    assert optimizer.ask().params == {"f": bowl, "x": 0.5} and optimizer.ask().params["x"] == 0.25
    for params, cause in ({"f": "bowl", "x": 0.5}, "tried as trial 0"), ({"x": 2}, "2"), ({"y": 0}, "'y'"):
        with pytest.raises(ValueError, match=cause):
            study.enqueue(params)
    assert study.waiting() == []


def test_a_copy_and_a_saved_result_resume_as_their_source_would(where, place, tmp_path):
    space = LINE | {"f": bo.Categorical([math.sin, math.cos])}
    options = {"enqueue": [{"x": 0.9}], "metadata": {"commit": "abc"}}
    bo.minimize(train, space, n_trials=7, **options, **where).save(**place("saved"))
    bo.StoredStudy(**where).copy(tmp_path / "between.db").copy(**place("copied"))
    source, *copies = (
        bo.minimize(train, space, n_trials=10, **options, **place(n)) for n in ("study", "saved", "copied")
    )
    assert all(course(copy) == course(source) and copy.metadata == {"commit": "abc"} for copy in copies)
    for overwrite in source.save, bo.StoredStudy(**where).copy:
        with pytest.raises(FileExistsError, match="never overwritten"):
            overwrite(**place("saved"))
    assert len(bo.StoredStudy(**place("saved")).result().trials) == 10


def test_a_result_that_knows_no_study_is_saved_whole(where):
    trials = (
        bo.Trial(0, {"x": 0.5, "n": 1}, "complete", (1.0, 2.0), (-1.0,), ((3.0, 4.0), (1.0, 2.0)), steps=(0.0, 0.5)),
        bo.Trial(1, {"x": 7.0, "gone": (1, 2)}, "complete", (0.0, 0.0), (1.0,), cost=3.0, excluded="outside"),
        bo.Trial(
            2, {"x": 0.1}, "failed", error="OSError", duration=2.0, cost=1.0, traceback="line 1", metadata={"a": [1]}
        ),
        bo.Trial(3, {"x": 0.5, "n": 1}, "complete", (1.5, 2.0), (-1.0,), repeat_of=0),
        bo.Trial(4, {"x": 0.2, "n": 2}),
    )
    space, direction = LINE | {"n": bo.Integer(1, 3, default=2)}, ["minimize", "maximize"]
    result = bo.Result(trials, space, direction, "timeout", {"by": "me"}, ("size", "score"))
    result.save(**where)
    stored = bo.StoredStudy(**where).result()
    assert (stored.trials, stored.objective_names, stored.metadata) == (trials, ("size", "score"), {"by": "me"})


def test_a_result_is_saved_as_it_is_after_a_pickle_or_a_change(place):
    result = bo.minimize(train, LINE, n_trials=6)
    for name, changed in {
        "pickled": pickle.loads(pickle.dumps(result)),
        "cut": replace(result, trials=result.trials[:3]),
    }.items():
        changed.save(**place(name))
        assert bo.StoredStudy(**place(name)).result() == changed
        assert len(bo.minimize(train, LINE, n_trials=7, **place(name)).trials) == 7


def test_the_users_metadata_collides_with_no_tools(where):
    notes = {"search_cv": 1, "metric": "f1", "loss": math.inf}
    bo.minimize(bowl, LINE, n_trials=1, metadata=notes, **where)
    result = bo.minimize(bowl, LINE, n_trials=2, metadata={"metric": "auc"}, **where)
    assert (result.metadata, result.tools) == (notes | {"metric": "auc"}, {}) and "auc" not in render(result, "study")
    with pytest.raises(TypeError, match="metadata must be a dict"):
        bo.Optimizer(LINE, metadata="abc")


def test_delete_refuses_a_live_run_and_removes_that_study_alone(place, where):
    def objective(params):
        with pytest.raises(ValueError, match="is running"):
            study.delete()
        return 1

    study = bo.StoredStudy(**where)
    other = bo.minimize(bowl, LINE, n_trials=2, **place("other"))
    assert bo.minimize(objective, LINE, n_trials=1, on_error="raise", **where).trials == study.result().trials
    study.delete()
    for call in study.result, study.overview, study.delete:
        with pytest.raises(FileNotFoundError):
            call()
    assert bo.StoredStudy(**place("other")).result() == other
    assert bo.maximize(bowl, LINE, n_trials=2, **where) == study.result()


def test_a_later_result_shares_what_has_not_changed_and_follows_a_new_space(where):
    optimizer, study = bo.Optimizer(LINE, **where), bo.StoredStudy(**where)
    optimizer.add({"x": 0.5}, 1)
    first = study.result()
    assert study.result() is first
    optimizer.ask()
    assert study.result().trials[0] is first.trials[0] and len(study.result().trials) == 2
    bo.Optimizer(wider := {"x": bo.Real(0, 2)}, update_space=True, **where)
    assert study.result().space == pickle.loads(pickle.dumps(study)).result().space == wider


def test_a_list_reads_no_trial(place, tmp_path, monkeypatch):
    began, optimizer = time.time(), bo.Optimizer(LINE, direction=["minimize", "maximize"], **place("b"))
    for x, value, constraint in (0.1, (1, 2), 0), (0.2, (3, 4), 0), (0.3, (0, 9), 1), (0.4, (-1, 9), 0), (0.5, None, 0):
        optimizer.add({"x": x}, value, constraints=[constraint])
    bo.StoredStudy(**place("b")).exclude(3, "leaked")
    bo.maximize(lambda p: 2, LINE, n_trials=2).save(**place("a"))
    monkeypatch.setattr(codec, "from_rows", pytest.fail)
    studies = bo.list_studies(place("a")["storage"] if "study_name" in place("a") else tmp_path)
    assert [(s.name[0], (o := s.overview()).state, o.counts, o.best, o.changed > began) for s in studies] == [
        ("a", "n_trials", {"complete": 2}, [2], True),
        ("b", "idle", {"complete": 3, "excluded": 1, "failed": 1}, [1, 4], True),
    ]


def test_a_folder_lists_its_studies_whatever_their_names_and_keeps_the_unreadable(tmp_path):
    def execute(path, statement):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)

    runs = tmp_path / "runs"
    bo.minimize(bowl, LINE, n_trials=2, storage=(good := runs / "deep" / "good.study"))
    (runs / "link.db").symlink_to(shutil.copy(good, tmp_path / "outside.db"))
    shutil.copytree(good.parent, runs / ".cache")
    (runs / "weights.bin").write_bytes(b"x" * 1024)
    (runs / "cut.db").write_bytes(good.read_bytes()[:5000])
    execute(runs / "optuna.db", "CREATE TABLE trials (name)")
    execute(shutil.copy(good, runs / "new.db"), "PRAGMA user_version = 4")
    cut, good, new, foreign = studies = bo.list_studies(runs)
    assert [study.name for study in studies] == ["cut.db", "deep/good.study", "new.db", "optuna.db"]
    for study, kind, cause in (cut, ValueError, "damaged"), (new, ValueError, "newer"), (foreign, Foreign, "not a"):
        for call in study.overview, study.delete:
            with pytest.raises(kind, match=cause):
                call()
        assert study.path.exists()
    assert len(bo.list_studies(good.path)[0].result().trials) == 2
    with pytest.raises(FileNotFoundError, match="no folder"):
        bo.list_studies(tmp_path / "none")


def test_the_studies_of_a_database_share_a_connection_and_show_no_password(server):
    url, result = server.new_database(), bo.minimize(bowl, LINE, n_trials=1)
    assert bo.list_studies(url) == []
    for name in "abc":
        result.save(url, name)
    studies = bo.list_studies(url)
    assert [study.overview().counts for study in studies] == [{"complete": 1}] * 3
    assert server.password not in repr(studies) and server.password.encode() not in pickle.dumps(studies)
    gc.collect()  # the connections of what went before
    with psycopg.connect(url) as connection:
        ours = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'bayesopt'"
        assert len(connection.execute(ours).fetchall()) == 1
