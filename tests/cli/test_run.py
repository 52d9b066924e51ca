import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import loky
import psutil
import pytest

import bayesopt as bo
from bayesopt.report import GENERATOR
from bayesopt.run.process_tree import is_alive

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the programs are shell scripts")

# It starts a child, an orphan in a session of its own, and perhaps one that is deaf to SIGTERM.
FAMILY = """
    trap 'echo polite; exit' TERM
    sleep 60 & echo $! >> pids
    (perl -MPOSIX -e 'setsid; sleep 60' & echo $! >> pids)
    [ -n "$DEAF" ] && (trap '' TERM; sleep 60 & echo $! >> pids)
    echo $$ >> pids
"""


@pytest.fixture(autouse=True)
def space(in_a_folder_of_its_own, monkeypatch):
    monkeypatch.setattr("bayesopt.report.render", lambda *given, **options: GENERATOR)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    Path("space.toml").write_text("[n]\nlow = 1\nhigh = 9\n")


def words(script, *flags, trials=1, metric="loss"):
    Path("train.sh").write_text(script)
    options = ["--space", "space.toml", "--metric", metric, "--seed", 0, "--trials", trials, *flags]
    return ["run", *map(str, options), "--", "sh", "train.sh", "{n}"]


def trials():
    return bo.load("bayesopt-run/study.db").trials


def log(number=0):
    return Path(f"bayesopt-run/logs/{number}.log").read_bytes()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def family_has_ended():
    def lives(pid):
        with suppress(psutil.NoSuchProcess):
            return is_alive(psutil.Process(int(pid)))

    pids = Path("pids").read_text().split()
    return len(pids) >= 3 and not any(map(lives, pids))


def test_a_program_is_tuned_and_resumed_as_a_function_would_be(run):
    script = 'echo "val_loss=0 loss=99"; echo "loss: $(( ($1 - 7) * ($1 - 7) ))"'
    assert run(*words(script, trials=3)).status == 0
    done = run(*words(script, trials=8))
    same = bo.minimize(lambda p: (p["n"] - 7) ** 2, {"n": bo.Integer(1, 9)}, n_trials=8, random_state=0).trials
    assert [(t.params, t.value, t.curve) for t in trials()] == [(t.params, t.value, (99, t.value)) for t in same]
    assert "Best command: sh train.sh 7\n" in done.out and "trial 7 gave" in done.err
    assert Path("bayesopt-run/report.html").exists() and run("status", "bayesopt-run").out in done.out


def test_the_program_is_told_its_trial_and_each_running_one_has_its_own_gpu(run):
    script = """
        mkdir "gpu$CUDA_VISIBLE_DEVICES" || exit
        touch "started$BAYESOPT_WORKER"; until [ -e started0 -a -e started1 ]; do sleep 0.02; done
        echo "[$BAYESOPT_PARAMS, $BAYESOPT_TRIAL, $BAYESOPT_WORKER, $CUDA_VISIBLE_DEVICES]"; echo "loss=$1"
        rmdir "gpu$CUDA_VISIBLE_DEVICES"
    """
    assert "(maximize)" in run(*words(script, "--gpus", "3, 5", "--maximize", trials=5)).out
    for trial in trials():
        params, number, worker, gpu = json.loads(log(trial.number).splitlines()[0])
        assert (trial.state, params, number, gpu) == ("complete", trial.params, trial.number, (3, 5)[worker])


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (
            "echo loss=1; seq 50 >&2; printf '\\033[31mno \\377 memory' >&2; exit 3",
            "status 3: no \ufffd memory\nIts output ends:\n42\n43",
        ),
        ("echo val_loss=1", "the program printed no loss=NUMBER: val_loss=1"),
        ("echo loss=1; kill -9 $$", "ended by signal 9"),
        ("echo loss=1; echo loss=nan; sleep 60", "the value was nan at step 2"),
        ("echo loss=0,5; sleep 60", "'0,5' for loss, which is no number"),
        ("echo loss=1; echo loss=NA", "'NA' for loss"),
        ("echo loss=1; echo loss=$unset", "'' for loss"),
        ("""echo '{"loss": 1}'; echo '{"loss": null}'""", "'null' for loss"),
        ("echo 'loss = f(x)' >&2; exit 1", "status 1"),
    ],
)
def test_a_program_that_gives_no_value_fails_its_trial_with_the_cause(run, script, error):
    done = run(*words(script))
    assert done.status == 1 and "no trial has succeeded" in done.err and "Traceback" not in done.err
    assert trials()[0].state == "failed" and error in trials()[0].error


