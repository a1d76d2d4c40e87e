"""The commands that read a corpus or keywords, and that list, merge or separate duplicates."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trisim
from trisim.cli import options
from trisim.cli.options import example, say
from trisim.cli.order import shared
from trisim.cli.order.shared import order, pass_queue, printable
from trisim.core.errors import InputWarning
from trisim.core.outputs import check_outputs
from trisim.core.wording import count
from trisim.ordering.methods import DEFAULT_ORDERING_METHOD, ORDERING_METHODS

if TYPE_CHECKING:
    from trisim.io.keywords import Suggestion
    from trisim.labelling.files import FileQueue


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


reading_options = options.together(
    click.option("--keywords", metavar="FILE", help="A list of keywords, or workers' suggestions."),
    options.column_option("id", "The id column.  [default: found by name, else the row number]"),
    options.column_option("text"),
    options.encoding_option,
)
ordering_options = options.together(
    options.repeatable("--features", "Columns of 0/1 or scores, such as 'has_*'.", "COLUMN..."),
    options.method_option(ORDERING_METHODS, DEFAULT_ORDERING_METHOD),
    options.seed_option,
)
_adding_options = options.together(
    options.repeatable("--keyword", "One keyword. May be repeated.", "WORD"),
    click.option("--prefix", default="", show_default=False, help="Text to put before each id."),
)


@order.command(
    cls=TakesFeatures,
    short_help="Replay a labelled corpus, to see what ordering would save.",
    epilog=example(
        f"trisim order simulate examples/corpus.csv --label relevant {shared.EXAMPLE_KEYWORDS}"
        " --out order.csv"
    ),
)
@options.files_argument("CORPUS")
@click.option("--label", required=True, metavar="COLUMN", help="The known answers: 1/0 or yes/no.")
@options.out_option("Rank, id and label, in the order handed out")
@click.option("--budget", type=options.at_least(1), metavar="N", help="Stop after N tasks.")
@click.option("--question", metavar="TEXT", help="Start with the texts that are most like it.")
@ordering_options
@reading_options
def simulate(
    files: tuple[str, ...], out: str, budget: int | None, question: str | None, **given: Any
) -> None:
    """Replay a labelled CORPUS, to see how soon positives are found and screening could stop."""
    method, seed = given.pop("method"), given.pop("seed")
    check_outputs([out], [*files, given["keywords"]])

    from trisim.io.write import write_table
    from trisim.ordering.simulation import precision_at, work_saved
    from trisim.ordering.stopping import first_stops, judge_for

    corpus, suggestions = read_inputs(files, **given)
    assert corpus is not None
    keywords = [one.keyword for one in suggestions if one.stands]
    model = trisim.TaskOrder(method, keywords, seed=seed, question=question or "")
    tasks = model.simulate(corpus, budget=budget)
    write_table(tasks, out)

    ranks = tasks["rank"][tasks["label"] == 1].to_numpy()
    positives = int(corpus.documents["label"].sum())
    found = f"{len(ranks):,} of {count(positives, 'positive')}"
    say(f"Wrote {count(len(tasks), 'task')} to {out}; they hold {found}.")
    if depths := [n for n in (10, 50, 100, 500, 1000) if n <= len(tasks)]:
        shares = ", ".join(f"{precision_at(ranks, n):.0%} at {n:,}" for n in depths)
        say(f"Precision: {shares}; a random order has {positives / len(corpus):.1%}.")
    if not positives:
        return
    if len(ranks) >= 0.95 * positives:
        say(f"Work saved at 95% recall: {work_saved(ranks, len(corpus), positives):.1%}.")
    judge = judge_for(method, model.features_, model.orderer_.tasks)
    stops = first_stops(tasks["label"].to_numpy(bool), len(corpus), judge)
    names = "The stop for 95% recall", "The published test alone"
    for name, stop in zip(names, stops, strict=True):
        if stop is None:
            say(f"{name}: not within these tasks.")
        else:
            read = f"{count(stop.labelled, 'task')} ({stop.labelled / len(corpus):.0%})"
            say(f"{name}: after {read}, at a true recall of {stop.positives / positives:.1%}.")


@order.command(cls=TakesFeatures, epilog=example(shared.START_EXAMPLE))
@shared.queue_argument
@options.files_argument("CORPUS")
@reading_options
@_adding_options
@ordering_options
@shared.question_option
@options.repeatable("--show", "A column to show in the page and terminal. May be repeated.")
@click.option(
    "--reason", "reasons", metavar="TEXT", multiple=True, help="A reason for a no; may be repeated."
)
@options.count_option("--answers", "How many people answer for each document.", default=1)
@click.option("--keep-duplicates", is_flag=True, help="Label every record, and merge none.")
def start(path: Path, files: tuple[str, ...], **given: Any) -> None:
    """Make a queue from a corpus and any keywords.

    CORPUS has an id, and a text or a title and abstract.
    """
    from trisim.labelling.files import FileQueue

    names = "method seed prefix question answers keep_duplicates show reasons"
    settings = options.given(**{name: given.pop(name) for name in names.split()})
    corpus, suggestions = read_inputs(files, **given)
    with FileQueue.start(path, corpus, suggestions, **settings) as queue:
        queue.remember_columns(**options.given(id=given["id"], text=given["text"]))
        status = queue.status()
        unmatched = status.keywords.query("matches == 0")["keyword"].tolist()
        _say_overlap(status.duplicates, queue.count_likely_duplicates(), unmatched)
    say(f"Started {path}. Get tasks with `trisim order serve`, `label` or `next`.")


@order.command(epilog=example("trisim order add queue.sqlite --keyword tug"))
@pass_queue
@options.files_argument("CORPUS", required=False)
@reading_options
@_adding_options
def add(queue: FileQueue, files: tuple[str, ...], prefix: str, **reading: Any) -> None:
    """Add documents, keywords or workers' suggestions to a queue."""
    if not (files or reading["keywords"] or reading["keyword"]):
        raise click.UsageError("there is nothing to add. Give a corpus, --keywords or --keyword.")
    corpus, suggestions = read_inputs(files, features=queue.feature_columns, **reading)
    change = queue.add_corpus(corpus, suggestions, prefix)
    likely = queue.count_likely_duplicates() if files else 0
    _say_overlap(change.duplicates, likely, change.unmatched)
    if change.removed:
        say(f"Withdrew {count(len(change.removed), 'keyword')} that only rejected work suggested.")
    keywords = count(len(change.added), "new keyword")
    say(f"Added {count(change.documents, 'new document')} and {keywords}.")


