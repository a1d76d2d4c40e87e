"""`trisim recommend`."""

from typing import Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.cli.predict import evaluate_option, show_scores
from trisim.core.wording import count
from trisim.io.outputs import check_outputs
from trisim.ratings.methods import DEFAULT, RECOMMENDERS

EXAMPLE = "trisim recommend examples/ratings.csv --out lists.csv"


@click.command(epilog=options.example(EXAMPLE), short_help="List each worker's best unrated tasks.")
@options.out_option("Worker, rank, task, score", required=False)
@options.count_option("--top", "Tasks in a list.", default=10)
@click.option("--for", "whom", metavar="FILE", help="Only these workers, with any new ratings.")
@click.option(
    "--liked",
    type=float,
    metavar="RATING",
    help="The lowest rating that counts as liking.  [default: 80% of the top one]",
)
@evaluate_option
@options.method_option(RECOMMENDERS, DEFAULT)
@options.seed_option
@options.log_options
@options.answers_options
def recommend(
    files: tuple[str, ...],
    out: str | None,
    top: int,
    whom: str | None,
    liked: float | None,
    evaluate: bool,
    method: str,
    seed: int,
    **reading: Any,
) -> None:
    """List the tasks that each worker has not rated and is likeliest to like.

    FILE holds ratings, or just a worker and a task on each row, as for clicks or purchases. With
    --for, a further column, basis, says "popular" where a worker has no ratings to go on.
    """
    if not out and (whom or not evaluate):
        raise click.UsageError("Missing option '--out'.")
    if whom == "-" and "-" in files:
        raise click.UsageError("only one of FILE and --for can be standard input.")
    check_outputs([out] if out else [], [*files, whom])

    from trisim.io.workers import read_workers
    from trisim.io.write import write_table
    from trisim.ratings.recommender import Recommender

    ratings = options.read_answers(files, ratings=True, **reading)
    workers = further = None
    if whom:
        workers, further, summary = read_workers(whom, **reading)
        say(summary)
    model = Recommender(method, liked=liked, seed=seed)
    if evaluate:
        show_scores(model.evaluate(ratings, top), f"NDCG@{top}")
    if not out:
        return
    lists = model.fit(ratings).recommend(top, workers, further)
    write_table(ratings.with_task_columns(lists), out)
    firsts = lists[lists["rank"] == 1]
    say(f"Wrote {count(len(firsts), 'list')} to {out}.")
    if ratings.n_answers > 1:
        say(f"A rating of {model.liked_:g} or more counted as liking; --liked changes that.")
    if whom and (popular := int((firsts["basis"] == "popular").sum())):
        say(f"{count(popular, 'worker')} had no ratings to go on, and got the most popular tasks.")
    if done := (ratings.n_workers if workers is None else workers.nunique()) - len(firsts):
        say(f"{count(done, 'worker')} had rated every task, and got no list.")
