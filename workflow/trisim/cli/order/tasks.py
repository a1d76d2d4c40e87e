"""The commands that hand out tasks and take answers: by file, in a browser or in the terminal."""

from __future__ import annotations

import getpass
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.cli.options import at_least, example, say
from trisim.cli.order import shared
from trisim.cli.order.shared import order, pass_queue, question_option
from trisim.core.errors import InputError
from trisim.core.wording import count

if TYPE_CHECKING:
    from trisim.labelling.files import FileQueue

_size_option = options.count_option("--size", "How many tasks.", default=50)
_tasks_out_option = click.option(
    "--out",
    required=True,
    metavar="FILE",
    help="A sheet (.csv, .parquet or .xlsx), or .tsv for Toloka, or .json for Label Studio.",
)
_platform_option = click.option(
    "--platform",
    type=click.Choice(["mturk", "toloka", "label-studio"]),
    help="Write what this platform imports; mturk is for Turkle.  [default: by the name of --out]",
)


@order.command(
    epilog=example('trisim order ask queue.sqlite --question "About ships?" --out ask.csv')
)
@pass_queue
@_tasks_out_option
@_platform_option
@_size_option
@question_option
def ask(queue: FileQueue, out: str, platform: str | None, size: int, question: str | None) -> None:
    """Write tasks that ask workers for keywords."""
    if question:
        queue.question = question
    queue.write_asking(out, platform, size)
    say(
        f"Wrote {count(size, 'task')} to {out}. "
        f"Take the suggestions back with `trisim order add {queue.path} --keywords FILE`."
    )


@order.command("next", epilog=example("trisim order next queue.sqlite --size 20 --out batch.csv"))
@pass_queue
@_tasks_out_option
@_platform_option
@_size_option
@click.option("--hours", default=72.0, metavar="H", help="How long the tasks are on loan.")
@click.option("--labeller", metavar="NAME", help="For one person, who has not answered them yet.")
@click.option("--skipped", is_flag=True, help="Only the tasks that were skipped or left blank.")
def next_batch(queue: FileQueue, out: str, hours: float, **terms: Any) -> None:
    """Hand out the most promising tasks as a file."""
    batch = queue.write_batch(out, hours=hours, **terms)
    if batch.empty:
        which = "skipped document" if terms["skipped"] else "document"
        say(f"Every {which} is labelled or on loan, so {out} has no tasks.")
    else:
        say(
            f"Wrote batch {batch.attrs['batch']} to {out}: {count(len(batch), 'task')}. "
            f"Any that are unanswered after {hours:g} hours return to the queue."
        )


@order.command(epilog=example("trisim order record queue.sqlite results.csv"))
@pass_queue
@options.files_argument()
@options.column_option("id")
@options.column_option("text")
@options.column_option("answer")
@options.column_option("worker")
@click.option("--labeller", metavar="NAME", help="Who answered, if the file does not say.")
@click.option("--prefix", default="", show_default=False, help="The prefix that start was given.")
@click.option("--replace", is_flag=True, help="Displace all earlier answers to these documents.")
@click.option("--partial", is_flag=True, help="More will come: keep the blank tasks on loan.")
@options.encoding_option
def record(queue: FileQueue, files: tuple[str, ...], encoding: str | None, **given: Any) -> None:
    """Record the labellers' answers from a file.

    FILE is a filled batch, a platform's export or a labelled corpus, or - for standard input.
    """
    from trisim.io.corpus import read_documents

    columns = given["id"], given["text"], given["answer"], given["worker"]
    table = read_documents(files, encoding=encoding, expect=columns)
    receipt = queue.record_table(table, **given)
    say(table.summary(count(len(table.cells), "row")))
    say(receipt.summary)


@order.command(epilog=example("trisim order release queue.sqlite --batch 1"))
@pass_queue
@click.option("--batch", type=at_least(1), metavar="N", help="The batch, as status lists it.")
@click.option("--all", "every", is_flag=True, help="Every batch that is out.")
def release(queue: FileQueue, batch: int | None, every: bool) -> None:
    """Free the tasks of a batch that will not be answered."""
    if every == (batch is not None):
        raise click.UsageError("give either --batch or --all.")
    say(f"Returned {count(queue.release(batch), 'task')} to the queue.")


@order.command(epilog=example("trisim order serve queue.sqlite --labeller ann --labeller bob"))
@shared.queue_argument
@click.option("--port", type=click.IntRange(0, 65535), default=8700, help="0 takes any free one.")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="0.0.0.0 lets others connect.")
@click.option("--labeller", metavar="NAME", multiple=True, help="Make a link; may be repeated.")
@question_option
@click.option("--new-lead-link", is_flag=True, help="Revoke the lead's link, and make another.")
def serve(
    path: Path,
    port: int,
    host: str,
    labeller: tuple[str, ...],
    question: str | None,
    new_lead_link: bool,
) -> None:
    """Serve the queue as a web page, and print its links."""
    from trisim.labelling.served import ServedQueue
    from trisim.labelling.store.votes import LEAD
    from trisim.labelling.web import server

    with ServedQueue(path) as queue:
        listener, address = server.listen(host, port)
        if question:
            queue.question = question
        queue.prepare_links(labeller, _login_name(), new_lead_link)
        for name, token in queue.tokens().items():
            if token:
                print(f"{address}/{token}/  {shared.printable(name)}", flush=True)
            else:
                remedy = "pass --new-lead-link" if name == LEAD else "revoke it on the lead's page"
                say(f"The link of {name} works, but you cannot read it. To replace it, {remedy}.")
        if not ip_address(listener.getsockname()[0]).is_loopback:
            say("Others can connect, unencrypted. Beyond a trusted network, use an HTTPS proxy.")
        say("Give each person their own link, and keep the lead's. Ctrl-C stops the server.")
        server.run(queue, listener)


@order.command(epilog=example(shared.LABEL_EXAMPLE))
@shared.queue_argument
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
    from trisim.labelling.lending import Lender
    from trisim.labelling.session import Session

    name = (labeller or "").strip() or _login_name()
    with closing(Lender(path)) as lender, closing(Session(lender, name)) as session:
        screen.check_terminal()
        try:
            screen.show(session)
        finally:
            given = session.progress().outcomes
            say(f"Saved your answers: {given['yes']:,} yes, {given['no']:,} no.")


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        raise click.UsageError("cannot tell who you are. Give a name with --labeller.") from None
