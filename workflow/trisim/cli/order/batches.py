"""`trisim order ask`, `next`, `record` and `release`: files out and back in."""

from pathlib import Path
from typing import Any

import click

import trisim
from trisim.cli import options
from trisim.cli.options import at_least, example, say
from trisim.core.wording import count

queue_argument = click.argument("path", metavar="QUEUE", type=options.LOCAL_PATH)
question_option = click.option(
    "--question", metavar="TEXT", help="What labellers answer with yes or no. The queue keeps it."
)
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


@click.command(
    epilog=example('trisim order ask queue.sqlite --question "About ships?" --out ask.csv')
)
@queue_argument
@_tasks_out_option
@_platform_option
@_size_option
@question_option
def ask(path: Path, out: str, platform: str | None, size: int, question: str | None) -> None:
    """Write tasks that ask workers for keywords."""
    from trisim.labelling.files import write_asking

    with trisim.LabellingQueue(path) as queue:
        if question:
            queue.question = question
        write_asking(queue, out, platform, size)
    say(
        f"Wrote {count(size, 'task')} to {out}. "
        f"Take the suggestions back with `trisim order add {path} --keywords FILE`."
    )


@click.command("next", epilog=example("trisim order next queue.sqlite --size 20 --out batch.csv"))
@queue_argument
@_tasks_out_option
@_platform_option
@_size_option
@click.option("--hours", default=72.0, metavar="H", help="Until unanswered tasks return.")
@click.option("--labeller", metavar="NAME", help="For one person, who has not answered them yet.")
@click.option("--skipped", is_flag=True, help="Only the tasks that were skipped or left blank.")
def next_batch(path: Path, out: str, hours: float, **terms: Any) -> None:
    """Hand out the most promising tasks as a file."""
    from trisim.labelling.files import write_batch

    with trisim.LabellingQueue(path) as queue:
        batch = write_batch(queue, out, hours=hours, **terms)
    if batch.empty:
        which = "skipped document" if terms["skipped"] else "document"
        say(f"Every {which} is labelled or on loan, so {out} has no tasks.")
    else:
        say(
            f"Wrote batch {batch.attrs['batch']} to {out}: {count(len(batch), 'task')}. "
            f"Any that are unanswered after {hours:g} hours return to the queue."
        )


@click.command(epilog=example("trisim order record queue.sqlite results.csv"))
@queue_argument
@options.files_argument()
@options.column_option("id")
@options.column_option("text")
@options.column_option("answer")
@options.column_option("worker")
@click.option("--labeller", metavar="NAME", help="Who answered, if the file does not say.")
@click.option("--prefix", default="", show_default=False, help="That of the corpus's ids, if any.")
@click.option("--replace", is_flag=True, help="Displace all earlier answers to these documents.")
@click.option("--partial", is_flag=True, help="More will come: keep the blank tasks on loan.")
@options.encoding_option
def record(path: Path, files: tuple[str, ...], **recording: Any) -> None:
    """Take a file of answers back.

    FILE is a filled batch, a platform's export or a labelled corpus, or - for standard input.
    """
    from trisim.labelling.results import record_file

    with trisim.LabellingQueue(path) as queue:
        receipt, read = record_file(queue, files, **recording)
    say(read)
    say(receipt.summary)


@click.command(epilog=example("trisim order release queue.sqlite --batch 1"))
@queue_argument
@click.option("--batch", type=at_least(1), metavar="N", help="The batch, as status lists it.")
@click.option("--all", "every", is_flag=True, help="Every batch that is out.")
def release(path: Path, batch: int | None, every: bool) -> None:
    """Free the tasks of a batch that will not be answered."""
    if every == (batch is not None):
        raise click.UsageError("give either --batch or --all.")
    with trisim.LabellingQueue(path) as queue:
        say(f"Returned {count(queue.release(batch), 'task')} to the queue.")
