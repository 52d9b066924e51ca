import json
import socket
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import bayesopt as bo
from bayesopt.cli import main
from bayesopt.cli.flags import address_of
from bayesopt.dashboard import app, door, watching
from bayesopt.report import answers, render
from bayesopt.tabular.folder.files import OUTCOME

SPACE = {
    "model": bo.Categorical(["tree", 1, "1"]),
    "rate": bo.Real(1e-4, 1, log=True),
    "depth": bo.Integer(1, 9, when={"model": ["tree"]}),
}


def loss(params):
    return (np.log10(params["rate"]) + 2) ** 2 + params.get("depth", 10) / 10


def site(where, read_only=False, key=b"key"):
    served = app.create(watching.Studies(where, address_of), read_only)
    return served, door.guard(served, "127.0.0.1", key, read_only)


def visitor(where, **options):
    served, token = site(where, **options)
    client = served.test_client()
    assert client.get(f"/?token={token}").status_code == 200
    return client


def ask(client, path, study="study.db", **query):
    response = client.get(f"/api/{path}", query_string={"study": study, **query})
    assert response.status_code == 200, response.text
    return json.loads(response.text, parse_constant=pytest.fail)  # a browser reads no NaN


def act(client, action, **body):
    return client.post(f"/api/{action}?study=study.db", json=body)


@pytest.fixture
def optimizer(path):
    optimizer, rng = bo.Optimizer(SPACE, storage=path), np.random.default_rng(0)
    for number in range(24):
        params = {"model": "tree", "depth": int(rng.integers(1, 10))} if number % 4 else {"model": 1}
        params["rate"] = 10 ** rng.uniform(-4, 0)
        optimizer.add(params, loss(params))
    return optimizer


@pytest.fixture
def client(optimizer, tmp_path):
    return visitor(tmp_path)


def test_every_address_needs_the_token_or_its_cookie(tmp_path):
    served, token = site(tmp_path)
    for address in "/", "/static/page.js", "/plotly.js", "/api/studies", "/nowhere":
        for given in "", "?token=", "?token=é", f"?token={token[:-1]}":
            assert served.test_client().get(address + given).status_code == 401
    cookie = served.test_client().get(f"/?token={token}").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and token not in cookie


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://localhost:81"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}, {"Host": "other.example"}],
)
def test_another_site_can_neither_read_nor_act(optimizer, path, headers):
    served, token = site(path)
    client, query = served.test_client(), f"study=study.db&token={token}"
    assert client.get(f"/api/trials?{query}", headers=headers).status_code == 403
    assert client.post(f"/api/exclude?{query}", json={"trial": 0, "reason": "x"}, headers=headers).status_code == 403
    assert bo.load(path).trials[0].excluded is None
    assert client.get(f"/api/trials?{query}", headers={"Origin": "http://localhost"}).status_code == 200


def test_a_cookie_key_lasts_for_its_own_scope_alone(tmp_path):
    file = tmp_path / "new" / "key"
    assert door.cookie_key(file, "runs", True) == door.cookie_key(file, "runs", True)
    assert door.cookie_key(file, "runs", True) != door.cookie_key(file, "runs", False)
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    assert door.cookie_key(file / "unwritable", "runs") != door.cookie_key(file / "unwritable", "runs")


def test_read_only_is_enforced_by_the_server(optimizer, path):
    client, before = visitor(path, read_only=True), path.read_bytes()
    for action in "stop", "exclude", "include", "enqueue":
        refusal = act(client, action, trial=0, reason="x", setting={"param.rate": 0.5})
        assert refusal.status_code == 403 and "--read-only" in refusal.text
    assert "<form" not in ask(client, "trial", trial=0)["html"] and path.read_bytes() == before


def test_only_the_studies_of_its_place_are_served(optimizer, tmp_path, path):
    (folder := tmp_path / "served").mkdir()
    (folder / "link.db").symlink_to(path)
    client = visitor(folder)
    for name in "../study.db", str(path), "link.db":
        assert client.get("/api/trials", query_string={"study": name}).status_code == 404


