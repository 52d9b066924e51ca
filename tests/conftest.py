import os
import shutil
import signal
import uuid

import pytest

import bayesopt as bo
from experiments import postgres_server

FLAGS = "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"


def pytest_configure():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits an ignored one


@pytest.fixture
def plane():
    return {"u": bo.Real(-1, 1), "v": bo.Real(-1, 1)}


@pytest.fixture
def valley():
    """Least, at 0, where u = -0.4 and v = 0.25."""
    return lambda p: (p["u"] + 0.4) ** 2 + 2 * (p["v"] - 0.25) ** 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.db"


@pytest.fixture
def quick_heartbeat(monkeypatch):
    """A run beats, stores its progress and hears of requests many times a second."""
    for interval in "HEARTBEAT_SECONDS", "PROGRESS_SECONDS":
        monkeypatch.setattr(f"bayesopt.study.ownership.{interval}", 0.02)


@pytest.fixture(scope="session")
def server():
    if postgres_server.programs() is None:
        pytest.skip("PostgreSQL's programs are not installed, so its back end is NOT tested")
    with postgres_server.Server(fsync="off") as running:
        yield running


@pytest.fixture
def in_postgres(server):
    """The arguments of a new study."""
    return {"storage": server.url(), "study_name": str(uuid.uuid4())}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH: install it to test the pages")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS.split())
