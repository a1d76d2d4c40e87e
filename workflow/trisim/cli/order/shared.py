"""The group of commands, and what several of them use."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from trisim.cli.options import LOCAL_PATH, example
from trisim.core.wording import STEERS_TERMINAL

EXAMPLE_KEYWORDS = "--keywords examples/keywords.txt"
START_EXAMPLE = f"trisim order start queue.sqlite examples/corpus.csv {EXAMPLE_KEYWORDS}"
LABEL_EXAMPLE = "trisim order label queue.sqlite"

queue_argument = click.argument("path", metavar="QUEUE", type=LOCAL_PATH)
question_option = click.option(
    "--question", metavar="TEXT", help="What labellers answer with yes or no. The queue keeps it."
)


@click.group(
    epilog=example(START_EXAMPLE, LABEL_EXAMPLE),
    short_help="Order documents for labelling, positives first.",
)
def order() -> None:
    """Order documents for labelling, so that the positives come first."""


def pass_queue(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the argument QUEUE, and pass it that queue, opened."""

    @queue_argument
    @wraps(command)
    def with_queue(path: Path, **given: Any) -> None:
        from trisim.labelling.files import FileQueue

        with FileQueue(path) as queue:
            command(queue, **given)

    return with_queue


def printable(text: str, line_break: str = " ") -> str:
    """A user's text without the control codes that would steer a terminal."""
    text = re.sub("\r\n?|[\n\v\f\x85\u2028\u2029]", line_break, text).replace("\t", " ")
    return STEERS_TERMINAL.sub("\N{REPLACEMENT CHARACTER}", text)