def test_programs_that_run_at_once_share_the_cores_and_are_the_commands_own_children(run, monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 6)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    run(*words("echo $PPID loss=$OMP_NUM_THREADS", "--jobs", 2, trials=2))
    assert [trial.value for trial in trials()] == [3, 3] and int(log().split()[0]) == os.getpid()


def test_a_program_that_is_deaf_is_gone_before_the_next_trial_starts(run):
    script = """
        [ -e pid ] && { kill -0 $(cat pid); echo loss=$?; exit; }
        trap '' TERM; echo $$ > pid; echo loss=nan; exec sleep 60
    """
    run(*words(script, "--trial-timeout", 2, trials=2))  # which comes while it is being ended
    assert [trial.value for trial in trials()] == [None, 1]


def test_a_word_before_the_numbers_is_no_step(run):
    run(*words("echo loss: hinge; echo loss=2"))
    assert trials()[0].curve == (2,)


@pytest.mark.parametrize(
    ("visible", "gpus", "used"),
    [("2,3", "1", "3"), ("2,3", "2", "2"), ("GPU-a,GPU-b", "0", "GPU-a"), ("2,3", "4", None), ("", "0", None)],
)
def test_gpus_are_among_those_that_the_scheduler_gave(run, monkeypatch, visible, gpus, used):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    done = run(*words("echo $CUDA_VISIBLE_DEVICES loss=1", "--gpus", gpus))
    if used:
        assert log().split()[0] == used.encode()
    else:
        assert done.status == 1 and "outside CUDA_VISIBLE_DEVICES" in done.err


@pytest.mark.parametrize("spelling", [str, str.upper], ids=["posix", "windows"])
def test_a_detached_child_ends_with_a_program_that_exits_well(run, monkeypatch, spelling):
    environ = psutil.Process.environ
    monkeypatch.setattr(psutil.Process, "environ", lambda self: {spelling(k): v for k, v in environ(self).items()})
    detach = "perl -MPOSIX -e 'setsid; open F, \">>ready\"; sleep 60' >/dev/null 2>&1 & echo $! >> pids"
    run(*words(f"for i in 1 2 3; do {detach}; until rm ready; do sleep 0.02; done; done; echo loss=1"))
    assert family_has_ended()


def test_all_output_reaches_the_log_and_neither_pipe_blocks(run):
    run(*words("head -c 3000000 /dev/zero >&2; head -c 3000000 /dev/zero; printf ' loss=2'"))
    assert trials()[0].value == 2 and len(log()) == 6_000_007


def test_stderr_counts_unless_stdout_has_the_metric(run):
    run(*words('echo loss=5 >&2; [ "$BAYESOPT_TRIAL" = 0 ] || (echo loss=4; sleep 0.3; echo loss=3 >&2)', trials=2))
    assert [trial.value for trial in trials()] == [5, 4]


def test_a_log_that_cannot_be_written_does_not_cost_the_trial(run):
    Path("bayesopt-run/logs/0.log").mkdir(parents=True)
    assert "lacks some of the output" in run(*words("echo loss=1")).err and trials()[0].value == 1


def test_a_pruned_trials_whole_tree_ends_politely_and_then_by_force(run):
    good, bad = "seq -f loss=%g 20 -1 1", f"DEAF=1\n{FAMILY}\nyes loss=50 | head -10; wait"
    run(*words(good))
    run(*words(bad, trials=2))
    until(family_has_ended)
    assert trials()[1].state == "pruned" and log(1).endswith(b"polite\n")


