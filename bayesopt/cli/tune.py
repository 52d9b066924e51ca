"""The commands tune, predict and demo."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from bayesopt.cli.flags import StorageOption, StudyNameOption, check_jobs, check_timeout
from bayesopt.datasets import HEART, HEART_TARGET
from bayesopt.messages import InputError, counted, listed, number, say
from bayesopt.output.spreadsheet import as_csv
from bayesopt.space.labels import formatted
from bayesopt.study.result import Result
from bayesopt.tabular.request import DEFAULT_TRIALS, Effort, Notation, Request, shown

if TYPE_CHECKING:
    from bayesopt.report.holdout import Holdout

METRICS = (
    "Such as accuracy, balanced_accuracy, f1, roc_auc, log_loss, r2, rmse, mae, or another of scikit-learn's scorers. "
    "By default accuracy (balanced, if one class has 80% of the rows) or r2."
)
Family = Literal["forest", "boosting", "linear", "svm", "neighbors", "auto"]
Task = Literal["classification", "regression"]
Decimal = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]
TableArgument = Annotated[
    Path, Argument(metavar="TABLE", help="A CSV, TSV, Excel or Parquet file with a row of names.")
]
EncodingOption = Annotated[
    str | None, Option(metavar="NAME", help="Of a text file, such as cp1252 or utf-16. By default UTF-8.")
]
DecimalOption = Annotated[Decimal | None, Option(help="The decimal mark, if the table leaves open what 1,234 is.")]
DateOrderOption = Annotated[DateOrder | None, Option(help="Day or month first, if the table leaves 01/02/2024 open.")]
SheetOption = Annotated[str | None, Option(metavar="NAME", help="Of a workbook. By default the one with the columns.")]
MissingOption = Annotated[
    list[str] | None, Option(metavar="CODE", help="Such as -999: a cell that holds it is empty. May be repeated.")
]


def tune(
    table: TableArgument,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    model: Annotated[Family | None, Option(help="By default forest; auto searches all under one budget.")] = None,
    task: Annotated[Task | None, Option(help="By default it is told from the target's values.")] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help=METRICS)] = None,
    trials: Annotated[
        int | None,
        Option(min=1, metavar="N", help=f"In all, earlier runs included. {DEFAULT_TRIALS} if there is no --timeout."),
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For the whole command, report included.")] = None,
    jobs: Annotated[int, Option(metavar="N", help="How many trials run at once; -1 is one a core.")] = 1,
    seed: Annotated[
        int | None, Option(min=0, max=2**32 - 1, metavar="N", help="Fixes the test rows and the search. By default 0.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default a folder here, named after the table.")] = None,
    encoding: EncodingOption = None,
    decimal: DecimalOption = None,
    date_order: DateOrderOption = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows that share its value, such as a patient's, are never split.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="Test on the latest rows, and learn from earlier ones.")
    ] = None,
    drop: Annotated[list[str] | None, Option(metavar="COLUMN", help="Do not learn from it. May be repeated.")] = None,
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Its values are labels, even if numbers. May be repeated.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="LABEL", help="Of two classes, the one to find.")] = None,
    storage: StorageOption = None,
    study_name: StudyNameOption = None,
    split: Annotated[
        Literal["random"] | None, Option(help="Even if the rows look like a series, or an identifier repeats.")
    ] = None,
    sheet: SheetOption = None,
    missing: MissingOption = None,
) -> None:
    """Tune a model that predicts one column from the others.

    A fifth of the rows are held out to test it. The study, the model, trials.csv and report.html go into one folder.
    Run it again to resume, or with more --trials to go further.
    """
    check_timeout(timeout)
    check_jobs(jobs)
    if split and (group or time):
        raise InputError(f"--split random contradicts {'--group' if group else '--time'}: give one of them")
    columns = group, time, drop or None, categorical or None
    request = Request(target, task, model, metric, seed, *columns, positive, split)
    notation = Notation(encoding, decimal, date_order, sheet, missing or None)
    out = out or Path(Path(table.name.removesuffix(".gz")).stem)
    effort = Effort(trials, timeout, jobs, sys.stderr.isatty(), storage, study_name)
    from bayesopt.tabular.tuning import tune_table  # which takes seconds of the timeout

    study, result, holdout = tune_table(table, out, request, effort, notation, say)
    print(_summary(result, holdout, shown(study.setup.metric)[0]))
    print(f"\nReport: {study.page}")


def _summary(result: Result, holdout: "Holdout", metric: str) -> str:
    from bayesopt.report.answers import helped
    from bayesopt.report.holdout import misses

    # Beside model=forest, "max_features (forest)" needs no brackets.
    settings = ", ".join(f"{name.split(' (')[0]}={formatted(value)}" for name, value in result.best_params.items())
    better = "higher" if result.direction == "maximize" else "lower"
    width = max(len(name) for name, _ in holdout.scores)
    lines = [
        f"Best of {counted(len(result.trials), 'trial')}: {settings}",
        f"Test {metric} on {holdout.n_rows:,} held-out rows ({better} is better):",
        *(f"  {name:<{width}}  {number(score)}" for name, score in holdout.scores),
    ]
    if holdout.interval:
        lines.append("The tuned model's 95% interval is {} to {}.".format(*map(number, holdout.interval)))
    lines.append(misses(holdout))
    if holdout.leading:
        lines.append(f"It leans most on {listed(holdout.leading[:5])}.")
    else:
        lines.append("Which columns matter? Cannot tell.")
    lines.append(f"Did tuning help? {helped(result, holdout).headline}.")
    return "\n".join([*lines, f"Verdict: {holdout.verdict}. {holdout.reason}"])


def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that tune wrote.")],
    table: TableArgument,
    encoding: EncodingOption = None,
    decimal: DecimalOption = None,
    date_order: DateOrderOption = None,
    proba: Annotated[bool, Option("--proba", help="Add a column P(label) for each class.")] = False,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Copy it before the prediction. May be repeated.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Of two classes, answer the positive one from this probability on.")
    ] = None,
    sheet: SheetOption = None,
    missing: MissingOption = None,
) -> None:
    """Print a prediction for each row of a table, as CSV.

    The columns may come in any order, with or without the target.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold must be a probability from 0 to 1, got {threshold:g}")
    from bayesopt.tabular.predicting import Model, predictions

    notation = Notation(encoding, decimal, date_order, sheet, missing or None)
    columns = predictions(Model(folder, say), table, notation, keep or (), proba, threshold)
    text = as_csv(zip(*columns, strict=True))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # or a label could be lost to the locale
    print(text, end="", flush=True)


def demo() -> None:
    """Tune and predict on the bundled heart disease table.

    The results go into the folder bayesopt-demo.
    """
    from bayesopt.tabular.predicting import Model, predictions

    tune(HEART, HEART_TARGET, out=(out := Path("bayesopt-demo")))
    (answers,) = predictions(Model(out, say), HEART, Notation(), keep=(), proba=False, threshold=None)
    print(f"\nThe first rows' predictions: {', '.join(answers[1:6])}")
    print("For a table of your own: bayesopt tune TABLE --target COLUMN")
