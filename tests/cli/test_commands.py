import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression

import bayesopt as bo
from bayesopt.output.spreadsheet import inert
from bayesopt.tabular import tuning
from bayesopt.tabular.folder.files import ModelFolder
from bayesopt.tabular.model import families, store
from bayesopt.tabular.plan.problem import Problem
from bayesopt.tabular.plan.split import Split
from bayesopt.tabular.request import Notation, Request

QUICK = ["--target", "sick", "--model", "linear", "--trials", 2]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def holdout(folder="table"):
    return json.loads(Path(folder, "outcome.json").read_text())["holdout"]


def test_the_test_score_is_from_the_training_rows_and_the_stored_model_from_all(rows, save, run):
    tuned = run("tune", save(rows), *QUICK)
    assert set(contents("table")) == {
        *("bayesopt.json", "study.db", "training.npz", "model.skops", "outcome.json", "trials.csv", "report.html")
    }
    x, y = np.load("table/training.npz").values()
    split, folder = Split.of(y, True, 0), ModelFolder(Path("table"))
    on_training, on_all = (
        families.FAMILIES["linear"].pipeline(folder.setup(), folder.winner().settings, 60).fit(x[at], y[at])
        for at in (split.train, slice(None))
    )
    scores = {line.split()[0]: float(line.split()[-1]) for line in tuned.out.splitlines() if line.startswith("  ")}
    assert scores["tuned"] == pytest.approx(on_training.score(x[split.test], y[split.test]), abs=1e-4)
    assert min(scores["tuned"], scores["untuned"]) > scores["baseline:"]
    assert len(y) == 60
    chances = bo.load_model("table").predict_proba(pd.read_csv("table.csv"))
    assert chances == pytest.approx(on_all.predict_proba(x))
    assert holdout()["importances"][0][0] == "weight"
    assert "\r" not in tuned.err


def test_a_terminal_gets_a_progress_bar(rows, save, run, monkeypatch, without_pictures):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "2/2" in run("tune", save(rows), *QUICK).err


def test_what_only_tells_the_patient_scores_well_at_random_and_badly_on_new_patients(run, save):
    own = np.random.default_rng(0).normal(size=(30, 3)).round(2)
    path = save([["patient", "a", "b", "y"], *([n, *own[n] + visit / 1e4] for n in range(30) for visit in range(15))])
    flags = ["--target", "y", "--model", "neighbors", "--trials", 1]
    assert "Splitting" not in run("tune", path, *flags, "--split", "random").err
    assert "as --group patient would" in run("tune", path, *flags, "--out", "apart").err
    assert "as --group patient would" in Path("apart/report.html").read_text("utf-8")
    assert "without --split random" in run("tune", path, *flags, "--split", "random", "--out", "apart").err
    assert "Warning" not in run("tune", path, *flags, "--group", "Patient", "--out", "told").err
    assert holdout("told") == holdout("apart")
    assert max(holdout("apart")["tuned"], bo.load("apart/study.db").best_value) < 0.3 < holdout()["tuned"]
    assert [column.name for column in ModelFolder(Path("apart")).setup().columns] == ["a", "b"]


def test_with_time_the_test_rows_are_the_latest(rows, save, run, without_pictures):
    rows[1][3] = ""
    tuned = run("tune", save(rows), *QUICK, "--target", "weight", "--time", "seen")
    latest = sorted(rows[2:], key=lambda row: row[3])[-12:]
    assert [actual for actual, _ in holdout()["pairs"]] == [float(row[1]) for row in latest]
    assert "1 row without a time in 'seen', the first on line 2" in tuned.err
    assert "--metric rmse weighs all times alike" in tuned.err


def test_columns_are_dropped_and_retyped_for_good(rows, save, run, without_pictures):
    run("tune", save(rows), *QUICK, "--drop", "Seen", "--drop", "city", "--categorical", "age")
    kinds = [(column.name, column.kind) for column in ModelFolder(Path("table")).setup().columns]
    assert kinds == [("age", "category"), ("weight", "number")]
    assert run("tune", "table.csv", *QUICK).status == 0
    assert "with --drop city --drop seen" in run("tune", "table.csv", *QUICK, "--drop", "city").err


