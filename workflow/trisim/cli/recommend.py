"""`trisim recommend`."""

from typing import Any

import click
from click.core import ParameterSource

from trisim.cli import options
from trisim.cli.options import say
from trisim.cli.predict import evaluate_option, show_scores
from trisim.core.outputs import check_outputs
from trisim.core.wording import count
from trisim.ratings.methods import DEFAULT_RECOMMENDER, RECOMMENDERS

EXAMPLE = "trisim recommend examples/ratings.csv --out lists.csv"


@click.command(epilog=options.example(EXAMPLE), short_help="List each worker's best unrated tasks.")
@options.out_option("Worker, rank, task, score, because", required=False)
@options.count_option("--top", "Tasks in a list.", default=10)
@click.option("--for", "whom", metavar="FILE", help="Only these workers, with any new ratings.")
@click.option("--only", metavar="FILE", help="Recommend only these tasks.")
@click.option("--exclude", metavar="FILE", help="Never recommend these tasks.")
@click.option("--repeat", is_flag=True, help="A worker's own tasks may be recommended again.")
@click.option("--similar-out", metavar="FILE", help="Write the tasks most like each task.")
@click.option("--save", metavar="FILE", help="Keep the fitted model in this file.")
@click.option("--model", "saved", metavar="FILE", help="Use a saved model in place of FILE.")
@click.option(
    "--liked",
    type=float,
    metavar="RATING",
    help="The lowest rating that counts as liking.  [default: 80% of the top one]",
)
@evaluate_option
@options.method_option(RECOMMENDERS, DEFAULT_RECOMMENDER)
@options.seed_option
@options.log_options
@options.files_argument(required=False)
@options.reading_options
def recommend(
    files: tuple[str, ...],
    out: str | None,
    top: int,
    whom: str | None,
    only: str | None,
    exclude: str | None,
    repeat: bool,
    similar_out: str | None,
    save: str | None,
    saved: str | None,
    liked: float | None,
    evaluate: bool,
    method: str,
    seed: int,
    **reading: Any,
) -> None:
    """List the tasks that each worker has not rated and is likeliest to like.

    FILE holds ratings, or just a worker and a task on each row, as for clicks or purchases. Any
    time column is used. The output column "because" names the worker's own task that contributed
    most. With --for, the column "basis" says "popular" for a worker with no usable ratings.
    """
    if bool(files) == bool(saved):
        raise click.UsageError("give either FILE, to fit a model, or --model.")
    for name in ("evaluate", "liked", "method", "seed") if saved else ():
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} needs FILE, since a saved model is not fitted again.")
    if not out and (whom or not (evaluate or save or similar_out)):
        raise click.UsageError("Missing option '--out'.")
    if (only or exclude) and not (out or similar_out):
        raise click.UsageError("--only and --exclude apply to --out and --similar-out alone.")
    inputs = [*files, whom, only, exclude, saved]
    if inputs.count("-") > 1:
        raise click.UsageError("only one of FILE, --for and the rest can be standard input.")
    check_outputs([out, similar_out], inputs)
    check_outputs([out, similar_out, save], inputs, None)

    from trisim.io.workers import read_tasks, read_workers
    from trisim.io.write import write_table
    from trisim.ratings.lists.model import ListModel

    model = ListModel.load(saved) if saved else ListModel(method, liked=liked, seed=seed)
    ratings = options.read_answers(files, ratings=True, **reading) if files else None
    workers = further = None
    if whom:
        workers, further, summary = read_workers(whom, **reading)
        say(summary)
    lists_of_tasks = options.given(only=only, exclude=exclude)
    filters = {name: read_tasks(path, **reading) for name, path in lists_of_tasks.items()}
    if evaluate:
        show_scores(scores := model.evaluate(ratings, top, repeat=repeat), f"NDCG@{top}")
        say("\n".join(scores.attrs["notes"]))
    if ratings is not None and (out or save or similar_out):
        model.fit(ratings)
        if ratings.n_answers > 1:
            say(f"A rating of {model.liked_:g} or more counted as liking; --liked changes that.")
    if out:
        lists = model.recommend(top, workers, further, repeat=repeat, **filters)
        write_table(lists if ratings is None else ratings.with_task_columns(lists), out)
        firsts = lists[lists["rank"] == 1]
        say(f"Wrote {count(len(firsts), 'list')} to {out}.")
        if whom and (cold := int((firsts["basis"] == "popular").sum())):
            say(f"{count(cold, 'worker')} had no ratings to go on, and got the most popular tasks.")
        if done := (model.n_workers_ if workers is None else workers.nunique()) - len(firsts):
            say(f"{count(done, 'worker')} had rated every task on offer, and got no list.")
    if similar_out:
        write_table(similar := model.similar(top, **filters), similar_out)
        say(f"Wrote what is like {count(similar['task'].nunique(), 'task')} to {similar_out}.")
    if save:
        model.save(save)
        say(f"Saved the model to {save}.")