def test_a_log_is_shown_by_its_end_and_a_link_in_its_place_is_not(tmp_path):
    (tmp_path / "space.toml").write_text("[x]\nlow = 0.0\nhigh = 1.0\n")
    program = [sys.executable, "-c", "print('.' * 99999, '<b>postgresql://me:secret@host/db', 'loss={x}', sep='\\n')"]
    flags = [
        "--space",
        str(tmp_path / "space.toml"),
        "--metric",
        "loss",
        "--trials",
        "2",
        "--out",
        str(tmp_path / "out"),
    ]
    assert main(["run", *flags, *program]) == 0
    (tmp_path / "out/logs/1.log").unlink()
    (tmp_path / "out/logs/1.log").symlink_to(tmp_path / "space.toml")
    client = visitor(tmp_path / "out")
    shown = ask(client, "trial", trial=0)["html"]
    assert "&lt;b&gt;postgresql://me:***@host/db" in shown and len(shown) < 70_000
    assert "low = " not in ask(client, "trial", trial=1)["html"]


def test_a_password_is_hidden_wherever_a_long_text_is_cut(client, optimizer):
    for padding in range(70, 100, 6):
        text = f"{'e' * padding} postgresql://me:QQQQQQQQQQQQ@host/db {'.' * 3000} password=QQ"
        optimizer.tell(optimizer.ask(), OSError(text))
        optimizer.tell(optimizer.ask(), bo.Outcome(1.0, metadata={"source": text}))
    for part in "trials", "answers", "trial":
        shown = json.dumps(ask(client, part, trial=24))
        assert "postgresql://me:" in shown and "Q" not in shown


def test_a_password_with_a_quote_in_it_is_hidden_whole(client, optimizer):
    optimizer.tell(optimizer.ask(), OSError("no answer from postgresql://me:Q'QQ@host/db today"))
    assert "no answer from postgresql://me:***@host/db today" in ask(client, "trial", trial=24)["html"]


def test_an_update_holds_only_what_changed(client, optimizer):
    first = ask(client, "trials")
    assert len(first["rows"]) == 24 and "rows" not in ask(client, "trials", since=first["version"])
    trial = optimizer.ask()
    optimizer.report(trial, 0.5)
    second = ask(client, "trials", since=first["version"])
    assert [(row["trial"], row["state"], row["steps"]) for row in second["rows"]] == [(24, "running", 1)]
    assert ask(client, "curves", trial=24) == {"24": {"x": [1], "y": [0.5]}}
    listed = ask(client, "studies")
    assert listed["rows"]["study.db"]["best"] == optimizer.result().best_value
    assert ask(client, "studies", since=listed["version"])["rows"] == {}


def test_the_answers_are_those_of_the_report(client, path):
    result, shown = bo.load(path), ask(client, "answers")["html"]
    cards = shown.split('<section class="card">')[1:]
    assert len(cards) == 4 and all(card.strip() in render(result, "study") for card in cards)
    assert dict(ask(client, "importances")["shares"]["0"]) == result.importances()
    assert not ask(client, "importances")["doubt"]


def test_the_importances_of_noise_come_with_a_doubt(path):
    optimizer = bo.Optimizer({"x": bo.Real(0, 1), "y": bo.Real(0, 1)}, storage=path)
    for x, y, value in np.random.default_rng(0).random((20, 3)):
        optimizer.add({"x": x, "y": y}, value)
    assert "chance" in ask(visitor(path), "importances")["doubt"]


def test_a_slow_answer_holds_up_nothing_else(client, monkeypatch):
    begun, others_done = threading.Event(), threading.Event()

    def slow(*_):
        begun.set()
        return answers.Answer("In time" if others_done.wait(30) else "Late", "")

    monkeypatch.setattr(answers, "more_trials", slow)
    second = client.application.test_client()
    cookie = client.get_cookie(client.application.config["SESSION_COOKIE_NAME"])
    second.set_cookie(cookie.key, cookie.value)
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(ask, second, "answers")
        assert begun.wait(30) and all(ask(client, path) for path in ["trials", "importances", "slices", "contour"])
        others_done.set()
    assert "In time" in answer.result()["html"]


