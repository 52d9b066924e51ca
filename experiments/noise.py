"""What `estimated_best`, `confirm` and the report make of noisy objectives. Writes reports/noise/.

python -m experiments.noise
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

import bayesopt as bo
from bayesopt.report.answers import helped
from bayesopt.report.bounds import on_bounds
from bayesopt.trial import Params
from experiments.benchmark.tasks import MAIN, STRESS
from experiments.pages import gain, wide, write_table
from experiments.records import REPORTS, Row, collect, rounded

REPORT = REPORTS / "noise"
SEEDS, CHECKPOINTS = range(1000, 1020), (20, 50)


def cube(n_axes: int) -> dict[str, bo.Real]:
    return {f"x{axis}": bo.Real(0, 1) for axis in range(n_axes)}


def offsets(params: Params, centre: float) -> np.ndarray:
    return np.array(list(params.values())) - centre


def network(params: Params) -> float:
    """Flat near its best, and steep where the rate is too high."""
    rate = np.log10(params["rate"]) + 3
    return 0.02 * rate**2 + 0.05 * max(rate, 0) ** 3 + 0.2 / params["depth"] + 0.05 * (params["solver"] != "adam")


MIXED = {
    "rate": bo.Real(1e-6, 1, log=True),
    "depth": bo.Integer(1, 8),
    "solver": bo.Categorical(["sgd", "adam", "rms"]),
}
# The space, the true loss, and the deviation of the noise.
TASKS: dict[str, tuple[dict, Callable[[Params], float], float]] = {
    "bowl, 3 parameters": (cube(3), lambda p: (offsets(p, 0.25) ** 2).sum() / 2, 0.02),
    "cone, 4 parameters": (cube(4), lambda p: abs(offsets(p, 0.3)).sum(), 0.1),
    "mixed, 3 parameters": (MIXED, network, 0.02),
    "slope to a bound, 3 parameters": (cube(3), lambda p: p["x0"] + (p["x1"] - 0.3) ** 2, 0.1),
    "pure noise, 2 parameters": (cube(2), lambda p: 0.0, 1.0),
    "pure noise, 6 parameters": (cube(6), lambda p: 0.0, 1.0),
}


def measure(task: str, noisy: bool, seed: int) -> Row:
    space, truth, deviation = TASKS[task]
    rng = np.random.default_rng([seed, *task.encode()])
    whole = bo.minimize(
        lambda p: truth(p) + noisy * rng.normal(0, deviation), space, n_trials=CHECKPOINTS[-1], random_state=seed
    )
    checks = []
    for n_trials in CHECKPOINTS:
        result = replace(whole, trials=whole.trials[:n_trials])
        estimate = result.estimated_best
        figures = {
            "luck": truth(result.best_params) - result.best_value,
            "error": truth(estimate.params) - estimate.value,
            "std": estimate.std,
            "saved": truth(result.best_params) - truth(estimate.params),
        }
        checks.append(
            {name: round(float(figure / deviation), 4) for name, figure in figures.items()}
            | {
                "trials": n_trials,
                "differs": bool(estimate.value != result.best_value),
                "gain": helped(result, None).headline.startswith("Yes"),
                "widen": on_bounds(result).headline.startswith("Yes"),
            }
        )
    return {"checks": checks}


N_RUNS, CONFIRMED = 60, (1, 5)  # in all; and the settings that get three of them each


def to_confirm() -> dict[str, tuple[dict, Callable[[Params], float], float]]:
    hartmann, cells = STRESS["noisy"](), MAIN["nas/imagenet"]()
    return {name: task for name, task in TASKS.items() if not name.startswith("pure")} | {
        "Hartmann, 6 parameters": (hartmann.space, hartmann.loss, hartmann.noise),
        "network cells, 6 categories": (cells.space, cells.loss, 1.0),
    }


def measure_confirming(task: str, seed: int) -> Row:
    """Each way is the same search, cut short by the runs that it keeps for confirming."""
    space, truth, deviation = to_confirm()[task]

    def objective(params: Params, trial: bo.RunningTrial) -> float:
        return truth(params) + np.random.default_rng([seed, trial.number, *task.encode()]).normal(0, deviation)

    whole = bo.minimize(objective, space, n_trials=N_RUNS, random_state=seed)
    picks = {"`best_trial`": replace(whole.estimated_best, params=whole.best_params, value=whole.best_value, std=0)}
    picks["`estimated_best`"] = whole.estimated_best
    for confirm in CONFIRMED:
        with tempfile.TemporaryDirectory() as folder:
            options = {"n_trials": N_RUNS - 3 * confirm, "storage": f"{folder}/study.db"}
            replace(whole, trials=whole.trials[: options["n_trials"]]).save(options["storage"])
            picks[f"`confirm={confirm}`"] = bo.minimize(objective, space, confirm=confirm, **options).estimated_best
    figures = {way: np.array([truth(pick.params), pick.value, pick.std]) / deviation for way, pick in picks.items()}
    return {
        "picks": [
            {"way": way, "true": a, "value": b, "std": c} for way, row in figures.items() for a, b, c in [rounded(row)]
        ]
    }


def confirming() -> None:
    keys = [{"task": task, "seed": seed} for task in to_confirm() for seed in SEEDS]
    runs = pd.json_normalize(
        collect(REPORT / "raw" / "confirm.jsonl", keys, measure_confirming), "picks", ["task", "seed"]
    )
    runs["error"] = runs["true"] - runs["value"]
    runs["worse"] = runs["true"] - runs.groupby(["task", "seed"])["true"].transform("first")
    runs["covered"] = runs["error"].abs() <= 2 * runs["std"]
    ways, tasks = runs.groupby("way", sort=False), runs.groupby(["task", "way"], sort=False)
    summary = {
        "true loss": ways["worse"].agg(gain, 2),
        "mean error": ways["error"].mean().map("{:.2f}".format),
        "`std`": ways["std"].mean().map("{:.2f}".format),
        "within 2 std": ways["covered"].mean().map("{:.0%}".format),
    }
    write_table(REPORT, "confirm", pd.DataFrame(summary))
    cells = tasks["worse"].agg(gain, 2) + ", " + tasks["covered"].mean().map("{:.0%}".format)
    write_table(REPORT, "confirm by task", wide(cells).iloc[:, 1:])


def main() -> None:
    keys = [
        {"task": task, "noisy": noisy, "seed": seed}
        for task in TASKS
        for noisy in ([True] if task.startswith("pure") else [True, False])
        for seed in (SEEDS if noisy else SEEDS[:5])
    ]
    rows = collect(REPORT / "raw" / "runs.jsonl", keys, measure)
    runs = pd.json_normalize(rows, "checks", ["task", "noisy"])
    runs["covered"], runs["miss"] = runs["error"].abs() <= 2 * runs["std"], runs["error"].abs()
    noisy = runs[runs["noisy"].astype(bool)].groupby(["task", "trials"], sort=False)

    def means(**titles: str) -> pd.DataFrame:
        return noisy[list(titles)].mean().rename(columns=titles).map("{:.2f}".format)

    def counts(**titles: str) -> pd.DataFrame:
        return noisy[list(titles)].sum().rename(columns=titles).map(f"{{}} of {len(SEEDS)}".format)

    errors = means(luck="luck of the best", error="mean error", miss="mean absolute error", saved="true gain")
    write_table(REPORT, "estimates", errors.join(counts(differs="noise seen", covered="within 2 std")))
    write_table(REPORT, "answers", counts(gain="tuning helped", widen="widen a bound"))
    exact = runs[~runs["noisy"].astype(bool)].groupby("trials")
    summary = exact.agg(studies=("gain", "size"), differs=("differs", "sum"), gain=("gain", "sum"))
    write_table(REPORT, "exact", summary.rename(columns={"differs": "estimate differs", "gain": "tuning helped"}))


if __name__ == "__main__":
    main()
    confirming()
