"""The `trisim` command. It runs a subcommand, and reports any failure in one line.

A subcommand imports NumPy and pandas inside its function, so that `--help` answers at once.
"""

import atexit
import gc
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from io import TextIOWrapper

import click

from trisim import __version__
from trisim.cli import assign, inspect, order, predict, recommend, run, similarity, teams, vote
from trisim.cli.options import example, say
from trisim.core.errors import InputError, spelling_parameters

FAILED, BAD_INPUT = 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


@click.group(
    commands=[
        inspect.inspect,
        similarity.similarity,
        predict.predict,
        recommend.recommend,
        vote.vote,
        assign.assign,
        teams.teams,
        order.order,
        run.run,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog=example("trisim similarity examples/answers.csv --out similarity"),
)
@click.version_option(__version__, message="trisim %(version)s")
def trisim() -> None:
    """Work with (worker, task, answer) data.

    A FILE of answers may be CSV, TSV, Excel, Parquet, JSON Lines or a crowd platform's export, or
    - for standard input. Several files, a folder or a zip are read as one input.
    """


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    if argv is None:  # If trisim owns the process, less garbage collection makes it quicker.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        # Windows gives redirected output a legacy encoding, which cannot hold every text.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):
                encoding = None if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with warnings.catch_warnings(), spelling_parameters(_as_typed):
            warnings.showwarning = _show_warning
            status = _invoke(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "trisim"
        return _complain(f"error: {error.format_message()} See '{command} --help'.", BAD_INPUT)
    except InputError as error:
        return _complain(f"error: {error}", BAD_INPUT)
    except KeyboardInterrupt:
        return _complain("interrupted", INTERRUPTED)
    except BrokenPipeError:
        # Python flushes again on exit, and would report the closed pipe then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except MemoryError:
        return _complain("error: out of memory. Use a smaller input or a larger machine.", FAILED)
    except OSError as error:
        return _complain(f"error: {error}", FAILED)
    except Exception as error:
        if os.environ.get("TRISIM_DEBUG"):
            traceback.print_exc()
        advice = "This is a fault in trisim; set TRISIM_DEBUG=1 to see where."
        return _complain(f"error: {type(error).__name__}: {error}. {advice}", FAILED)
    return status


def _invoke(argv: list[str]) -> int:
    """Run the command. click's own `main` would give Ctrl-C and a closed pipe the status 1."""
    try:
        with trisim.make_context("trisim", argv) as context:
            trisim.invoke(context)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except SystemExit as stop:  # Snakemake ends by raising this.
        if isinstance(stop.code, str):
            raise InputError(stop.code) from None
        return stop.code or 0
    return 0


def _as_typed(name: str) -> str:
    """Return the running command's name for a library parameter, such as --max-iter."""
    context = click.get_current_context(silent=True)
    for option in context.command.params if context else ():
        if option.name == name:
            return option.opts[0] if isinstance(option, click.Option) else name.upper()
    return f"`{name}`"


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    say(f"trisim: warning: {message}")


def _complain(message: str, status: int) -> int:
    say(f"trisim: {message}")
    return status
