"""`trisim order status`: a queue's progress in words, or as JSON."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

import trisim
from trisim.cli.options import example
from trisim.cli.order.batches import queue_argument
from trisim.cli.order.terminal import printable
from trisim.core.wording import count

if TYPE_CHECKING:
    import pandas as pd

    from trisim.labelling.status import Status

_KEYWORDS_SHOWN = 15


def _share(text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise click.BadParameter(f"give a share such as 0.95 or 95%, not {text!r}.") from None


@click.command(epilog=example("trisim order status queue.sqlite --recall 0.9"))
@queue_argument
@click.option("--recall", type=_share, default="0.95", metavar="SHARE", help="The target.")
@click.option("--confidence", type=_share, default="0.95", metavar="SHARE", help="Of the stop.")
@click.option("--all", "every", is_flag=True, help="List every keyword.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def status(path: Path, recall: float, confidence: float, every: bool, as_json: bool) -> None:
    """Show the positives, the keywords, and whether to stop."""
    with trisim.LabellingQueue(path) as queue:
        found = queue.status(recall, confidence)
    if as_json:
        print(json.dumps(vars(found), default=_records, indent=2))
    else:
        parts = [_progress(found), _stop(found), _keywords(found.keywords, every)]
        print("\n\n".join("\n".join(lines) for lines in parts if lines))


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


def _stop(status: Status) -> list[str]:
    return [status.estimate, status.verdict] if status.estimate else [status.verdict]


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