def test_the_trials_may_be_kept_elsewhere(rows, save, run, without_pictures):
    assert run("tune", save(rows), *QUICK, "--storage", "trials.db", "--study-name", "first").status == 0
    assert (len(bo.load("trials.db", study_name="first").trials), "study.db" in contents("table")) == (2, False)
    assert "give --storage trials.db" in run("report", "table").err
    assert run("report", "table", "--storage", "trials.db", "--watch").out == f"{Path('table/report.html')}\n"
    assert " at C=" in run("status", "table", "--storage", "trials.db").out
    assert " at model__C=" in run("status", "--storage", "trials.db", "--study-name", "first").out


def test_predict_takes_columns_in_any_order_and_unseen_categories_and_names_a_missing_column(
    rows, save, run, without_pictures
):
    run("tune", save(rows), *QUICK)
    new = [["Seen", "CITY", "extra", "weight", "age"], ["", "Lima", "x", "19,5", "?"], [""] * 3 + ["-19", "40"]]
    predicted = run("predict", "table", save(new, "new.csv", delimiter=";"))
    assert predicted.out == "sick\nYes\nNo\n"
    assert "'Lima'" in predicted.err
    refused = run("predict", "table", save([row[:3] + row[4:] for row in new], "new.csv"))
    assert (refused.status, refused.out) == (1, "")
    assert refused.err.startswith("Error: the table has no column 'weight'")


@pytest.mark.parametrize("target", ["sick", "city", "weight"])
@pytest.mark.parametrize("family", list(families.FAMILIES))
def test_every_family_is_stored_in_types_that_we_trust(rows, save, family, target):
    problem = Problem.of(save(rows), Request(target), Notation(), None, None)
    family, x, y = families.FAMILIES[family], problem.data.x, problem.data.y
    model = family.pipeline(problem.setup, family.with_size({}, 2), len(y)).fit(x, y)
    assert skops.io.loads(skops.io.dumps(model), trusted=store.TRUSTED).predict(x).tolist() == model.predict(x).tolist()


def test_auto_tries_every_family_and_shows_an_error_as_a_positive_number(rows, save, run):
    tuned = run("tune", save(rows), "--target", "Weight", "--model", "auto", "--metric", "RMSE", "--trials", 5)
    with open("table/trials.csv") as file:
        trials = list(csv.DictReader(file))
    assert [trial["model"] for trial in trials] == ["forest", "boosting", "linear", "svm", "neighbors"]
    best = min((trial for trial in trials if trial["state"] == "complete"), key=lambda trial: float(trial["rmse"]))
    assert f"model={best['model']}" in tuned.out
    assert "lower is better" in tuned.out
    assert run("list", ".").out.splitlines()[1].split()[2] == f"{float(best['rmse']):.6g}"
    actual, predicted = np.transpose(holdout()["pairs"])
    assert holdout()["tuned"] == pytest.approx(np.sqrt(np.mean((actual - predicted) ** 2)))
    assert f"rmse {float(best['rmse']):.4g}" in Path("table/report.html").read_text("utf-8")


def test_running_again_resumes_with_the_same_flags_even_from_another_copy_of_the_table(
    rows, save, run, without_pictures
):
    rows[1][4], rows[2:] = "maybe", [[*row[:4], int(row[4] == "Yes")] for row in rows[2:]]
    run("tune", save(rows), *QUICK, "--seed", 3, "--metric", "f1")
    before = bo.load("table/study.db").trials
    resumed = run("tune", save(rows, delimiter=";"), "--target", "SICK", "--trials", 4)
    after = bo.load("table/study.db").trials
    assert "which has 2 trials" in resumed.err
    assert (after[:2], len(after)) == (before, 4)


