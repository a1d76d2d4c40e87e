"""The `trisim vote` command, which chooses each task's answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.cli.similarity import source_name
from trisim.consensus.methods import DEFAULT_VOTE_METHOD, SCALES, VOTE_METHODS
from trisim.core.outputs import check_outputs
from trisim.core.wording import count

if TYPE_CHECKING:
    from trisim.consensus.poll import Poll

EXAMPLE = "trisim vote examples/answers.csv --out labels.csv --report report.html"
_NAMED = 5  # The summary names at most this many workers to review, or tasks that need gold.
_ROUNDED = ("confidence", "accuracy", "accuracy_low", "accuracy_high", "value", "low", "high")


def _also(table: str, help: str) -> options.Decorator:
    return click.option(f"--{table}-out", metavar="FILE", help=f"Also write {help}.")


def _scales(context: click.Context, option: click.Parameter, given: list[str]) -> dict[str, str]:
    """Parse the --scale options into a dict by question. A scale given alone has the key ""."""
    choose, parts = click.Choice(list(SCALES)).convert, (one.rpartition("=") for one in given)
    return {question: choose(scale, option, context) for question, _, scale in parts}


@click.command(
    epilog=options.example(EXAMPLE), short_help="Choose each task's answer from the votes."
)
@options.out_option("Task, answer, confidence, tied, votes, runner_up, overruled")
@_also("workers", "each worker's accuracy, flag and group")
@_also("probabilities", "soft labels: task, answer, probability, share")
@_also("agreement", "raw agreement, alpha, kappa and AC1, with intervals")
@_also("disputed", "the tasks on which groups of workers differ, for you to label")
@click.option("--report", metavar="FILE", help="Also write a page on what to review (.html).")
@click.option(
    "--scale",
    multiple=True,
    metavar="[QUESTION=]SCALE",
    callback=_scales,
    help=f"One of {', '.join(SCALES)}. May be repeated.  [default: judged from the answers]",
)
@options.method_option(VOTE_METHODS, DEFAULT_VOTE_METHOD)
@options.gold_option
@options.keep_option
@options.answers_options
def vote(
    files: tuple[str, ...],
    out: str,
    report: str | None,
    scale: dict[str, str],
    method: str,
    **reading: Any,
) -> None:
    """Choose each task's answer from the votes in FILE, and flag the workers to review."""
    further = ("workers", "probabilities", "agreement", "disputed")
    paths = options.given(answers=out, **{table: reading.pop(f"{table}_out") for table in further})
    inputs = [*files, reading["gold"]]
    check_outputs(paths.values(), inputs)
    check_outputs([report], inputs, suffixes=(".html", ".htm"))

    from trisim.consensus.agreement import MOST_PAIRS
    from trisim.consensus.questions import Tables, poll_each
    from trisim.io.triplets import load_questions
    from trisim.io.write import write_outputs

    read = load_questions(files, **reading)
    say("\n".join(question.summary for question in read.values()))
    polls = poll_each({name: question.data for name, question in read.items()}, method, scale)
    results, digits = Tables(polls), dict.fromkeys(_ROUNDED, 6)
    tables = {table: getattr(results, f"{table}_").round(digits) for table in paths}
    pages = {}
    if report:
        from trisim.report.similarity.report import vote_pages

        pages = vote_pages(polls, source_name(files), report)
        check_outputs(pages, inputs, suffixes=None)
    write_outputs({paths[table]: rows for table, rows in tables.items()} | pages)

    for name, poll in polls.items():
        if poll.question:
            say(f"\n{name}:")
        for note in poll.notes.texts:
            say(f"Note: {note}.")
        if poll.measured and "probabilities" in paths:
            say(f"Note: measurements have no labels, so {paths['probabilities']} leaves these out.")
        _tell(poll, paths)
    if "agreement" in paths and tables["agreement"]["other"].count() >= MOST_PAIRS:
        say(f"Note: Cohen's kappa is given for at most {MOST_PAIRS:,} pairs, the busiest workers'.")
    if "disputed" in paths and tables["disputed"].empty:
        say(f"Note: no groups of workers dispute a task, so {paths['disputed']} has no rows.")
    if rest := [*(paths[table] for table in further[1:] if table in paths), *pages]:
        say("\n" * (len(polls) > 1) + f"Wrote {', '.join(rest)}.")


def _tell(poll: Poll, paths: dict[str, str]) -> None:
    from trisim.consensus import summary

    def where(table: str) -> str:
        return f"All are in {paths[table]}." if table in paths else f"--{table}-out lists all."

    chosen = poll.chosen()
    facts = [f"{poll.n_gold:,} settled by gold"] if poll.n_gold else []
    facts += [f"{chosen['tied'].sum():,} tied"] if poll.scale != "interval" else []
    detail = "; ".join(filter(None, [poll.title, ", ".join(facts)]))
    say(f"Wrote {count(len(chosen), 'answer')} to {paths['answers']} ({detail}).")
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
        say(f"Workers' estimated accuracy: median {rated.median():.0%}. {where('workers')}")
        say(summary.share(poll))
        listed = poll.to_review()
        for row in listed.head(_NAMED).to_dict("records"):
            say(f"  {row['worker']} ({count(row['tasks'], 'task')}): {row['reason']}")
        if len(listed) > _NAMED:
            say(f"  And {len(listed) - _NAMED:,} more.")
    if groups := summary.groups(poll):
        say("\n  ".join(groups))
    if len(tasks := poll.crowd.tasks[poll.groups.to_gold()]):
        say(
            f"To learn who is right, give gold answers to the first {len(tasks)} of those tasks, "
            f"starting with {', '.join(map(str, tasks[:_NAMED]))}. {where('disputed')}"
        )