def test_what_a_program_leaves_behind_neither_holds_up_its_trial_nor_outlives_it(run):
    run(*words(f"{FAMILY}\nprintf loss=1"))
    until(family_has_ended)
    assert trials()[0].value == 1


def test_a_timed_out_trials_whole_tree_ends(run):
    run(*words(f"{FAMILY}\necho loss=1; wait", "--trial-timeout", 1))
    until(family_has_ended)
    assert "TimeoutError" in trials()[0].error and trials()[0].curve == (1,)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_however_the_command_ends_its_programs_do_and_their_trials_run_again(run, number):
    command = [sys.executable, "-m", "bayesopt", *words(f"{FAMILY}\necho loss=1; wait")]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job inherits an ignored one
    with subprocess.Popen(command, stderr=subprocess.PIPE, cwd=Path.cwd(), text=True, preexec_fn=heed) as process:
        until(lambda: Path("bayesopt-run/logs/0.log").exists() and log())
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    until(family_has_ended)
    assert process.returncode == (130 if number == signal.SIGINT else -number)
    run(*words("echo loss=2"))
    assert [(trial.value, trial.curve) for trial in trials()] == [(2, (2,))]


def test_a_misspelt_metric_can_be_mended_and_a_working_one_cannot_change(run):
    script = "echo loss=1 acc=2"
    assert run(*words(script, metric="los")).status == 1
    assert run(*words(script)).status == 0 and [trial.value for trial in trials()] == [1]
    assert "the study has --metric loss" in run(*words(script, metric="acc", trials=2)).err


def test_another_number_of_metrics_is_refused_in_the_words_of_the_flags(run):
    script = "echo loss=1 acc=2"
    run(*words(script, metric="loss,acc"))
    assert "the study has --metric loss,acc: restore it" in run(*words(script, "--metric", "acc")).err


def test_a_source_that_does_not_fit_is_refused_in_the_words_of_the_flags(run):
    bo.minimize(lambda p: p["m"], {"m": bo.Integer(1, 2)}, storage="other.db")
    done = run(*words("echo loss=1", "--warm-start", "other.db"))
    assert done.err.startswith("Error: --warm-start: it has no parameter in common")


def test_a_study_takes_a_new_space_and_guides_another(run):
    run(*words("echo loss=$1", trials=6))
    Path("space.toml").write_text("[n]\nlow = 1\nhigh = 99\n")
    assert "Pass --update-space to" in run(*words("echo loss=$1", trials=7)).err
    assert run(*words("echo loss=$1", "--update-space", trials=7)).status == 0 and len(trials()) == 7
    run(*words("echo loss=$1", "--warm-start", "bayesopt-run", "--out", "next", trials=2))
    assert bo.load("next/study.db").best_value <= 2


def test_a_budget_ends_the_search(run):
    assert "It spent its budget" in run(*words("sleep 0.05; echo loss=$1", "--budget", 0.1, trials=9)).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--space", "absent.toml"], "absent.toml"),
        (["--gpus", "0", "--jobs", "2"], "--jobs 2 needs as many --gpus"),
        (["--gpus", "0;1"], "--gpus must list"),
        (["--jobs", "0"], "--jobs must be"),
        (["--metric", "loss="], "--metric must be a name alone"),
        (["--trial-timeout", "0"], "--trial-timeout must be"),
        (["--warm-start", "absent"], "--warm-start: there is no study"),
        (["--storage", "mysql://user:hunter2@127.0.0.1/db"], "user:***@"),
    ],
)
def test_a_wrong_flag_is_one_line_and_leaves_nothing_behind(run, flags, message):
    done = run(*words("echo loss=1", *flags))
    assert done.status == 1 and message in done.err and done.err.count("\n") == 1
    assert not Path("bayesopt-run").exists()