def test_what_if_predicts_the_objective_along_the_parameters_that_apply(client):
    setting = {"param.model": "tree #1", "param.rate": 0.1, "param.depth": 5}
    found = ask(client, "slices", setting=json.dumps(setting))
    low, mean, high = (found["predictions"]["0"][key][0] for key in ("low", "mean", "high"))
    assert low < mean < high and mean == pytest.approx(1.5, abs=0.1)
    rate = found["parameters"][1]
    assert rate["mean"] == pytest.approx([loss({"rate": x, "depth": 5}) for x in rate["x"]], abs=0.3)
    plane = ask(client, "contour", setting=json.dumps(setting), key=["param.depth", "param.rate"])
    depths, rates = plane["grids"]
    assert plane["mean"] == pytest.approx([loss({"rate": r, "depth": d}) for r in rates for d in depths], abs=0.4)
    other = ask(client, "slices", setting=json.dumps({"param.model": "1 #2"}))["parameters"]
    assert [("mean" in each, each["active"]) for each in other] == [(True, True), (True, True), (False, False)]


def test_what_if_follows_a_space_that_has_changed(client, path):
    space = {"model": bo.Categorical([1, "tree"]), "rate": bo.Real(1e-2, 1, log=True), "depth": SPACE["depth"]}
    ask(client, "trials")
    bo.Optimizer(space, storage=path, update_space=True)
    assert len(ask(client, "trials")["rows"]) == 24
    found = ask(client, "slices", setting=json.dumps({"param.model": "tree", "param.rate": 0.1, "param.depth": 5}))
    assert found["predictions"]["0"]["mean"] == pytest.approx([1.5], abs=0.1)


def test_an_enqueued_setting_is_the_next_trial_without_what_does_not_apply(client, optimizer):
    assert act(client, "enqueue", setting={"param.model": "1 #3", "param.rate": 0.25, "param.depth": 3}).json["said"]
    assert ask(client, "trials")["waiting"] == ["model=1, rate=0.25"]
    assert optimizer.ask().params == {"model": "1", "rate": 0.25}


def test_an_exclusion_reaches_the_answers_at_once_and_is_undone(client):
    first = ask(client, "trials")
    ask(client, "answers")
    act(client, "exclude", trial=first["best"][0], reason="leak")
    second = ask(client, "trials", since=first["version"])
    assert [row["state"] for row in second["rows"]] == ["excluded"] and second["best"] != first["best"]
    assert ask(client, "answers")["trials"] == 23
    act(client, "include", trial=first["best"][0])
    assert ask(client, "trials")["best"] == first["best"]


@pytest.mark.parametrize(
    ("action", "body", "reason"),
    [
        ("stop", {"trial": None}, "nothing to stop"),
        ("stop", {"trial": 3}, "has ended"),
        ("stop", {"trial": "3"}, "not what stop takes"),
        ("exclude", {"trial": 99, "reason": "x"}, "no trial 99"),
        ("exclude", {"trial": 1, "reason": " "}, "says why"),
        ("enqueue", {"setting": {"param.rate": 2}}, "rate cannot be 2"),
        ("enqueue", {"setting": {}}, "was tried"),
        ("enqueue", {"setting": []}, "must be an object"),
    ],
)
def test_a_refusal_says_why(client, action, body, reason):
    refusal = act(client, action, **body)
    assert refusal.status_code in (400, 409) and reason in refusal.text


