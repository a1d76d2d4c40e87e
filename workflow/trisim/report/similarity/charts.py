"""The numbers behind the heat maps, the map and the convergence plot, and their labels."""

import math
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix
from typing import Any

import numpy as np
import pandas as pd

from trisim.data.ids import locate
from trisim.similarity.confusion import confusion
from trisim.similarity.estimators import TripletSimRank
from trisim.similarity.evidence import Responses
from trisim.similarity.projection import project

_SCORES_AT_ONCE = 2**24


def heat_maps(model: TripletSimRank | None, responses: Responses) -> dict[str, Any]:
    found = confusion(responses)
    labels, answers = found.counts.index, responses.triplets.answers[responses.given]
    given, lift = labels.isin(answers), found.lift.to_numpy()
    charts = {
        "labels": list(labels),
        "left_out": len(answers) - given.sum(),
        "counts": found.counts.to_numpy(),
        "totals": found.totals.to_numpy(),
        "shares": found.counts.div(found.totals, axis=0).to_numpy(),
        "lifts": (found.counts / found.expected).to_numpy(),
        "lift_shades": (lift - 1).clip(min=0) / max(lift.max() - 1, 0.5),
        "pairs": found.pairs().to_dict("records"),
    }
    if model is None:
        return charts
    scores = model.scores("answer", labels)  # Its columns may have 1 for the label "1".
    scores = scores.iloc[:, locate(scores.columns, labels)].where(np.outer(given, given))
    # Shade without the diagonal, whose values of 1 would make all other cells look pale.
    others = np.where(np.eye(len(labels)), 0, np.nan_to_num(scores.to_numpy())).clip(min=0)
    return charts | {
        "scores": scores.to_numpy(),
        "score_shades": others / (others.max() or 1),
        "score_format": ".2f" if others.max() >= 0.1 else ".3f",
    }


def worker_map(model: TripletSimRank, workers: pd.DataFrame, links: pd.DataFrame) -> dict[str, Any]:
    """Place each worker's dot, in per cent of the frame. Large dots go first, behind small ones."""
    workers = workers.sort_values("tasks", ascending=False, kind="stable")
    ids, at_once = workers.index, max(32, _SCORES_AT_ONCE // len(model.rows("worker", []).columns))
    blocks = (ids[low : low + at_once] for low in range(0, len(ids), at_once))
    scores = pd.concat([model.scores("worker", block).reindex(columns=ids) for block in blocks])
    points = project(scores.to_numpy(float))
    low, high = workers["accuracy"].quantile([0.05, 0.95])
    largest = np.interp(len(workers), [20, 150, 800], [9, 7.5, 5.5])
    dots = workers.assign(
        x=(4 + 92 * points[:, 0]).round(2),
        y=(5 + 90 * points[:, 1]).round(2),
        radius=(largest * (0.45 + 0.55 * np.sqrt(workers["tasks"] / workers["tasks"].max()))),
        value=workers["accuracy"],
        shade=(0.5 + (workers["accuracy"] - (low + high) / 2) / (high - low or 1)).clip(0, 1),
    )
    ends = [dots.loc[links[side], ["x", "y"]].to_numpy() for side in "ab"]
    return {
        "dots": dots.assign(id=dots.index).to_dict("records"),
        "links": np.hstack(ends).tolist(),
        "low": low,
        "high": high,
    }


def convergence(model: TripletSimRank) -> dict[str, Any]:
    """Place each step's change on a log scale, in per cent of the frame. Skip infinite changes."""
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


def short_names(ids: Iterable[object], width: int) -> dict[str, str]:
    """Shorten long ids to about `width` characters, where the short form is still unique."""
    names = sorted(set(map(str, ids)))
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(_ends(name, width), []).append(name)
    short = {}
    for form, group in alike.items():
        if len(group) == 1:
            short[group[0]] = form
            continue
        # These ids begin and end alike, so show the part where they differ, with a little context.
        start = max(0, _shared(group) - 3)
        end = max(0, _shared([name[::-1] for name in group]) - 3)
        short |= {name: f"…{_ends(name[start : len(name) - end], width)}…" for name in group}
    uses = Counter(short.values())
    return {name: form for name, form in short.items() if uses[form] == 1 and len(name) > width}


def _shared(names: list[str]) -> int:
    return len(commonprefix(names))  # noqa: RUF071  (these are not paths)


def _ends(name: str, width: int) -> str:
    head = width // 3
    return name if len(name) <= width else f"{name[:head]}…{name[head + 1 - width :]}"
