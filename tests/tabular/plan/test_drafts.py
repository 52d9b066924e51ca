"""The search on a large table. A stand-in for the timed pilot keeps these tests from depending on the clock."""

import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import bayesopt as bo
from bayesopt.tabular.folder.files import ModelFolder
from bayesopt.tabular.model import families
from bayesopt.tabular.model.families import FAMILIES
from bayesopt.tabular.plan import drafts, schedule
from bayesopt.tabular.plan.drafts import Pace
from bayesopt.tabular.plan.problem import Problem
from bayesopt.tabular.request import Effort, Notation, Request


@pytest.fixture
def problem(rows, save, monkeypatch):
    def seconds(pace, family, settings, n_rows):
        rate = {"max_iter": 6e-9, "n_estimators": 4e-7}.get(family.count, 1e-6)
        return rate * family.work(pace._setup, settings, n_rows)

    monkeypatch.setattr(Pace, "seconds", seconds)
    return Problem.of(save(rows), Request("city", model="auto"), Notation(), None, None)


@pytest.mark.parametrize("timeout", [10, 30, 300])
@pytest.mark.parametrize("n_rows", [20_000, 800_000])
def test_each_draft_fits_its_share_of_the_timeout(problem, n_rows, timeout):
    plan = drafts.sized(problem.setup, problem.pace, n_rows, timeout)
    assert plan.families[:3] == ["deep boosting", "boosting", "extra trees"]
    for family in map(FAMILIES.get, plan.families[:3]):
        draft = plan.drafts[family.name]
        assert problem.pace.seconds(family, draft, 0.8 * plan.search_rows) <= family.draft_share * timeout
        for name, dimension in family.space_around(draft).items():
            assert dimension.low <= draft[name] <= dimension.high


def test_a_table_of_middle_size_has_folds_if_the_time_allows_them(problem):
    assert [bool(drafts.sized(problem.setup, problem.pace, 3000, t).drafts) for t in (10, 1000, None)] == [1, 0, 0]
    assert not drafts.sized(problem.setup, problem.pace, 500, 0.1).drafts


def test_a_forest_on_a_huge_table_is_bounded_and_slow_families_are_dropped(problem):
    setup = replace(problem.setup, plan=drafts.sized(problem.setup, problem.pace, 800_000, None))
    settings = FAMILIES["forest"].fixed_settings(setup, 800_000) | FAMILIES["forest"].final_settings(setup, 800_000)
    assert (settings["max_leaf_nodes"], settings["max_samples"]) == (5_000_000 // 176, 100_000)
    assert families.families_for("auto", "r2", 80_000) == ["forest", "boosting", "linear"]


def test_the_winning_draft_is_enlarged_and_the_folder_resumes_as_it_began(rows, save, run, monkeypatch):
    monkeypatch.setattr(drafts, "LARGE", 40)
    for name in "boosting", "deep boosting":
        monkeypatch.setitem(FAMILIES, name, replace(FAMILIES[name], draft_size=4))
    flags = ["--target", "sick", "--model", "boosting", "--metric", "balanced_accuracy"]
    assert "The final model has 8, at a learning rate of 0.283" in run("tune", save(rows), *flags, "--trials", 2).err
    assert json.loads(Path("table/outcome.json").read_text())["settings"]["max_iter"] == 8
    assert "only the test rows can tell" in Path("table/report.html").read_text("utf-8")
    monkeypatch.setattr(drafts, "LARGE", 10_000)
    monkeypatch.setattr("bayesopt.report.render", lambda *given, **options: "")
    resumed = run("tune", "table.csv", *flags, "--trials", 3, "--timeout", 1e-3)
    assert "untuned boosting, cut to 5 rounds" in resumed.out
    assert ModelFolder(Path("table")).winner().holdout["gain_interval"] is None
    assert len(bo.load("table/study.db").best_trial.metadata["folds"]) == 1


def test_the_search_makes_way_for_the_final_fits(problem, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(schedule, "family_and_settings", lambda result, setup: ("linear", {}))
    plan = schedule.Schedule(problem, Effort(timeout=30, started=-2))
    trial = bo.Trial(0, {"C": 1.0}, "complete", 0.5, cost=4.0)  # five fits to 38.4 rows
    result, due = bo.Result((trial,), {"C": bo.Real(0, 1)}, "maximize"), []
    for now[0] in 20.5, 21:  # 28 s, less 3 to close, 0.9 for the importances, and 1.5 times fits to 48 and 60 rows
        due.append(plan.is_due(result, trial))
    assert due == [False, True]


def test_lateness_is_explained(rows, save, run, monkeypatch, without_pictures):
    monkeypatch.setattr("bayesopt.cli.tune.Effort", partial(Effort, started=time.monotonic() - 50))
    flags = ["tune", save(rows), "--target", "sick", "--model", "linear", "--trials", 1, "--timeout"]
    assert ["even past --timeout: it took" in run(*flags, seconds).err for seconds in (10, 9999)] == [True, False]