def test_ctrl_c_keeps_the_trials_and_a_smaller_budget_then_finishes(rows, save, run, monkeypatch):
    fit, calls = LogisticRegression.fit, iter(range(99))

    def interrupted(*given, **options):
        if next(calls) == 11:
            raise KeyboardInterrupt
        return fit(*given, **options)

    monkeypatch.setattr(LogisticRegression, "fit", interrupted)
    stopped = run("tune", save(rows), *QUICK[:-1], 20)
    assert (stopped.status, "again to resume" in stopped.err) == (130, True)
    assert "no model yet" in run("predict", "table", "table.csv").err
    assert run("report", "table").status == 0
    assert "It was interrupted" in Path("table/report.html").read_text("utf-8")
    assert run("tune", "table.csv", *QUICK[:-1], 1).status == 0
    assert len(run("predict", "table", "table.csv").cells) == 61


def test_our_own_warnings_are_shown_and_those_of_scikit_learn_are_not(rows, save, run, monkeypatch, without_pictures):
    fit = LogisticRegression.fit

    def troubled(model, *given, **options):
        if model.C != 1:
            raise ArithmeticError("out of luck")
        return fit(model.set_params(max_iter=1), *given, **options)

    monkeypatch.setattr(LogisticRegression, "fit", troubled)
    (warning,) = (line for line in run("tune", save(rows), *QUICK).err.splitlines() if "Warning" in line)
    assert warning.startswith("Warning: ")
    assert "ArithmeticError: out of luck" in warning


def test_another_search_in_the_same_folder_is_refused_and_nothing_changes(rows, save, run, without_pictures):
    run("tune", save(rows), *QUICK)
    before = contents("table")
    for flags in ["--seed", 1], ["--metric", "f1"], ["--model", "svm"], ["--target", "city"], ["--group", "age"]:
        refused = run("tune", "table.csv", *QUICK, *flags)
        assert (refused.status, flags[0][2:] in refused.err) == (1, True)
    rows[5][0] = "19"
    assert "a different table" in run("tune", save(rows), *QUICK).err
    assert contents("table") == before


def test_files_of_the_user_are_never_overwritten(rows, save, run):
    assert "trials.csv would be overwritten" in run("tune", save(rows, "trials.csv"), *QUICK, "--out", ".").err
    bo.minimize(lambda p: p["n"], {"n": bo.Integer(1, 2)}, storage="mine.db")
    Path("mine.html").write_text("my page")
    assert "would be overwritten" in run("report", "mine.db").err
    assert Path("mine.html").read_text() == "my page"


def test_report_takes_any_study_file_even_while_it_runs(run):
    optimizer = bo.Optimizer({"x": bo.Real(0, 1)}, storage="mine.db")
    for census in "No trials yet.", "2 trials: 1 complete, 1 running":
        assert run("report", "mine.db").out == "mine.html\n"
        assert census in Path("mine.html").read_text("utf-8")
        optimizer.tell(optimizer.ask(), 1.0)
        optimizer.ask()


def test_classes_of_one_and_two_rows_are_tuned_with_a_warning(rows, save, run, without_pictures):
    rows[1][4], rows[2][4], rows[3][4] = "once", "twice", "twice"
    assert "'once' has 1 row" in run("tune", save(rows), *QUICK, "--metric", "roc_auc").err
    tuned = run("tune", "table.csv", *QUICK)
    assert (tuned.status, "tested: 'once', 'twice'" in tuned.err) == (0, True)


def test_a_time_limit_ends_the_search_and_jobs_run_in_workers(rows, save, run, without_pictures):
    assert run("tune", save(rows), *QUICK[:-2], "--timeout", 0.001, "--jobs", 2).status == 0
    assert bo.load("table/study.db").stop_reason == "timeout"


