"""`trisim order simulate`: replay a labelled corpus."""

from typing import Any

import click

import trisim
from trisim.cli import options
from trisim.cli.options import example, say
from trisim.cli.order.corpus import (
    EXAMPLE_KEYWORDS,
    TakesFeatures,
    ordering_options,
    read_inputs,
    reading_options,
)
from trisim.core.outputs import check_outputs
from trisim.core.wording import count


@click.command(
    cls=TakesFeatures,
    short_help="Replay a labelled corpus, to see what ordering would save.",
    epilog=example(
        f"trisim order simulate examples/corpus.csv --label relevant {EXAMPLE_KEYWORDS}"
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
    """Replay a labelled CORPUS, to see how soon its positives and the stop would come."""
    method, seed = given.pop("method"), given.pop("seed")
    check_outputs([out], [*files, given["keywords"]])

    from trisim.io.write import write_table
    from trisim.ordering.simulation import precision_at, work_saved
    from trisim.ordering.stopping import first_stops, judge_for

    corpus, suggestions = read_inputs(files, **given)
    assert corpus is not None
    keywords = [one.keyword for one in suggestions if one.stands]
    model = trisim.TaskOrder(method, keywords, seed=seed, question=question or "")
    order = model.simulate(corpus, budget=budget)
    write_table(order, out)

    ranks = order["rank"][order["label"] == 1].to_numpy()
    positives = int(corpus.documents["label"].sum())
    found = f"{len(ranks):,} of {count(positives, 'positive')}"
    say(f"Wrote {count(len(order), 'task')} to {out}; they hold {found}.")
    if depths := [n for n in (10, 50, 100, 500, 1000) if n <= len(order)]:
        shares = ", ".join(f"{precision_at(ranks, n):.0%} at {n:,}" for n in depths)
        say(f"Precision: {shares}; a random order has {positives / len(corpus):.1%}.")
    if positives and len(ranks) >= 0.95 * positives:
        say(f"Work saved at 95% recall: {work_saved(ranks, len(corpus), positives):.1%}.")
    if not positives:
        return
    judge = judge_for(method, model.features_, model.orderer_.tasks)
    stops = first_stops(order["label"].to_numpy(bool), len(corpus), judge)
    for name, stop in zip(
        ("The stop for 95% recall", "The published test alone"), stops, strict=True
    ):
        if stop is None:
            say(f"{name}: not within these tasks.")
        else:
            read = f"{count(stop.labelled, 'task')} ({stop.labelled / len(corpus):.0%})"
            say(f"{name}: after {read}, at a true recall of {stop.positives / positives:.1%}.")
