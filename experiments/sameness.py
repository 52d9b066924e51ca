"""Shows that a commit changed no behaviour: seeded suggestions, stored rows and the commands' output are as before.

python -m experiments.sameness BEFORE [AFTER]    # two commits; without AFTER, the working tree
"""

import difflib
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
BY_CHANCE = {"token", "started", "duration", "owner"}  # columns that no seed fixes
TIMES = re.compile(r'(_time\\*": |seconds\\*": |"changed": )[\d.e-]+|[\d.e-]+ (s|min)\b')
PROGRAM = "import sys; [print('loss =', float(sys.argv[1]) + 1 / epoch) for epoch in range(1, 6)]"
COMMANDS = [
    ["run", "--space=space.toml", "--metric=loss", "--trials=4", "--seed=0", "--", "python", "-c", PROGRAM, "{x}"],
    ["status", "bayesopt-run"],
    ["tune", "heart.csv", "--target=disease", "--model=forest", "--trials=3", "--seed=0", "--out=tuned"],
    ["predict", "tuned", "heart.csv"],
]


def studies() -> None:
    from sklearn.datasets import load_iris
    from sklearn.svm import SVC
    from xgboost import XGBClassifier

    import bayesopt as bo

    space = {"kind": bo.Categorical(["a", "b"]), "x": bo.Real(0, 1), "n": bo.Integer(1, 9, when={"kind": ["a"]})}

    def loss(params: dict[str, Any]) -> Any:
        return (params["x"] - 0.3) ** 2 + params.get("n", 4) / 20

    def training(params: dict[str, Any]) -> Any:
        for epoch in range(1, 9):
            yield bo.Outcome(loss(params) + 1 / epoch, metadata={"epoch": epoch}, cost=epoch)

    def two(params: dict[str, Any]) -> Any:
        return None if params["x"] > 0.9 else bo.Outcome((loss(params), params["x"]), [0.1 - params["x"]])

    first = bo.minimize(training, space, budget=80, enqueue=[{"kind": "b"}], storage="steps.db", random_state=0)
    bo.optimize(two, space, direction=["minimize", "maximize"], n_trials=12, storage="two.db", random_state=0)
    options = {"storage": "reused.db", "warm_start": first, "where": lambda p: p["x"] > 0.05, "random_state": 0}
    bo.minimize(loss, space, n_trials=6, **options)
    bo.minimize(loss, space | {"x": bo.Real(0.2, 2)}, n_trials=10, update_space=True, retry_failed=True, **options)
    plane = {"x": bo.Real(0, 1), "n": bo.Real(1, 9)}
    source = bo.minimize(loss, plane, n_trials=25, random_state=0)
    bo.minimize(loss, plane | {"n": bo.Real(2, 8)}, n_trials=20, warm_start=source, storage="warm.db", random_state=0)
    optimizer = bo.Optimizer(space, storage="by-hand.db", random_state=0)
    optimizer.add({"kind": "b", "x": 0.5}, 0.4)
    for _ in range(5):
        for trial in optimizer.ask(), optimizer.ask():
            for epoch in range(1, 9):
                if optimizer.report(trial, value := loss(trial.params) + 1 / epoch):
                    break
            optimizer.tell(trial, value, metadata={"epoch": epoch})
    search = bo.BayesSearchCV(SVC(), {"C": bo.Real(1e-3, 1e3, log=True)}, storage="search.db", random_state=0)
    search.fit(*load_iris(return_X_y=True))
    trees = {"n_estimators": bo.Integer(1, 60), "learning_rate": bo.Real(0.1, 1)}
    bo.BayesSearchCV(XGBClassifier(n_jobs=1), trees, storage="trees.db", random_state=0).fit(
        *load_iris(return_X_y=True)
    )


def print_rows(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        for table in "study", "trials", "queue", "steps":
            for row in map(dict, db.execute(f"SELECT * FROM {table} ORDER BY 1, 2")):
                # The heartbeat's commits fall by the clock, and a search's cost is in seconds.
                hidden = BY_CHANCE | {"revision"} | ({"cost"} if "folds" in row.get("metadata", "") else set())
                print(path, table, {name: value for name, value in row.items() if name not in hidden})


def probe() -> None:
    """Runs in an empty folder, on whichever bayesopt is first on the path."""
    from importlib.resources import files

    studies()
    Path("space.toml").write_text("[x]\nlow = 0.0\nhigh = 1.0\n")
    Path("heart.csv").write_bytes((files("bayesopt.datasets") / "heart.csv").read_bytes())
    for words in COMMANDS:
        done = subprocess.run([sys.executable, "-m", "bayesopt", *words], capture_output=True, text=True, check=True)
        print(done.stdout + done.stderr)
    for path in sorted(Path().rglob("*.db")):
        print_rows(path)


def behaviour(commit: str | None) -> list[str]:
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as folder:
        if commit:
            archive = subprocess.check_output(["git", "archive", commit, "bayesopt"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        env = os.environ | {"PYTHONPATH": source if commit else str(ROOT)}
        output = subprocess.check_output([sys.executable, "-P", __file__, "--probe"], cwd=folder, env=env, text=True)
    return TIMES.sub("TIME", output.replace(folder, "")).splitlines()


if __name__ == "__main__":
    if sys.argv[1:] == ["--probe"]:
        probe()
    elif len(sys.argv) in (2, 3):
        before, after = behaviour(sys.argv[1]), behaviour(sys.argv[2] if sys.argv[2:] else None)
        differences = list(difflib.unified_diff(before, after, "before", "after", lineterm="", n=0))
        print("\n".join(differences) or f"The same, in {len(before)} lines.")
        sys.exit(bool(differences))
    else:
        sys.exit(__doc__)