def test_a_damaged_or_too_new_file_gets_a_sentence_and_hides_no_other(client, tmp_path, path):
    (tmp_path / "cut.db").write_bytes(path.read_bytes()[:3000])
    (tmp_path / "new.db").write_bytes(path.read_bytes())
    with closing(sqlite3.connect(tmp_path / "new.db")) as db:
        db.execute("PRAGMA user_version = 99")
    rows = ask(client, "studies")["rows"]
    assert "damaged" in rows["cut.db"]["problem"] and "newer" in rows["new.db"]["problem"]
    assert rows["study.db"]["trials"] == 24 and "newer" in client.get("/api/trials?study=new.db").text


@pytest.mark.parametrize("name", ["version1.db", "version2.db", "empty", "odd"])
def test_every_part_answers_for_old_empty_and_odd_studies(name, path, caplog):
    caplog.set_level("ERROR", "bayesopt")  # pytest-xdist cannot send a log that holds a lone surrogate
    if name.endswith(".db"):
        path.write_bytes((Path(__file__).parents[1] / "storage" / name).read_bytes())
    else:
        optimizer = bo.Optimizer({"x\udc80": bo.Real(-1e308, 1e308), "one": bo.Integer(3, 3)}, storage=path)
        for value in [1e308, -1e308, 1, 2, 3, 4] * (name == "odd"):
            optimizer.report(trial := optimizer.ask(), float("inf"))
            optimizer.tell(trial, bo.Outcome(value, metadata={"nan": float("nan"), "text": "\udc80"}))
    client = visitor(path)
    count = ask(client, "trials")["count"]
    assert count == len(bo.load(path).trials)
    for part in ["answers", "importances", "slices", "contour", "progress", *["trial", "curves"] * bool(count)]:
        ask(client, part, trial=0)


def test_a_folder_of_tune_reads_as_its_report_does(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(["x,y", *(f"{n % 17},{n % 17 * 2 + n % 3}.5" for n in range(60))]))
    flags = ["--target", "y", "--model", "linear", "--trials", "6", "--out", str(tmp_path / "out")]
    assert main(["tune", str(tmp_path / "t.csv"), *flags]) == 0
    client, report = visitor(tmp_path / "out"), (tmp_path / "out/report.html").read_text("utf-8")
    (outcome := tmp_path / "out" / OUTCOME).rename(tmp_path / "later")  # it is written after the last trial
    shown = ask(client, "trials")
    assert "useful" not in ask(client, "answers")["html"]
    (tmp_path / "later").rename(outcome)
    assert ask(client, "trials", since=shown["version"])["model"] != shown["model"]
    assert "Verdict: useful" in report and '"headline">useful' in ask(client, "answers")["html"]
    headline = shown["leader"].partition("★ ")[2].partition("</p>")[0]
    assert f'"headline">{headline}</p>' in report and not any("__" in each["label"] for each in shown["columns"])
    assert act(client, "enqueue", setting={shown["columns"][3]["key"]: 0.123}).status_code == 200
    assert 0.123 in bo.StoredStudy(tmp_path / "out/study.db").waiting()[0].values()


def test_the_list_shows_an_error_of_tune_as_a_positive_number(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(["x,y", *(f"{n % 17},{n % 17 * 2 + n % 3}.5" for n in range(60))]))
    flags = ["--target", "y", "--model", "linear", "--metric", "mae", "--trials", "1", "--out", str(tmp_path / "out")]
    assert main(["tune", str(tmp_path / "t.csv"), *flags]) == 0
    (row,) = ask(visitor(tmp_path / "out"), "studies")["rows"].values()
    assert (row["best"], row["goal"]) == (-bo.load(tmp_path / "out/study.db").best_value, "minimize")


def test_the_command_names_what_is_missing(tmp_path, capsys, monkeypatch):
    assert main(["dashboard", str(tmp_path / "typo")]) == 1 and "no folder or study" in capsys.readouterr().err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["dashboard", str(tmp_path), "--port", str(taken.getsockname()[1])]) == 1
    assert "--port 0" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "waitress", None)
    assert main(["dashboard", str(tmp_path)]) == 1 and "extra 'dashboard'" in capsys.readouterr().err
