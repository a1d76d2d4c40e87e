"""The `trisim teams` command, which splits workers into teams."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.core.outputs import check_outputs
from trisim.core.wording import count
from trisim.teams.methods import DEFAULT_TEAM_METHOD, TEAM_METHODS

if TYPE_CHECKING:
    from trisim.teams.estimator import VotingTeams

EXAMPLE = "trisim teams examples/answers.csv --gold examples/gold.csv --size 5 --out teams.csv"
_UNEVEN = 0.1  # The summary warns if the best and worst teams' accuracies differ by more.
_SPARSE = 0.95  # The summary warns if a smaller share of the workers answered each task.


@click.command(
    epilog=options.example(EXAMPLE), short_help="Split workers into teams that vote accurately."
)
@options.count_option("--size", "The number of workers in a team.", required=True)
@options.out_option("Worker, team")
@options.method_option(TEAM_METHODS, DEFAULT_TEAM_METHOD)
@options.seed_option
@options.count_option("--folds", "Folds of the cross-validation; 0 skips it.", lowest=0, default=5)
@options.gold_option
@options.answers_options
def teams(
    files: tuple[str, ...], size: int, out: str, method: str, seed: int, folds: int, **reading: Any
) -> None:
    """Split the workers in FILE into teams whose votes, by majority or weighted, are accurate."""
    check_outputs([out], [*files, reading["gold"]])

    from trisim.io.write import write_table
    from trisim.teams.estimator import VotingTeams

    model = VotingTeams(size, method, seed=seed, folds=folds)
    write_table(model.fit_predict(options.read_answers(files, **reading)), out)
    say("\n".join(_summary(model, out)))


def _summary(model: VotingTeams, out: str) -> list[str]:
    forecast, found = model.forecast_, model.validation_
    sizes = " or ".join(map(str, sorted(set(forecast["size"]))))
    lines = [f"Wrote {count(len(forecast), 'team')} of {sizes} to {out}."]
    if found:
        what = "Accuracy to expect" if found.on_gold else "Agreement with the whole crowd"
        gain, low, high = (100 * x for x in (found.gain.mean, found.gain.low, found.gain.high))
        lines.append(
            f"{what}: {found.accuracy:.1%}, against {found.random:.1%} for random teams "
            f"({gain:+z.1f} points, 95% interval {low:+z.1f} to {high:+z.1f}; cross-validated on "
            f"{count(found.tasks, 'gold task' if found.on_gold else 'task')})."
        )
        if not found.on_gold:
            lines.append(f"To measure accuracy, give {model.folds} or more answers with --gold.")
        if found.filled < _SPARSE:
            lines.append(
                f"Only {found.filled:.0%} of the workers answered each of those tasks, so these "
                "figures are for part of a team, not for one in which everybody votes. Teams can "
                "differ in them only where three or more members answered the same task."
            )
    elif model.folds:
        lines.append(f"There are too few tasks to cross-validate in {model.folds} folds.")
    best, worst = forecast["accuracy"].iloc[[0, -1]]
    if best - worst > _UNEVEN:
        advice = " --method snake spreads skill evenly." * (model.method != "snake")
        lines.append(
            f"The teams are uneven: about {best:.0%} for team 1, and {worst:.0%} for team "
            f"{len(forecast)}.{advice}"
        )
    return lines
