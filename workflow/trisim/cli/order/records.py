"""`trisim order duplicates`, `join`, `part`, `export` and `report`."""

from pathlib import Path

import click

import trisim
from trisim.cli.options import example, say
from trisim.cli.order.batches import queue_argument
from trisim.cli.order.status import status
from trisim.cli.order.terminal import printable
from trisim.core.wording import count


@click.command(epilog=example("trisim order duplicates queue.sqlite --out merges.csv"))
@queue_argument
@click.option("--out", metavar="FILE", help="Write them with their whole texts, as a table.")
def duplicates(path: Path, out: str | None) -> None:
    """List the records that are labelled with another."""
    from trisim.labelling.files import write_file

    with trisim.LabellingQueue(path) as queue:
        table = queue.duplicates()
        if out:
            write_file(queue, out, table)
    for shown, group in () if out else table.groupby("duplicate_of", sort=False):
        print(_heading(shown, group["shown_text"].iloc[0]))
        for id, text in zip(group["id"], group["text"], strict=True):
            print("  =", _heading(id, text))
    found = count(len(table), "duplicate")
    say(f"Wrote {found} to {out}." if out else f"The queue has {found}.")


def _heading(id: object, text: str) -> str:
    return printable(f"{id}  " + text.partition("\n")[0][:150])


@click.command(epilog=example("trisim order join queue.sqlite 17 102"))
@queue_argument
@click.argument("ids", metavar="ID ID", nargs=2)
def join(path: Path, ids: tuple[str, str]) -> None:
    """Label two records as one work."""
    with trisim.LabellingQueue(path) as queue:
        say(f"Joined them. Labellers see {queue.join(*ids)!r}, and its label counts for both.")


@click.command(epilog=example("trisim order part queue.sqlite 102"))
@queue_argument
@click.argument("id")
def part(path: Path, id: str) -> None:
    """Take a record out of its group of duplicates, to be read by itself."""
    with trisim.LabellingQueue(path) as queue:
        queue.part(id)
    say(f"Parted {id!r} from its duplicates. Whichever has no label is handed out next.")


@click.command(epilog=example("trisim order export queue.sqlite --out labels.csv"))
@queue_argument
@click.option(
    "--out",
    required=True,
    metavar="FILE",
    help="Each label with its record (.csv, .parquet, .xlsx or .ris).",
)
@click.option("--all", "unlabelled", is_flag=True, help="Unlabelled documents too, best first.")
@click.option("--positives", is_flag=True, help="Only the positives, as a second round's corpus.")
@click.option("--answers", is_flag=True, help="Write each answer instead: worker, task, answer.")
def export(path: Path, out: str, **rows: bool) -> None:
    """Write the labels."""
    if sum(rows.values()) > 1:
        raise click.UsageError("give only one of --all, --positives and --answers.")

    from trisim.labelling.files import write_export

    with trisim.LabellingQueue(path) as queue:
        table = write_export(queue, out, **rows)
    if rows["answers"] or rows["positives"]:
        say(f"Wrote {count(len(table), 'answer' if rows['answers'] else 'positive')} to {out}.")
    else:
        found = f"{table['label'].count():,} labelled, {table['label'].sum():,} positive"
        if "duplicate_of" in table:
            found += f"; with {count((table['duplicate_of'] != '').sum(), 'duplicate')}"
        say(f"Wrote {count(len(table), 'document')} ({found}) to {out}.")


@click.command(
    epilog=example("trisim order report queue.sqlite --out report.html"),
    params=[option for option in status.params if option.name in ("recall", "confidence")],
)
@queue_argument
@click.option("--out", required=True, metavar="FILE", help="The page (.html).")
def report(path: Path, out: str, recall: float, confidence: float) -> None:
    """Write the PRISMA counts, the curve and the stop, for a methods section."""
    from trisim.labelling.files import write_file

    with trisim.LabellingQueue(path) as queue:
        write_file(queue, out, queue.report(recall, confidence))
    say(f"Wrote {out}.")
