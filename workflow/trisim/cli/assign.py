"""`trisim assign`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.consensus.methods import SCALES
from trisim.core.outputs import check_outputs
from trisim.core.wording import count

if TYPE_CHECKING:
    import pandas as pd

    from trisim.assigning.forecast import Forecast
    from trisim.data.table import Table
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
@click.option("--scale", type=click.Choice(list(SCALES)), help="As for vote.")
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
    if replay and (available or tasks):
        raise click.UsageError("--replay takes its tasks and workers from FILE alone.")
    check_outputs([out], [*files, reading["gold"], available, tasks])

    from trisim.assigning.estimator import Assigner
    from trisim.data.reading import Reading
    from trisim.io.table import read_beside
    from trisim.io.write import write_table

    named = Reading.of(task=reading["task"], worker=reading["worker"], encoding=reading["encoding"])
    listed, offered = (read_beside(file, named)[0] if file else None for file in (tasks, available))
    kept = [name for name in reading["keep"] if listed and name in listed.cells]
    crowd = _answers_so_far(
        files, reading | {"keep": [n for n in reading["keep"] if n not in kept]}
    )
    if not crowd and (lacking := {*reading["keep"]} - {*kept}):
        raise click.UsageError(f"--keep needs a column called {min(lacking)!r} in --tasks.")
    described = [crowd.task_columns] if crowd else []
    described += [_identify(listed, named.task, kept), _identify(offered, named.task, [])]
    model = Assigner(anyone, scale, seed).fit(crowd, tasks=listed)
    if replay:
        curve = model.replay(size)
        if out:
            write_table(curve.round(4), out)
        say("\n".join(_savings(curve)))
        return
    assert size
    assert out
    batch = model.next(size, offered)
    forecast: Forecast = batch.attrs.pop("forecast")
    for table in filter(None, [listed, offered]):
        say(table.summary(count(len(table.cells), "row")))
    write_table(_described(batch.round({"confidence": 6}), described, named.task), out)
    whom = "" if anyone else f" from {count(batch['worker'].nunique(), 'worker')}"
    asked = f"{count(len(batch), 'answer')} to {count(batch['task'].nunique(), 'task')}{whom}"
    say(f"Wrote {out}, which asks for {asked}.")
    if len(model.flagged_) and not anyone:
        say(f"Left out {count(len(model.flagged_), 'flagged worker')}; trisim vote says why.")
    if len(batch) < size:
        say("The others who are available are at their capacity, or have answered every task.")
    if crowd:
        say("\n".join(_outlook(forecast, int((crowd.gold >= 0).sum()))))


def _identify(table: Table | None, task: Sequence[str], keep: Sequence[str]) -> pd.DataFrame | None:
    """Give a list one column of task ids. Return the columns that stand for them in the output."""
    from trisim.data.columns import find_task, task_columns, task_ids
    from trisim.data.reading import Reading

    if table is None or not (keep or (task and {*task} <= {*table.cells})):
        return None
    task = task or [find_task(table) or table.column("task", choosable=False)]
    ids = task_ids(table.cells, [table.column("task", given=name) for name in task])
    own = task_columns(table, Reading.of(task=task, keep=keep), ids)
    table.cells = table.cells.drop(columns=[*task, *keep]).assign(task=ids)
    return own


def _described(
    batch: pd.DataFrame, sources: list[pd.DataFrame | None], task: Sequence[str]
) -> pd.DataFrame:
    import pandas as pd

    from trisim.data.columns import with_task_columns

    if not (known := [frame for frame in sources if frame is not None]):
        return batch
    return with_task_columns(batch, pd.concat(known).groupby(level=0).first(), task)


def _answers_so_far(files: tuple[str, ...], reading: dict[str, Any]) -> Triplets | None:
    from trisim.io.table import EmptyFileError

    try:
        return options.read_answers(files, **reading) if files else None
    except EmptyFileError as error:
        if error.table.name == reading["gold"]:
            raise
        say(f"{error.table.name} has no answers yet.")
        return None


def _outlook(forecast: Forecast, gold: int) -> list[str]:
    from trisim.assigning.forecast import GOLD_TO_STOP, WORTH

    lines = [f"About {forecast.accuracy:.0%} of the tasks now have the right label."]
    if forecast.answers:
        lines[0] += f" This batch should add {100 * forecast.gain:.1f} points."
    rate = f"one label in {1 / WORTH:.0f} answers"
    if 0 < forecast.worth_buying < forecast.answers:
        lines.append(f"After its first {forecast.worth_buying:,} rows, it corrects under {rate}.")
    elif forecast.advice == "stop" and forecast.answers:
        lines.append(
            f"You can stop: it corrects under {rate}, and the gold bears the accuracy out."
        )
    if gold >= GOLD_TO_STOP and not forecast.by_gold:
        lines.append(
            "The gold does not bear that accuracy out, so do not stop on the strength of it."
        )
    elif forecast.advice == "check":
        lines.append(
            "These workers would add little more, but that is also how workers look who share "
            f"their mistakes. Before you stop, give --gold for {GOLD_TO_STOP} or more random tasks."
        )
    elif not forecast.by_gold:
        lines.append("Without gold, the accuracy is too high if the workers share their mistakes.")
    return lines


def _savings(curve: pd.DataFrame) -> list[str]:
    every, final = int(curve["answers"].iloc[-1]), curve["random"].iloc[-1]
    judge = "by gold" if curve.attrs["by_gold"] else "as estimated from the final labels"
    ours, theirs = (curve.attrs["enough"][name] for name in ("assign", "random"))
    reached = f"{ours:,} answers ({ours / every:.0%})" if ours else "more answers than there are"
    return [
        f"All {every:,} answers give {final:.1%} right, {judge}.",
        f"To come within a point of that, assign needs {reached}, and random ones {theirs:,}.",
        "This assumes that any worker who answered a task was free to be asked for it.",
    ]
