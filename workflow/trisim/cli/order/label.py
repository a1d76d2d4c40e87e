"""`trisim order label`."""

import getpass
from contextlib import closing
from pathlib import Path

import click

from trisim.cli.options import example, say
from trisim.cli.order.batches import queue_argument
from trisim.core.errors import InputError

EXAMPLE = "trisim order label queue.sqlite"


@click.command(epilog=example(EXAMPLE))
@queue_argument
@click.option("--labeller", metavar="NAME", help="Stored with each answer.  [default: your login]")
def label(path: Path, labeller: str | None) -> None:
    """Answer tasks in the terminal, one key each."""
    try:
        import curses  # noqa: F401
    except ImportError:
        raise InputError(
            "`label` needs Python's curses module, which Windows lacks. "
            "Label in a browser with `trisim order serve`."
        ) from None
    from trisim.cli.order import screen
    from trisim.labelling.connection import QueueConnection
    from trisim.labelling.session import Session

    name = (labeller or "").strip() or login_name()
    with closing(QueueConnection(path)) as queue, closing(Session(queue, name)) as session:
        screen.check_terminal()
        try:
            screen.show(session)
        finally:
            given = session.progress().outcomes
            say(f"Saved your answers: {given['yes']:,} yes, {given['no']:,} no.")


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        raise click.UsageError("cannot tell who you are. Give a name with --labeller.") from None