@pytest.mark.parametrize("flag", ["--storage", "--study-name"])
def test_an_unset_variable_is_not_taken_for_no_flag(run, flag):
    done = run(*words("echo loss=1", flag, ""))
    assert done.status == 2 and f"'{flag}': it is empty" in done.err and not Path("bayesopt-run").exists()


@pytest.mark.parametrize("before", [[], ["status", "folder"], ["run", "--space", "space.toml", "--metric", "loss"]])
def test_a_url_in_the_wrong_place_keeps_its_password(run, before):
    printed = run(*before, "postgresql://user:hunter2@127.0.0.1/db").err
    assert "postgresql://user:***@127.0.0.1/db" in printed and "hunter2" not in printed


def test_several_metrics_are_named_objectives_each_with_its_direction(run):
    script = 'for i in 1 2 3; do echo "val:f1=$(( $1 * i ))"; echo "ms=$(( $1 + i )) size=$i"; done'
    flags = "--metric", "ms:min", "--metric", "size:minimize", "--maximize", "--no-prune", "--confirm", 1
    done = run(*words(script, *flags, metric="val:f1", trials=3))
    result = bo.load("bayesopt-run/study.db")
    assert (result.objective_names, result.direction) == (
        ("val:f1", "ms", "size"),
        ["maximize", "minimize", "minimize"],
    )
    assert [t.curve for t in trials()] == [
        tuple((t.params["n"] * i, t.params["n"] + i, i) for i in (1, 2, 3)) for t in trials()
    ]
    assert done.status == 0 and "Confirmed by fresh runs" in done.out and list(result.confirmed["runs"]) == [3]
    assert "the study has --metric val:f1 --metric ms --metric size" in run(*words(script, metric="ms")).err
    assert "direction was" in run(*words(script, *flags[:4], metric="val:f1")).err
    assert "given twice" in run(*words(script, "--metric", "ms:max", metric="ms")).err


@pytest.mark.parametrize(("flags", "loss"), [((), 1), (("--per-case",), 2)])
@pytest.mark.parametrize("script", ["echo ms=$1 >&2; {}", "echo ms=$1; {}", "{}; echo ms=$1"])
def test_a_metric_that_is_printed_once_goes_with_one_that_is_printed_often(run, script, flags, loss):
    run(*words(script.format("echo loss=3; echo loss=2; echo loss=1"), "--metric", "ms", *flags, trials=6))
    assert [(t.state, t.value) for t in trials()] == [("complete", (loss, t.params["n"])) for t in trials()]


def test_a_missing_metric_is_named_the_others_are_kept_and_it_may_be_mended(run):
    assert run(*words("echo loss=3 ms=5", "--metric", "sm")).status == 1
    assert trials()[0].error.startswith("ProgramError: the program printed no sm=") and trials()[0].metadata == {
        "loss": 3
    }
    assert run(*words("echo loss=3 ms=5", "--metric", "ms")).status == 0 and trials()[0].value == (3, 5)


def test_the_best_command_is_the_confirmed_one(run):
    script = 'echo "score=$(( BAYESOPT_TRIAL < 9 ? $1 : -$1 ))"'
    assert "Best command: sh train.sh 8\n" in run(*words(script, "--confirm", 2, metric="score:max", trials=9)).out


@pytest.mark.parametrize("silence", ["", "exec >&- 2>&-"], ids=["pipes open", "pipes closed"])
def test_a_program_that_prints_nothing_is_ended_by_a_request_to_stop(run, silence):
    stop = f"{sys.executable} -m bayesopt stop bayesopt-run --trial 0"
    run(*words(f"{silence}\n{FAMILY}\n{stop} >/dev/null 2>&1; sleep 50; touch survived"))
    assert trials()[0].state == "pruned" and family_has_ended() and not Path("survived").exists()


def test_a_resume_names_a_missing_source_by_its_flag_too(run):
    run(*words("echo loss=1"))
    assert run(*words("echo loss=1", "--warm-start", "absent.db")).err.startswith("Error: --warm-start: there is no")
