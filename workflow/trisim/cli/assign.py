"""The `trisim assign` command, which chooses the next answers to ask for."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.consensus.methods import SCALES
from trisim.core.outputs import check_outputs
from trisim.core.wording import count

if TYPE_CHECKING:
    import pandas as pd

    from trisim.assigning.batch import Forecast
    from trisim.data.triplets import Triplets

EXAMPLE = "trisim assign examples/started.csv --size 20 --out next.csv"


@click.command(
    epilog=options.example(EXAMPLE), short_help="Choose the next answers to ask for, and from whom."
)
@options.count_option("--size", "How many answers to ask for; in a replay, in each batch.")
@options.out_option("Task, worker, confidence; or a replay's accuracy", required=False)
@click.option(
    "--available",
    metavar="FILE",
    help="Who can be asked: worker, and optionally capacity, cost and task.  "
    "[default: those who have answered]",
)
@click.option("--tasks", metavar="FILE", help="Every task, including those with no answer yet.")
@click.option("--anyone", is_flag=True, help="Choose only the tasks, and not the workers.")
@click.option("--replay", is_flag=True, help="Show how many of these answers were needed.")
@click.option("--scale", type=click.Choice(list(SCALES)), help="The kind of answer, as for vote.")
@options.seed_option
@options.gold_option
@options.keep_option
@options.files_argument(required=False)
@options.reading_options
def assign(
    files: tuple[str, ...],
    size: int | None,
    out: str | None,
    available: str | None,
    tasks: str | None,
    anyone: bool,
    replay: bool,
    scale: str | None,
    seed: int,
    **reading: Any,
) -> None:
    """Given the answers so far in FILE, if any, write the next ones to ask for, best first."""
    if not replay and not (size and out):
        raise click.UsageError("Give --size and --out, or --replay.")
    if anyone and available:
        raise click.UsageError("Give --anyone or --available, not both.")
    if replay and (available or tasks):
        raise click.UsageError("--replay takes its tasks and workers from FILE alone.")
    check_outputs([out], [*files, reading["gold"], available, tasks])

    from trisim.assigning.batch import next_batch
    from trisim.assigning.offer import Offer, with_open_tasks
    from trisim.assigning.replay import savings
    from trisim.consensus.poll import Poll
    from trisim.data.reading import Reading
    from trisim.io.table import read_beside
    from trisim.io.write import write_table

    named = Reading.of(task=reading["task"], worker=reading["worker"], encoding=reading["encoding"])
    listed, offered = (read_beside(file, named)[0] if file else None for file in (tasks, available))
    # A column to keep comes from the list of tasks if that has it, and otherwise from the answers.
    kept = [name for name in reading["keep"] if listed and name in listed.cells]
    reading["keep"] = [name for name in reading["keep"] if name not in kept]
    reading["add_tasks"] = None if replay else partial(with_open_tasks, tasks=listed)
    if not (crowd := _answers_so_far(files, reading)) and reading["keep"]:
        raise click.UsageError(f"--keep needs a column called {reading['keep'][0]!r} in --tasks.")
    poll = Poll(crowd.compact(), scale=scale) if crowd else None
    for note in poll.notes.texts if poll else ():
        say(f"Note: {note}.")
    if replay:
        curve = savings(poll, size, anyone, seed)
        if out:
            write_table(curve.round(4), out)
        say("\n".join(_savings(curve)))
        return
    assert size and out
    offer = Offer.of(crowd, listed, offered, named.task, kept)
    if reading["gold"] and not crowd:
        offer = offer.with_gold(read_beside(reading["gold"], named)[0])
    batch, forecast = next_batch(poll, offer, size, anyone, seed)
    for table in filter(None, [listed, offered]):
        say(table.summary(count(len(table.cells), "row")))
    write_table(offer.described(batch.round({"confidence": 6})), out)
    whom = "" if anyone else f" from {count(batch['worker'].nunique(), 'worker')}"
    asked = f"{count(len(batch), 'answer')} to {count(batch['task'].nunique(), 'task')}{whom}"
    say(f"Wrote {out}, which asks for {asked}.")
    if poll and not anyone and (flagged := (poll.flags["flag"] != "").sum()):
        say(f"Left out {count(flagged, 'flagged worker')}; trisim vote says why.")
    if len(batch) < size:
        say("The others who are available are at their capacity, or have answered every task.")
    if poll:
        say("\n".join(_outlook(forecast, len(batch), poll.n_gold, len(offer.gold_tasks) > 0)))


def _answers_so_far(files: tuple[str, ...], reading: dict[str, Any]) -> Triplets | None:
    from trisim.io.table import EmptyFileError

    try:
        return options.read_answers(files, **reading) if files else None
    except EmptyFileError as error:
        if error.table.name == reading["gold"]:
            raise
        say(f"{error.table.name} has no answers yet.")
        return None


def _outlook(forecast: Forecast, size: int, gold: int, has_gold: bool) -> list[str]:
    from trisim.assigning.batch import GOLD_TO_STOP, WORTH

    lines = [f"About {forecast.accuracy:.0%} of the tasks now have the right label."]
    if size:
        lines[0] += f" This batch should add {100 * forecast.gain:.1f} points."
    little = f"corrects fewer than one label in {1 / WORTH:.0f} answers"
    if 0 < forecast.worth_buying < size:
        lines.append(f"After its first {forecast.worth_buying:,} rows, the batch {little}.")
    elif forecast.advice == "stop" and size:
        lines.append(f"You can stop: the batch {little}, and the gold confirms the accuracy.")
    if gold >= GOLD_TO_STOP and not forecast.by_gold:
        lines.append("The gold shows a lower accuracy than that, so do not rely on it to stop.")
    elif forecast.advice == "check":
        lines.append(
            "These workers would add little more, but they may only seem accurate by sharing "
            f"their mistakes. Before you stop, give --gold for {GOLD_TO_STOP} or more random tasks."
        )
    elif not forecast.by_gold:
        lack = f"Until {GOLD_TO_STOP} gold tasks have answers" if has_gold else "Without gold"
        lines.append(f"{lack}, the accuracy is too high if the workers share their mistakes.")
    return lines


def _savings(curve: pd.DataFrame) -> list[str]:
    every, final = int(curve["answers"].iloc[-1]), curve["random"].iloc[-1]
    judge = "by gold" if curve.attrs["by_gold"] else "as estimated from the final labels"
    ours, theirs = (curve.attrs["enough"][name] for name in ("assign", "random"))
    reached = f"{ours:,} answers ({ours / every:.0%})" if ours else "more answers than there are"
    return [
        f"All {every:,} answers give {final:.1%} right, {judge}.",
        f"To come within a point of that, assign needs {reached}, and random choice {theirs:,}.",
        "This assumes that any worker who answered a task was free to be asked for it.",
    ]
