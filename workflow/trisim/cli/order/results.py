"""The commands that show a queue's progress, and write its labels or its report."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, cast

import click

from trisim.cli.options import example, say
from trisim.cli.order.shared import order, pass_queue, printable
from trisim.core.wording import count

if TYPE_CHECKING:
    import pandas as pd

    from trisim.labelling.files import Export, FileQueue
    from trisim.labelling.status import Status

_KEYWORDS_SHOWN = 15


def _share(text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise click.BadParameter(f"give a share such as 0.95 or 95%, not {text!r}.") from None


@order.command(epilog=example("trisim order status queue.sqlite --recall 0.9"))
@pass_queue
@click.option("--recall", type=_share, default="0.95", metavar="SHARE", help="The target.")
@click.option("--confidence", type=_share, default="0.95", metavar="SHARE", help="Of the stop.")
@click.option("--all", "every", is_flag=True, help="List every keyword.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def status(queue: FileQueue, recall: float, confidence: float, every: bool, as_json: bool) -> None:
    """Show progress, the keywords, and whether to stop."""
    found = queue.status(recall, confidence)
    if as_json:
        print(json.dumps(vars(found), default=_records, indent=2))
    else:
        stop = [found.estimate, found.verdict] if found.estimate else [found.verdict]
        parts = [_progress(found), stop, _keywords(found.keywords, every)]
        print("\n\n".join("\n".join(lines) for lines in parts if lines))


@order.command(epilog=example("trisim order export queue.sqlite --out labels.csv"))
@pass_queue
@click.option(
    "--out",
    required=True,
    metavar="FILE",
    help="Each label with its record (.csv, .parquet, .xlsx or .ris).",
)
@click.option("--all", is_flag=True, help="Unlabelled documents too, best first.")
@click.option("--positives", is_flag=True, help="Only the positives, as a second round's corpus.")
@click.option("--answers", is_flag=True, help="Write each answer instead: worker, task, answer.")
def export(queue: FileQueue, out: str, **flags: bool) -> None:
    """Write the labels."""
    rows, *others = [name for name, is_given in flags.items() if is_given] or ["labels"]
    if others:
        raise click.UsageError("give only one of --all, --positives and --answers.")
    table = queue.write_export(out, cast("Export", rows))
    if rows in ("answers", "positives"):
        say(f"Wrote {count(len(table), rows.removesuffix('s'))} to {out}.")
    else:
        found = f"{table['label'].count():,} labelled, {table['label'].sum():,} positive"
        if "duplicate_of" in table:
            found += f"; with {count((table['duplicate_of'] != '').sum(), 'duplicate')}"
        say(f"Wrote {count(len(table), 'document')} ({found}) to {out}.")


@order.command(
    epilog=example("trisim order report queue.sqlite --out report.html"),
    params=[option for option in status.params if option.name in ("recall", "confidence")],
)
@pass_queue
@click.option("--out", required=True, metavar="FILE", help="The page (.html).")
def report(queue: FileQueue, out: str, recall: float, confidence: float) -> None:
    """Write a report on the screening, for a methods section.

    It has the PRISMA counts, the curve of positives found, and the evidence for stopping.
    """
    queue.write(out, queue.report(recall, confidence))
    say(f"Wrote {out}.")


def _records(table: pd.DataFrame) -> object:
    return json.loads(table.to_json(orient="records", date_format="iso"))


def _progress(status: Status) -> list[str]:
    lines = [
        f"Labelled   {status.labelled:,} of {count(status.documents, 'document')}",
        f"Positives  {status.positives:,}",
    ]
    if 0 < status.recent < status.labelled:
        lines[-1] += f" ({status.recent_positives} in the last {status.recent} handed out)"
    if status.duplicates:
        lines.append(f"Duplicates {count(status.duplicates, 'more record')}, labelled with these")
    if status.incomplete:
        lines.append(f"Incomplete {count(status.incomplete, 'document')}, queued for more answers")
    if status.tied:
        lines.append(f"Tied       {count(status.tied, 'document')}, queued for a further answer")
    if status.skipped:
        skipped = count(len(status.skipped), "document")
        lines.append(f"Skipped    {skipped}, which `trisim order next --skipped` hands out")
    for batch in status.batches.to_dict("records"):
        due = batch["due"].to_pydatetime().astimezone()
        tasks = count(batch["out"], "task")
        lines.append(f"On loan    {tasks} of batch {batch['batch']}, until {due:%Y-%m-%d %H:%M %Z}")
    if on_screens := status.out - status.batches["out"].sum():
        lines.append(f"On loan    {count(on_screens, 'task')} on labellers' screens")
    return [*lines, f"Method     {status.method}"]


def _keywords(table: pd.DataFrame, every: bool) -> list[str]:
    if table.empty:
        return []
    shown = table if every else table.query("labelled > 0 or suggestions > 0").head(_KEYWORDS_SHOWN)
    verdicts = ", ".join(f"{n:,} {name}" for name, n in table["verdict"].value_counts().items())
    lines = [f"Keywords: {verdicts}."]
    by_workers = bool(table["suggestions"].any())
    if len(shown):
        header = "   matches  labelled  positives  precision  verdict   keyword"
        lines.append(" suggested" * by_workers + header)
    for row in shown.to_dict("records"):
        precision = f"{row['precision']:.0%}" if row["labelled"] else "-"
        lines.append(
            f"{row['suggestions']:>10,}"
            * by_workers
            + f"{row['matches']:>10,}{row['labelled']:>10,}{row['positives']:>11,}{precision:>11}"
            f"  {row['verdict']:<10}{printable(row['keyword'])}"
        )
    if 0 < len(shown) < len(table):
        lines.append(f"--all lists the other {len(table) - len(shown):,}.")
    return lines
