"""`trisim order start`, `add` and `remove`: corpora and keywords."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trisim
from trisim.cli import options
from trisim.cli.options import example, say
from trisim.cli.order.batches import question_option, queue_argument
from trisim.core.errors import InputWarning
from trisim.core.wording import count
from trisim.ordering.methods import DEFAULT_ORDERING_METHOD, ORDERING_METHODS

if TYPE_CHECKING:
    from trisim.io.keywords import Suggestion

EXAMPLE_KEYWORDS = "--keywords examples/keywords.txt"
START_EXAMPLE = f"trisim order start queue.sqlite examples/corpus.csv {EXAMPLE_KEYWORDS}"


class TakesFeatures(click.Command):
    """Reads `--features a b` as `--features a --features b`, which is the form click knows."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out, option = [], ""
        for position, arg in enumerate(args):
            if arg.startswith("-"):
                option = arg
            elif option == "--features" and args[position - 1] != option:  # a further value
                spelt_out.append(option)
            spelt_out.append(arg)
        return super().parse_args(ctx, spelt_out)


def _together(*decorators: options.Decorator) -> options.Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


reading_options = _together(
    click.option("--keywords", metavar="FILE", help="One a line, or workers' suggestions."),
    options.column_option("id", "The id column.  [default: found by name, else the row number]"),
    options.column_option("text"),
    options.encoding_option,
)
ordering_options = _together(
    click.option(
        "--features",
        metavar="COLUMN...",
        multiple=True,
        help="Columns of 0/1 or of scores to order by, or patterns such as 'has_*'.",
    ),
    options.method_option(ORDERING_METHODS, DEFAULT_ORDERING_METHOD),
    options.seed_option,
)
_adding_options = _together(
    click.option("--keyword", metavar="WORD", multiple=True, help="One keyword; may be repeated."),
    click.option(
        "--prefix",
        default="",
        show_default=False,
        help="Goes before each id, to keep two files' ids apart.",
    ),
)


@click.command(cls=TakesFeatures, epilog=example(START_EXAMPLE))
@queue_argument
@options.files_argument("CORPUS")
@reading_options
@_adding_options
@ordering_options
@question_option
@click.option("--show", metavar="COLUMN", multiple=True, help="Labellers see it; may be repeated.")
@click.option(
    "--reason", "reasons", metavar="TEXT", multiple=True, help="A reason for a no; may be repeated."
)
@options.count_option("--answers", "How many people answer for each document.", default=1)
@click.option(
    "--keep-duplicates", is_flag=True, help="Label each record, even if another is alike."
)
def start(path: Path, files: tuple[str, ...], **given: Any) -> None:
    """Make a queue from a corpus and any keywords.

    CORPUS has an id, and a text or a title and abstract.
    """
    from trisim.labelling.results import remember_columns

    names = "method seed prefix question answers keep_duplicates show reasons"
    settings = options.given(**{name: given.pop(name) for name in names.split()})
    corpus, suggestions = read_inputs(files, **given)
    with trisim.LabellingQueue.start(path, corpus, suggestions, **settings) as queue:
        remember_columns(queue, **options.given(id=given["id"], text=given["text"]))
        status = queue.status()
    _say_overlap(status.duplicates, status.keywords.query("matches == 0")["keyword"].tolist())
    say(f"Started {path}. Get tasks with `trisim order serve`, `label` or `next`.")


@click.command(epilog=example("trisim order add queue.sqlite --keyword tug"))
@queue_argument
@options.files_argument("CORPUS", required=False)
@reading_options
@_adding_options
def add(path: Path, files: tuple[str, ...], prefix: str, **reading: Any) -> None:
    """Add documents, keywords or workers' suggestions to a queue."""
    if not (files or reading["keywords"] or reading["keyword"]):
        raise click.UsageError("there is nothing to add. Give a corpus, --keywords or --keyword.")

    from trisim.labelling.api import add_to

    with trisim.LabellingQueue(path) as queue:
        corpus, suggestions = read_inputs(files, features=queue.feature_columns, **reading)
        change = add_to(queue, corpus, suggestions, prefix)
    _say_overlap(change.duplicates, change.unmatched)
    if change.removed:
        say(f"Withdrew {count(len(change.removed), 'keyword')} that only rejected work suggested.")
    keywords = count(len(change.added), "new keyword")
    say(f"Added {count(change.documents, 'new document')} and {keywords}.")


@click.command(epilog=example("trisim order remove queue.sqlite --keyword port"))
@queue_argument
@click.option("--keyword", metavar="WORD", multiple=True, required=True, help="May be repeated.")
def remove(path: Path, keyword: tuple[str, ...]) -> None:
    """Stop using a keyword, whoever suggests it."""
    with trisim.LabellingQueue(path) as queue:
        say(f"Removed {count(queue.remove(keyword), 'keyword')}.")


def read_inputs(
    files: tuple[str, ...], keywords: str | None, keyword: tuple[str, ...] = (), **reading: Any
) -> "tuple[trisim.Corpus | None, list[Suggestion]]":
    """Read the corpus and the keywords, and say what was read."""
    from trisim.io.keywords import Suggestion, read_suggestions

    corpus, suggestions = None, list[Suggestion]()
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # the summaries say it
        if files:
            corpus = trisim.read_corpus(files, **reading)
            say(corpus.summary)
        if keywords is not None:
            # When there is a corpus, --encoding is for that alone.
            encoding = None if files else reading["encoding"]
            suggestions, summary = read_suggestions(keywords, encoding=encoding)
            say(summary)
    return corpus, [*suggestions, *map(Suggestion, keyword)]


def _say_overlap(duplicates: int, unmatched: list[str]) -> None:
    if duplicates:
        say(f"Found {count(duplicates, 'duplicate')}, which will be labelled once.")
    if unmatched:
        say(f"No document matches {count(len(unmatched), 'keyword')}, such as {unmatched[0]!r}.")
