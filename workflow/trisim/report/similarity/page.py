"""What the page shows. Each part has a cap, so that its size does not grow with the data's."""

import base64
import hashlib
import math
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from trisim.clean import count
from trisim.report.page import templates
from trisim.report.similarity.confusion import confusion
from trisim.report.similarity.evidence import Responses, wilson_low
from trisim.report.similarity.layout import lay_out
from trisim.report.similarity.tables import best
from trisim.report.text import MISSING, number
from trisim.similarity.combiners import NAMES
from trisim.similarity.estimators import TripletSimRank

NEAREST = 5  # look-alikes of a worker who is looked up
MOST_PAIRS = 100
MOST_LINKS = 10
MOST_ON_MAP = 800
MOST_TO_LOOK_UP = 20_000
_SCORES_AT_ONCE = 2**24


def render(
    model: TripletSimRank,
    responses: Responses,
    neighbours: Mapping[str, pd.DataFrame],
    words: Mapping[str, str],
) -> str:
    """The page, from each role's `model.neighbours` and the report's own sentences."""
    sums = responses.workers.set_axis(responses.ids["worker"])
    workers, typical = _rates(sums), _rates(sums.sum().to_frame().T).iloc[0]
    pairs = responses.evidence("worker", _best_pairs(neighbours["worker"]))

    # Where not all fit, the workers that the page names come first, and then the busiest.
    busiest = workers.sort_values("tasks", ascending=False, kind="stable").index
    listed = _named(pairs).append(busiest).unique()[:MOST_TO_LOOK_UP]
    nearest = best(neighbours["worker"], len(workers), NEAREST)
    nearest = responses.evidence("worker", nearest[nearest["a"].isin(listed)])
    mistakes = _shared_mistakes(
        _once(pd.concat([pairs, nearest], ignore_index=True)), typical["same_wrong"]
    )
    featured = _named(pd.concat([pairs, mistakes])).append(busiest).unique()
    colour = "peers" if responses.gold is None else "accuracy"

    script = files(__package__).joinpath("page.js").read_text("utf-8")
    environment = templates()
    environment.filters.update(number=number, percent=_percent, count="{:,}".format)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("similarity/page.html.jinja").render(
        **words,
        noun=count,
        title="Similarity report" + (words["source"] and f": {words['source']}"),
        sizes={role: len(ids) for role, ids in responses.ids.items()},
        triplets=len(responses.triplets),
        gold=0 if responses.gold is None else responses.gold["task"].nunique(),
        model=model,
        meanings=NAMES,
        typical=typical,
        pairs=pairs.to_dict("records"),
        mistakes=mistakes.to_dict("records"),
        tasks=_task_pairs(responses, neighbours["task"]).to_dict("records"),
        answers=_answers(model, responses),
        map=_map(model, workers.loc[featured[:MOST_ON_MAP]], colour, pairs.head(MOST_LINKS)),
        curve=_curve(model),
        lookup=_lookup(workers, listed, nearest),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _percent(share: float) -> str:
    """Rounded half up as the script does, but 0% and 100% mean none and all."""
    if math.isnan(share):
        return MISSING
    return f"{min(max(math.floor(100 * share + 0.5), int(share > 1e-9)), 99 + (share >= 1))}%"


def _rates(sums: pd.DataFrame) -> pd.DataFrame:
    return sums[["tasks", "checked"]].assign(
        peers=sums["matched"] / sums["met"],
        accuracy=1 - sums["wrong"] / sums["checked"],
        same_wrong=sums["matched_wrong"] / sums["met_wrong"],
    )


def _named(pairs: pd.DataFrame) -> "pd.Index[Any]":
    return pd.Index(pd.concat([pairs["a"], pairs["b"]])).unique()


def _once(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each pair once, with its lower id first."""
    ordered = pairs["a"].astype(str) < pairs["b"].astype(str)
    a, b = pairs["a"].where(ordered, pairs["b"]), pairs["b"].where(ordered, pairs["a"])
    return pairs.assign(a=a, b=b).drop_duplicates(["a", "b"])


def _best_pairs(neighbours: pd.DataFrame) -> pd.DataFrame:
    leading = neighbours.nlargest(2 * MOST_PAIRS, "score")
    leading = leading.sort_index().sort_values("score", ascending=False, kind="stable")
    return _once(leading[leading["score"] > 0]).head(MOST_PAIRS)


def _shared_mistakes(pairs: pd.DataFrame, usual: float) -> pd.DataFrame:
    """The pairs above the usual rate by a binomial test at 5% over all of them, surest first."""
    if "same_wrong" not in pairs or pairs.empty:
        return pairs.head(0)
    same, either = pairs["same_wrong"].to_numpy(), pairs["either_wrong"].to_numpy()
    beyond_chance = bdtrc(same - 1, either, usual) < 0.05 / len(pairs)
    pairs = pairs.assign(bound=wilson_low(same, either))[beyond_chance]
    return pairs.sort_values("bound", ascending=False, kind="stable").head(MOST_PAIRS)


def _task_pairs(responses: Responses, neighbours: pd.DataFrame) -> pd.DataFrame:
    pairs = responses.evidence("task", _best_pairs(neighbours))
    votes = responses.triplets.groupby(["task", "answer"]).size()
    shares = (votes / votes.groupby("task").transform("sum")).reset_index(name="share")
    leaders = shares.loc[shares.groupby("task")["share"].idxmax()]
    for side in "ab":
        leader = leaders.iloc[responses.codes("task", pairs[side])]
        pairs[f"{side}_answer"] = responses.ids["answer"].take(leader["answer"].to_numpy())
        pairs[f"{side}_share"] = leader["share"].to_numpy()
    return pairs


def _scores_among(model: TripletSimRank, role: str, ids: "pd.Index[Any]") -> pd.DataFrame:
    at_once = max(32, _SCORES_AT_ONCE // len(model.rows(role, []).columns))
    blocks = (ids[low : low + at_once] for low in range(0, len(ids), at_once))
    return pd.concat([model.scores(role, block).reindex(columns=ids) for block in blocks])


def _answers(model: TripletSimRank, responses: Responses) -> dict[str, Any]:
    counts, totals = confusion(responses)
    shares = counts.div(totals, axis=0).to_numpy()
    scores = _scores_among(model, "answer", counts.index).to_numpy(float, copy=True)
    given = counts.index.isin(responses.ids["answer"])
    scores[~given] = np.nan

    def apart(values: np.ndarray) -> np.ndarray:
        """Without the diagonal, which would outshine the rest."""
        return np.where(np.eye(len(values)), 0, np.nan_to_num(values)).clip(min=0)

    def shades(values: np.ndarray) -> np.ndarray:
        return np.asarray(apart(values) / (apart(values).max() or 1))

    return {
        "labels": list(counts.index),
        "left_out": len(responses.ids["answer"]) - given.sum(),
        "counts": counts.to_numpy(),
        "totals": totals.to_numpy(),
        "shares": shares,
        "share_shades": shades(shares),
        "scores": scores,
        "score_shades": shades(scores),
        "score_format": ".2f" if (apart(scores) >= 0.1).any() else ".3f",
    }


def _map(
    model: TripletSimRank, workers: pd.DataFrame, colour: str, links: pd.DataFrame
) -> dict[str, Any]:
    """Dots in per cent of the frame, the largest first so that they hide none."""
    workers = workers.sort_values("tasks", ascending=False, kind="stable")
    places = lay_out(_scores_among(model, "worker", workers.index).to_numpy(float))
    low, high = workers[colour].quantile([0.05, 0.95])
    largest = np.interp(len(workers), [20, 150, MOST_ON_MAP], [9, 7.5, 5.5])
    dots = workers.assign(
        x=(4 + 92 * places[:, 0]).round(2),
        y=(5 + 90 * places[:, 1]).round(2),
        radius=(largest * (0.45 + 0.55 * np.sqrt(workers["tasks"] / workers["tasks"].max()))),
        value=workers[colour],
        shade=(0.5 + (workers[colour] - (low + high) / 2) / (high - low or 1)).clip(0, 1),
    )
    ends = [dots.loc[links[side], ["x", "y"]].to_numpy() for side in "ab"]
    return {
        "dots": dots.assign(id=dots.index).to_dict("records"),
        "links": np.hstack(ends).tolist(),
        "low": low,
        "high": high,
    }


def _curve(model: TripletSimRank) -> dict[str, Any]:
    """Each step's change on a log scale, in per cent of the frame. The first may have none."""
    steps = [(n, change) for n, change in enumerate(model.residuals_, 1) if math.isfinite(change)]
    powers = [math.log10(v) for v in [1, model.tol, *(change for _, change in steps)] if v > 0]
    low, high = min(-1, math.floor(min(powers))), math.ceil(max(powers))

    def x(step: int) -> float:
        return round(100 * (step - 0.5) / model.n_iter_, 2)

    def y(change: float) -> float:
        return round(100 * (high - math.log10(max(change, 10.0**low))) / (high - low), 2)

    every, power_step = math.ceil(model.n_iter_ / 12), math.ceil((high - low) / 6)
    return {
        "points": [(x(n), y(change), n, change) for n, change in steps],
        "x_ticks": [(x(n), n) for n in range(every, model.n_iter_ + 1, every)],
        "y_ticks": [(y(10.0**power), 10.0**power) for power in range(high, low - 1, -power_step)],
        "tolerance": y(model.tol),
    }


def _lookup(
    workers: pd.DataFrame, listed: "pd.Index[Any]", nearest: pd.DataFrame
) -> dict[str, Any]:
    """Columns for the script. `ids` starts with the listed workers; pairs name them by place."""
    nearest = nearest[nearest["score"] > 0]
    ids, known = listed.append(pd.Index(nearest["b"])).unique(), workers.loc[listed]
    columns = nearest.drop(columns=["similarity", "agreement"]).assign(
        a=ids.get_indexer(pd.Index(nearest["a"])),
        b=ids.get_indexer(pd.Index(nearest["b"])),
        score=nearest["score"].astype(float).round(3),
        agreement_low=nearest["agreement_low"].round(2),
        cosine=nearest["cosine"].round(2),
    )
    return {
        "ids": [str(worker) for worker in ids],
        "workers": known.drop(columns="same_wrong").round(4).fillna(-1).to_dict("list"),
        "pairs": columns.to_dict("list"),
    }