@order.command(epilog=example("trisim order remove queue.sqlite --keyword port"))
@pass_queue
@click.option("--keyword", metavar="WORD", multiple=True, required=True, help="May be repeated.")
def remove(queue: FileQueue, keyword: tuple[str, ...]) -> None:
    """Stop using a keyword, whoever suggests it."""
    say(f"Removed {count(queue.remove(keyword), 'keyword')}.")


@order.command(epilog=example("trisim order duplicates queue.sqlite --out merges.csv"))
@pass_queue
@click.option("--out", metavar="FILE", help="Write them with their whole texts, as a table.")
@click.option("--likely", is_flag=True, help="List those with one title that were kept apart.")
def duplicates(queue: FileQueue, out: str | None, likely: bool) -> None:
    """List the records that were merged as duplicates."""
    table = queue.duplicates(likely=likely)
    if out:
        queue.write(out, table)
    for shown, group in () if out else table.groupby("duplicate_of", sort=False):
        print(_heading(shown, group["shown_text"].iloc[0]))
        for id, text in zip(group["id"], group["text"], strict=True):
            print("  =", _heading(id, text))
    found = count(len(table), "likely duplicate" if likely else "duplicate")
    say(f"Wrote {found} to {out}." if out else f"The queue has {found}.")


def _heading(id: object, text: str) -> str:
    return printable(f"{id}  " + text.partition("\n")[0][:150])


@order.command(epilog=example("trisim order join queue.sqlite 17 102"))
@pass_queue
@click.argument("ids", metavar="ID ID", nargs=2)
def join(queue: FileQueue, ids: tuple[str, str]) -> None:
    """Merge two records as duplicates, to share one label."""
    say(f"Joined them. Labellers see {queue.join(*ids)!r}, and its label counts for both.")


@order.command(epilog=example("trisim order part queue.sqlite 102"))
@pass_queue
@click.argument("id")
def part(queue: FileQueue, id: str) -> None:
    """Take a record out of its group of duplicates, to be read by itself."""
    queue.part(id)
    say(f"Parted {id!r} from its duplicates. Whichever has no label is handed out next.")


def read_inputs(
    files: tuple[str, ...], keywords: str | None, keyword: tuple[str, ...] = (), **reading: Any
) -> tuple[trisim.Corpus | None, list[Suggestion]]:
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


def _say_overlap(duplicates: int, likely: int, unmatched: list[str]) -> None:
    if duplicates:
        say(f"Found {count(duplicates, 'duplicate')}, which will be labelled once.")
    if likely:
        say(
            f"Kept {count(likely, 'likely duplicate')} apart, because the records do not show that "
            "they are the same work. List them with `trisim order duplicates --likely`."
        )
    if unmatched:
        say(f"No document matches {count(len(unmatched), 'keyword')}, such as {unmatched[0]!r}.")
