"""`trisim vote`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.cli.similarity import source_name
from trisim.consensus.methods import DEFAULT_VOTE_METHOD, SCALES, VOTE_METHODS
from trisim.core.wording import count
from trisim.io.outputs import check_outputs

if TYPE_CHECKING:
    import pandas as pd

    from trisim.consensus.poll import Poll

EXAMPLE = "trisim vote examples/answers.csv --out labels.csv --report report.html"
_NAMED = 5  # workers, of those flagged


@click.command(
    epilog=options.example(EXAMPLE), short_help="Choose each task's answer from the votes."
)
@options.out_option("Task, answer, confidence, tied, votes, runner_up, overruled")
@click.option("--workers-out", metavar="FILE", help="Also write each worker's accuracy and flag.")
@click.option("--report", metavar="FILE", help="Also write a page on what to review (.html).")
@click.option(
    "--scale",
    type=click.Choice(list(SCALES)),
    help="Categories, ordered levels or quantities.  [default: judged from the answers]",
)
@options.method_option(VOTE_METHODS, DEFAULT_VOTE_METHOD)
@options.gold_option
@options.keep_option
@options.answers_options
def vote(
    files: tuple[str, ...],
    out: str,
    workers_out: str | None,
    report: str | None,
    scale: str | None,
    method: str,
    **reading: Any,
) -> None:
    """Choose each task's answer from the votes in FILE, and flag the workers to review."""
    check_outputs([out, workers_out], [*files, reading["gold"]])
    check_outputs([report], [*files, reading["gold"]], suffixes=(".html", ".htm"))

    from trisim.consensus import summary
    from trisim.consensus.poll import Poll
    from trisim.io.write import write_outputs

    poll = Poll(crowd := options.read_answers(files, **reading), method, scale)
    for note in poll.notes.texts:
        say(f"Note: {note}.")
    chosen = poll.answers()
    outputs: dict[str, pd.DataFrame | str] = {
        out: crowd.with_task_columns(chosen.round({"confidence": 6}))
    }
    if workers_out:
        rounded = dict.fromkeys(("accuracy", "accuracy_low", "accuracy_high"), 6)
        outputs[workers_out] = poll.workers().round(rounded)
    if report:
        from trisim.report.similarity.report import vote_page

        outputs[report] = vote_page(poll, source_name(files))
    write_outputs(outputs)

    facts = [f"{poll.n_gold:,} settled by gold"] if poll.n_gold else []
    facts += [f"{chosen['tied'].sum():,} tied"] if poll.scale != "interval" else []
    detail = "; ".join(filter(None, [poll.title, ", ".join(facts)]))
    say(f"Wrote {count(len(chosen), 'answer')} to {out} ({detail}).")
    overruled, decided = chosen["overruled"].sum(), (poll.plain.tied & ~chosen["tied"]).sum()
    if (overruled or decided) and poll.scale != "interval":
        plain = "plain median" if poll.scale == "ordinal" else "majority"
        say(
            f"The weights overruled the {plain} on {count(overruled, 'task')}, "
            f"and decided {count(decided, 'evenly split vote')}."
        )
    for sentence in filter(
        None, [summary.nearness(poll), summary.accuracy(poll), summary.agreement(poll)]
    ):
        say(sentence)
    if len(rated := poll.workers()["accuracy"].dropna()):
        where = f"All are in {workers_out}." if workers_out else "--workers-out lists all."
        say(f"Workers' estimated accuracy: median {rated.median():.0%}. {where}")
        say(summary.share(poll))
        _name_flagged(poll)
    if report:
        say(f"Wrote {report}.")


def _name_flagged(poll: Poll) -> None:
    flagged = poll.to_review()
    for row in flagged.head(_NAMED).to_dict("records"):
        say(f"  {row['worker']} ({count(row['tasks'], 'task')}): {row['reason']}")
    if len(flagged) > _NAMED:
        say(f"  And {len(flagged) - _NAMED:,} more.")
