"""Options that the commands share. Importing this loads no heavy library."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import click

from trisim.core.outputs import local_path
from trisim.core.wording import escaped
from trisim.data.reading import split_levels
from trisim.similarity.combiners import combiner_choices, parse_combination

if TYPE_CHECKING:
    from trisim.data.triplets import Triplets

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
LOCAL_PATH = click.types.FuncParamType(local_path)


def example(*commands: str) -> str:
    """Format example commands for the end of a help page. The \\b stops click rewrapping them."""
    return "\b\nExample:\n" + "\n".join(f"  {command}" for command in commands)


def at_least(lowest: int) -> click.IntRange:
    return click.IntRange(min=lowest)


def count_option(name: str, help: str, lowest: int = 1, **settings: Any) -> Decorator:
    settings = {"metavar": "N", **settings}
    return click.option(name, type=at_least(lowest), help=help, **settings)


def column_option(role: str, help: str | None = None) -> Decorator:
    help = help or f"The {role} column.  [default: found by its name]"
    return click.option(f"--{role}", metavar="COLUMN", help=help)


def method_option(methods: Iterable[str], default: str) -> Decorator:
    choice = click.Choice(list(methods))
    names = f"One of {', '.join(methods)}."
    return click.option("--method", type=choice, default=default, metavar="NAME", help=names)


def out_option(help: str, required: bool = True) -> Decorator:
    """Make the --out option. `help` says what the output table holds."""
    help = f"{help.rstrip('.')} (.csv, .parquet or .xlsx)."
    return click.option("--out", required=required, metavar="FILE", help=help)


encoding_option = click.option(
    "--encoding", metavar="NAME", help="The text encoding, such as cp1252.  [default: detected]"
)
seed_option = count_option("--seed", "Fixes every random choice.", lowest=0, default=0)
gold_option = click.option("--gold", metavar="FILE", help="Known right answers: task, answer.")
combiners_option = click.option(
    "--combiners",
    type=parse_combination,
    metavar="W,T,A",
    help=f"For workers, tasks and answers, each one of {combiner_choices()}.  [default: 1,1,1]",
)
iterations_option = count_option(
    "--iterations", "Take exactly N of the paper's steps.  [default: until converged]"
)


def files_argument(name: str = "FILE", required: bool = True) -> Decorator:
    """Make the `files` argument: files, folders or zips that are read together as one input."""
    metavar = f"{name}..." if required else f"[{name}]..."
    return click.argument("files", metavar=metavar, nargs=-1, required=required)


def together(*decorators: Decorator) -> Decorator:
    """Join options into one decorator, which lists them in this order."""
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


def repeatable(name: str, help: str, metavar: str = "COLUMN", type: Any = str) -> Decorator:
    return click.option(name, multiple=True, metavar=metavar, help=help, type=type)


# These options match the attributes of a `Reading`. Commands pass them on to `read_answers`.
reading_options = together(
    repeatable("--worker", "The worker column.  [default: found by its name, as are the next two]"),
    repeatable("--task", "The task column. Repeat it if several together name a task."),
    repeatable("--answer", "The answer column. Repeat it for each question, or in a wide sheet."),
    click.option(
        "--layout",
        type=click.Choice(["long", "wide"]),
        help="A row for each answer, or a column for each worker.  [default: detected]",
    ),
    click.option("--worker-from-file", is_flag=True, help="Each file is a worker."),
    click.option("--gold-column", metavar="COLUMN", help="Right answers inside FILE; '' for none."),
    repeatable("--missing", "Treat this value as a missing answer. May be repeated.", "TEXT"),
    click.option("--sets", metavar="SEPARATOR", help="What joins a cell's labels; '' for nothing."),
    repeatable("--levels", "The order of worded answers. May be repeated.", "A,B,C", split_levels),
    encoding_option,
    click.option("--separator", metavar="TEXT", help="Such as ';' or tab.  [default: detected]"),
    count_option("--header-row", "The row of column names; 0 for none.  [default: detected]", 0),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook.  [default: detected]"),
)
answers_options = together(files_argument(), reading_options)
# These extra options are for reading ratings, and logs of clicks or purchases.
log_options = together(
    column_option("time", "When each row happened; '' for none.  [default: found by its name]"),
    click.option("--no-ratings", is_flag=True, help="Every row is one interaction."),
)
keep_option = repeatable("--keep", "Copy this column of each task to the output. May be repeated.")


def read_answers(files: Sequence[str], **reading: Any) -> Triplets:
    """Read the answers with their gold, and say what was read."""
    from trisim.io.triplets import load_answers

    read = load_answers(files, **reading)
    say(read.summary)
    return read.data


def given(**options: Any) -> dict[str, Any]:
    """Keep only the options that the user set, so that the library's defaults apply to the rest."""
    return {name: value for name, value in options.items() if value is not None}


def say(message: str) -> None:
    """Print a message on standard error, which keeps standard output for results."""
    print(escaped(message), file=sys.stderr)
