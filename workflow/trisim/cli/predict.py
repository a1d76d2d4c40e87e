"""`trisim predict`."""

from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.core.outputs import check_outputs
from trisim.core.wording import count
from trisim.ratings.methods import DEFAULT, METHODS

if TYPE_CHECKING:
    import pandas as pd

EXAMPLE = "trisim predict examples/ratings.csv --pairs examples/pairs.csv --out predictions.csv"
_BASES = {
    "worker": "the worker's ratings alone",
    "task": "the task's ratings alone",
    "overall": "the overall mean",
}
evaluate_option = click.option(
    "--evaluate",
    is_flag=True,
    help="Hold out a fifth of FILE, and print the score on it beside baselines. "
    "No other option is then needed.",
)


@click.command(
    epilog=options.example(EXAMPLE),
    short_help="Predict the ratings that workers would give to tasks.",
)
@click.option("--pairs", metavar="FILE", help="What to predict: worker, task.")
@options.out_option("Worker, task, prediction, basis", required=False)
@evaluate_option
@options.method_option(METHODS, DEFAULT)
@options.seed_option
@options.combiners_option
@options.iterations_option
@options.answers_options
def predict(
    files: tuple[str, ...],
    pairs: str | None,
    out: str | None,
    evaluate: bool,
    method: str,
    seed: int,
    combiners: tuple[int, ...] | None,
    iterations: int | None,
    **reading: Any,
) -> None:
    """Predict the ratings that workers would give to tasks, from the ratings in FILE.

    The output column "basis" says whose ratings a prediction rests on: worker, task, both or
    overall. --combiners and --iterations apply only to --method triplet.
    """
    if (pairs or out or not evaluate) and not (pairs and out):
        raise click.UsageError(f"Missing option '{'--out' if pairs else '--pairs'}'.")
    settings = options.given(combiners=combiners, iterations=iterations)
    if settings and method != "triplet":
        raise click.UsageError(f"--{next(iter(settings))} needs --method triplet.")
    if pairs == "-" and "-" in files:
        raise click.UsageError("only one of FILE and --pairs can be standard input.")
    check_outputs([out] if out else [], [*files, pairs])

    import trisim
    from trisim.io.workers import read_pairs
    from trisim.io.write import write_table

    ratings = options.read_answers(files, ratings=True, time="", **reading)
    if pairs:
        wanted, summary = read_pairs(pairs, **reading)
        say(summary)
    similarity = trisim.TripletSimRank(**settings) if settings else None
    model = trisim.RatingPredictor(method, similarity=similarity, seed=seed)
    if evaluate:
        show_scores(model.evaluate(ratings), "MAE")
    if not out:
        return
    predictions = model.fit(ratings).predict_table(wanted)
    write_table(ratings.with_task_columns(predictions), out)
    counts = predictions["basis"].value_counts()
    partial = "".join(f"; {counts[b]:,} from {words}" for b, words in _BASES.items() if b in counts)
    say(f"Wrote {count(len(predictions), 'prediction')} to {out}{partial}.")


def show_scores(scores: "pd.DataFrame", measure: str) -> None:
    """Print what an estimator's `evaluate` gave."""
    click.echo(scores.to_string(index=False, na_rep="", float_format="{:z.4f}".format))
    say(
        f"Scored on a held-out fifth. The last two columns are the 95% interval of the first "
        f"row's lead in {measure}: it is ahead beyond noise where both are above 0."
    )
