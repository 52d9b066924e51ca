"""The program. Each command imports what it needs when it runs, so that --help is quick."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer
from typer import Option

from bayesopt import __version__
from bayesopt.cli import manage
from bayesopt.cli.dashboard import dashboard
from bayesopt.cli.run import run
from bayesopt.cli.status import report, status
from bayesopt.cli.tune import demo, predict, tune
from bayesopt.messages import InputError, say
from bayesopt.storage.location import without_passwords

app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})
app.command()(tune)
app.command()(predict)
app.command(context_settings={"allow_interspersed_args": False})(run)  # the flags after its program are not ours
app.command()(report)
app.command()(status)
app.command("list")(manage.list_)
for command in manage.stop, manage.exclude, manage.export, manage.copy, manage.delete:
    app.command()(command)
app.command()(dashboard)
app.command()(demo)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context, version: Annotated[bool, Option("--version", help="Show the version.")] = False
) -> None:
    """From a table to a tuned model, with a report that explains it. To see it work: bayesopt demo"""
    if version or context.invoked_subcommand is None:
        print(f"bayesopt {__version__}" if version else context.get_help())
        raise typer.Exit


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and gives its exit status."""
    os.environ.pop("MPLBACKEND", None)  # a notebook's, which matplotlib refuses outside it
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # What a library says, as of a candidate that does not converge, is the search's business and not the user's.
        with warnings.catch_warnings(action="ignore"):
            for category in UserWarning, RuntimeWarning:
                warnings.filterwarnings("default", category=category, module=r"bayesopt\.")
            warnings.showwarning = _show_warning
            return typer.main.get_command(app).main(argv, "bayesopt", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except (InputError, OSError, ImportError) as error:
        return _refuse(str(error), 1)
    except Exception as error:
        # A usage error. Its class is Click's or Typer's own, depending on the version of Typer.
        if not hasattr(error, "format_message"):
            raise
        return _refuse(f"{error.format_message()} (see --help)", 2)


def _show_warning(message: Warning | str, category: type[Warning], *place: object, **more: object) -> None:
    if category is not RuntimeWarning:  # NumPy lays its own at the door of whoever called it
        say(f"Warning: {_one_line(str(message))}")


def _refuse(message: str, status: int) -> int:
    say(f"Error: {_one_line(message)}")
    return status


def _one_line(message: str) -> str:
    """A URL may have been given in the wrong place."""
    return " ".join(line.strip() for line in without_passwords(message).splitlines())