def test_labels_and_names_cannot_become_formulas(rows, save, run, without_pictures):
    rows = [[*row[:4], {"sick": "@sick", "Yes": "=1+1", "No": "-1"}[row[4]]] for row in rows]
    run("tune", save(rows), *QUICK, "--target", "@sick")
    assert set(run("predict", "table", "table.csv").cells) == {"'@sick", "'=1+1", "-1"}
    assert [inert(text) for text in ("-", "-1e-05", "-1+A1", "a;=b")] == ["-", "-1e-05", "'-1+A1", "a;'=b"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tune table.csv", "--target"),
        ("tune table.csv --target sikc", "nearest names are 'sick'"),
        ("tune nowhere.csv --target sick", "no file nowhere.csv"),
        ("tune . --target sick", "is a folder"),
        ("tune table.csv --target sick --trials 0", "--trials"),
        ("tune table.csv --target sick --timeout nan", "--timeout"),
        ("tune table.csv --target sick --jobs 0", "--jobs"),
        ("tune table.csv --target sick --model tree", "forest"),
        ("tune table.csv --target sick --metric acuracy", "try 'accuracy'"),
        ("tune table.csv --target sick --metric rmse", "does not measure classification"),
        ("tune table.csv --target weight --metric mean_squared_log_error", "cannot be computed on 'weight'"),
        ("tune table.csv --target sick --metric log_loss --model svm", "no probabilities"),
        ("tune table.csv --target sick --encoding klingon", "--encoding 'klingon'"),
        ("tune table.csv --target sick --out table.csv", "is a file"),
        ("tune table.csv --target sick --group city", "3 groups, too few"),
        ("tune table.csv --target sick --group town", "--group: the table has no column 'town'"),
        ("tune table.csv --target sick --time city", "--time needs dates or numbers"),
        ("tune table.csv --target sick --split random --time seen", "contradicts --time"),
        ("tune table.csv --target sick --sheet data", "--sheet needs a workbook"),
        ("tune table.csv --target sick --drop sick", "other than the target"),
        ("tune table.csv --target sick --positive maybe", "is no class of 'sick'"),
        ("tune table.csv --target city --positive Oslo", "two classes"),
        ("tune table.csv --target sick --storage mysql://me:secret@db/x", "mysql://me:***@db/x"),
        ("status", "name a folder or a study file"),
        ("predict table.csv .", "the folder comes before the table"),
        ("report .", "has no study.db"),
        ("report table.csv", "not a bayesopt study"),
        ("report nowhere", "no study at"),
        ("train", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing_behind(rows, save, run, arguments, cause):
    save(rows)
    refused = run(*arguments.split())
    assert (refused.status in (1, 2), refused.out) == (True, "")
    (line,) = refused.err.splitlines()
    assert line.startswith("Error: ")
    assert cause in line
    assert [path.name for path in Path().iterdir()] == ["table.csv"]


def test_the_demo_leaves_its_report_under_the_current_folder(run, monkeypatch):
    monkeypatch.setattr(tuning, "DEFAULT_TRIALS", 1)
    assert "first rows' predictions: no, yes" in run("demo").out
    assert "Predicting disease in heart.csv" in Path("bayesopt-demo/report.html").read_text("utf-8")
    assert holdout("bayesopt-demo")["tuned"] > 0.75


def test_help_and_status_come_without_loading_scikit_learn():
    folder = Path(__file__).parents[1] / "tabular" / "fixtures" / "folder-v1"
    code = f"import sys; from bayesopt.cli import main; main(['tune', '--help']); main(['status', {str(folder)!r}])"
    printed = subprocess.check_output([sys.executable, "-c", f"{code}; print('sklearn' in sys.modules)"], text=True)
    assert "--target COLUMN" in printed
    assert "4 trials" in printed
    assert printed.endswith("False\n")


def test_an_excluded_trial_is_made_up_for_once_and_the_table_of_trials_says_so(rows, save, run, without_pictures):
    tune = ["tune", save(rows), "--target", "sick", "--model", "linear", "--trials", 2]
    run(*tune)
    run("exclude", "table", 0, "--reason", "a bad disk")
    assert ["which has 1 trial." in run(*tune).err for _ in range(2)] == [True, False]
    with open("table/trials.csv") as file:
        states = [trial["state"] for trial in csv.DictReader(file)]
    assert len(states) == 3 and states[0] == "excluded"
