"""The dashboard command."""

import ipaddress
import logging
import socket
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits
from typer import Argument, Option

from bayesopt.cli.flags import address_of
from bayesopt.messages import InputError, say
from bayesopt.output.address import as_input_error

EXTRA = "flask", "plotly", "waitress", "werkzeug"
N_THREADS = 16  # a browser sends six requests at once


def dashboard(
    where: Annotated[str, Argument(metavar="WHERE", help="A study file, a folder of them, or a database's URL.")],
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8642,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    read_only: Annotated[bool, Option("--read-only", help="Refuse to stop, exclude and enqueue.")] = False,
    no_open: Annotated[bool, Option("--no-open", help="Only print the address, and open no browser.")] = False,
) -> None:
    """Watch, understand and steer studies in a browser.

    Whoever has the address that it prints, with its token, is let in.
    """
    try:
        import waitress

        from bayesopt.dashboard import app, door, watching
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in EXTRA:
            raise
        raise InputError(
            "the dashboard needs bayesopt's extra 'dashboard': pip install flask plotly waitress"
        ) from None
    with as_input_error():
        site = app.create(watching.Studies(where, address_of), read_only)
    with _listen(host, port) as listener, threadpool_limits(1):  # the other cores are the trials'
        address, port = listener.getsockname()[:2]
        place = where if "://" in where else Path(where).resolve()
        key = door.cookie_key(Path(typer.get_app_dir("bayesopt"), "dashboard.key"), place, host, port, read_only)
        token, ip = door.guard(site, host, key, read_only), ipaddress.ip_address(address)
        name = socket.gethostname() if ip.is_unspecified else f"[{host}]" if ":" in host else host
        print(url := f"http://{name}:{port}/?token={token}", flush=True)
        if not ip.is_loopback:
            say("Warning: other machines can connect, and nothing is encrypted. An SSH tunnel is safer.")
        say("Ctrl-C ends the dashboard, and leaves the studies running.")
        if not no_open:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        for logger in "bayesopt", "waitress.queue":  # the page tells of a store that keeps it waiting
            logging.getLogger(logger).setLevel(logging.ERROR)
        waitress.create_server(site, sockets=[listener], threads=N_THREADS, max_request_body_size=2**20).run()


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # which would mean every address
        raise InputError("--host is empty: is a variable of the shell unset?")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}): try --port 0, or another --host"
        ) from None
