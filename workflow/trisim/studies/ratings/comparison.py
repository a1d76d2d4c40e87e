"""Short tables that set our figures beside the paper's, for the report."""

from collections.abc import Sequence

from trisim.report import text
from trisim.report.content import Table
from trisim.studies.ratings import published
from trisim.studies.ratings.results import CAPPED, Results, Scores, label

_CAP = f"{CAPPED} At least one run stopped at the step cap without converging."


def ranking(study: Sequence[Results]) -> Table:
    def cell(sweep: Scores, entry: str | None) -> str:
        if entry is None or entry not in sweep.mean:
            return text.MISSING
        rank = sweep.ranking.index(entry) + 1
        return f"{rank}. {sweep.marked(entry)}: {sweep.mean[entry]:.4f}"

    def at(sweep: Scores, index: int) -> str | None:
        return sweep.ranking[index] if -len(sweep.ranking) <= index < len(sweep.ranking) else None

    theirs = {e: f"{rank}. {label(e)}: {mae:.4f}" for rank, (e, mae) in published.RANKING.items()}
    order = list(theirs)
    rows = [
        [group, theirs[order[index]], *(cell(r.sweep, at(r.sweep, index)) for r in study)]
        for group, indices in {"Best": range(5), "Worst": range(-5, 0)}.items()
        for index in indices
    ] + [
        ["Argued for", theirs[entry], *(cell(r.sweep, entry) for r in study)]
        for entry in (published.ARGUED_FOR_REVIEWS, published.ARGUED_FROM_LOGIC)
    ]
    return Table(
        title="The ranking, beside the paper's",
        caption=f"Rank, combination and mean MAE in experiment 1. {_CAP}",
        header=["", published.NAME, *(results.title for results in study)],
        rows=rows,
        groups=1,
    )


def slices(study: Sequence[Results]) -> Table:
    trials = [(results, trial) for results in study for trial in results.trials]
    baselines = list(dict.fromkeys(name for _, trial in trials for name in trial.baselines))

    def row(
        source: str, name: str, winner: str, mae: list[float], others: dict[str, str]
    ) -> list[str]:
        span = f"{min(mae):.3f} to {max(mae):.3f}"
        rest = (others.get(baseline, text.MISSING) for baseline in baselines)
        return [source, name, winner, f"{mae[0]:.3f}", span, *rest]

    rows = [
        row(
            published.NAME,
            name,
            label(published.RANKING[1][0]),
            list(mae),
            {"pearson": f"{published.PEARSON[name]:.3f}"},
        )
        for name, mae in published.TOP_FIVE.items()
    ]
    for results, trial in trials:
        finalists = results.finalists(trial)
        others = {
            b: f"{trial.mean[b]:.3f}{CAPPED * bool(trial.capped[b])}" for b in trial.baselines
        }
        mae = [trial.mean[entry] for entry in finalists]
        rows.append(row(results.title, trial.slice, trial.marked(finalists[0]), mae, others))
        rows[-1][4] += CAPPED * any(trial.capped[entry] for entry in finalists)
    return Table(
        title="MAE by slice, beside the paper's",
        caption="The winner and the finalists are each data set's own, from experiment 1. Compare "
        f"along a row: the level of MAE belongs to the data. {_CAP}",
        header=["Data", "Slice", "Winner", "Its MAE", "Finalists", *map(label, baselines)],
        rows=rows,
        labels=3,
        groups=1,
    )
