"""Builds the crowd report's HTML page. Each part is capped, so that the page stays small."""

import base64
import hashlib
import json
import math
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from trisim.consensus import summary
from trisim.consensus.agreement import by_label as agreement_by_label
from trisim.consensus.agreement import label_matrix
from trisim.consensus.poll import DOUBTFUL, Poll
from trisim.core.wording import count
from trisim.report.page import templates
from trisim.report.similarity.answers import pack
from trisim.report.similarity.charts import convergence, heat_maps, short_names, worker_map
from trisim.report.text import MISSING, number
from trisim.similarity.combiners import COMBINERS
from trisim.similarity.estimators import TripletSimRank
from trisim.similarity.evidence import Responses, worker_rates

MOST_ROWS = 100
MOST_WORKERS = 1_000
NEAREST = 5  # Looking up a worker shows this many of the most similar workers.
MOST_LINKS = 10
MOST_ON_MAP = 800
MOST_TO_LOOK_UP = 20_000
MOST_LABELS = 30  # The table of agreement lists at most this many labels.
MOST_BYTES = 8_500_000  # Embedding at most this much data keeps the page under 10 MB.
_IN_TABLES, _IN_CHARTS = 40, 16  # An id is shortened to this many characters.


def render(
    poll: Poll,
    model: TripletSimRank | None,
    neighbours: Mapping[str, pd.DataFrame],
    source: str,
    outcome: str,
    questions: Mapping[str, str],
) -> str:
    """Return the page's HTML. If `model` is None, `outcome` says why there are no similarities.

    `questions` maps each question of a vote to the file of its page, so that the pages can link.
    """
    responses, crowd = poll.responses, poll.crowd
    counts, review = responses.worker_counts(), poll.to_review()
    typical = worker_rates(counts.sum().to_frame().T).iloc[0]
    workers = poll.workers().set_index("worker").drop(columns="copies")
    workers = workers.join(worker_rates(counts)[["peers", "checked", "on_gold"]])
    workers["reason"] = review.set_index("worker")["reason"].reindex(workers.index, fill_value="")
    if poll.measured:  # Exact matches say nothing of how good a measurement is.
        workers["peers"] = math.nan
    workers["group"] = poll.groups.member + 1
    copiers, disputed = poll.copies.head(MOST_ROWS), poll.groups.disputed()
    doubtful = poll.to_relabel()
    pairs = nearest = responses.evidence("worker", copiers[["a", "b"]].head(0).assign(score=0.0))
    if model is not None:
        pairs = responses.evidence("worker", _best_pairs(neighbours["worker"]))

    # If not every worker fits on the page, prefer those whom it names, and then the busiest.
    busiest = workers.sort_values("tasks", ascending=False, kind="stable").index
    paired = pd.concat([copiers, pairs])
    named = pd.Index(pd.concat([review["worker"].head(MOST_ROWS), paired["a"], paired["b"]]))
    featured = named.append(busiest).unique()
    listed, table = featured[:MOST_TO_LOOK_UP], workers.loc[busiest[:MOST_WORKERS]]
    similar: dict[str, Any] = {"tasks": []}
    if model is not None:
        nearest = best(neighbours["worker"], len(workers), NEAREST)
        nearest = responses.evidence("worker", nearest[nearest["a"].isin(listed)])
        similar = {
            "tasks": _task_pairs(responses, neighbours["task"]).to_dict("records"),
            "map": worker_map(model, workers.loc[featured[:MOST_ON_MAP]], pairs.head(MOST_LINKS)),
            "curve": convergence(model),
        }
    relabel = doubtful.head(MOST_ROWS).astype({"runner_up": object}).fillna({"runner_up": ""})
    tasks = [*relabel["task"], *(row[side] for row in similar["tasks"] for side in "ab")]
    to_gold = poll.groups.to_gold()
    tasks += list(crowd.tasks[to_gold])
    answers, lookup = heat_maps(model, responses), _lookup(workers, listed, nearest)
    worker_names = short_names(lookup["ids"], _IN_TABLES)
    lookup["names"], lookup["labels"] = (
        worker_names,
        short_names(featured[:MOST_ON_MAP], _IN_CHARTS),
    )

    room = MOST_BYTES - len(json.dumps(lookup, separators=(",", ":")))
    packed, held = pack(poll, tasks, max(room, MOST_BYTES // 10))
    by_label = pd.DataFrame() if poll.measured else agreement_by_label(crowd)
    agreement = [(None, poll.coefficients.to_dict("index"))]
    labels, given = label_matrix(crowd)
    commonest = np.argsort(-given.sum(axis=0), kind="stable")[:MOST_LABELS]
    # With only two labels, each label's row would repeat the overall agreement.
    if (n_labels := len(by_label) // len(poll.coefficients)) > 2:
        shown = by_label[by_label["label"].isin(commonest)].set_index("statistic").groupby("label")
        agreement += [(labels[rows["label"].iloc[0]], rows.to_dict("index")) for _, rows in shown]

    script = files(__package__).joinpath("page.js").read_text("utf-8")
    environment = templates()
    environment.filters.update(number=number, percent=_percent, count="{:,}".format)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("similarity/page.html.jinja").render(
        **similar,
        noun=count,
        title="Crowd report"
        + (source and f": {source}")
        + (poll.question and f", {poll.question}"),
        questions=questions,
        agreement=agreement,
        n_labels=n_labels,
        to_gold=list(zip(crowd.tasks[to_gold], poll.groups.choices[to_gold], strict=True)),
        packed=packed,
        held=held,
        outcome=outcome,
        sizes={"worker": len(workers), "task": crowd.n_tasks, "answer": int(responses.given.sum())},
        poll=poll,
        summary=summary,
        gold=poll.n_gold,
        model=model,
        combiners=COMBINERS,
        typical=typical,
        review=review.head(MOST_ROWS).to_dict("records"),
        copiers=copiers.to_dict("records"),
        relabel=relabel.to_dict("records"),
        totals={
            "review": len(review),
            "disputed": len(disputed),
            "copiers": len(poll.copies),
            "relabel": len(doubtful),
        },
        doubtful=DOUBTFUL,
        workers=table.reset_index(names="worker").to_dict("records"),
        pairs=pairs.to_dict("records"),
        answers=answers,
        names={
            "worker": worker_names,
            "task": short_names(tasks, _IN_TABLES),
            "answer": short_names(answers["labels"], _IN_CHARTS),
        },
        lookup=lookup,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def best(neighbours: pd.DataFrame, objects: int, count: int) -> pd.DataFrame:
    """Keep the first `count` rows for each object in the table `neighbours`.

    The table must have the same number of consecutive rows for each of its `objects` objects.
    """
    each = len(neighbours) // objects
    if count >= each:
        return neighbours.copy(deep=False)
    return neighbours[neighbours.index % each < count].reset_index(drop=True)


def _best_pairs(neighbours: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs with the highest scores, each listed once and with its lower id first."""
    pairs = neighbours.nlargest(2 * MOST_ROWS, "score").query("score > 0")
    pairs = pairs.sort_index().sort_values("score", ascending=False, kind="stable")
    ordered = pairs["a"].astype(str) < pairs["b"].astype(str)
    a, b = pairs["a"].where(ordered, pairs["b"]), pairs["b"].where(ordered, pairs["a"])
    return pairs.assign(a=a, b=b).drop_duplicates(["a", "b"]).head(MOST_ROWS)


def _task_pairs(responses: Responses, neighbours: pd.DataFrame) -> pd.DataFrame:
    """Return the best pairs of tasks, with each task's commonest answer and that answer's share."""
    pairs = responses.evidence("task", _best_pairs(neighbours))
    rows = responses.triplets
    votes = pd.DataFrame({"task": rows.task, "answer": rows.answer}).value_counts().sort_index()
    shares = (votes / votes.groupby("task").transform("sum")).reset_index(name="share")
    leaders = shares.loc[shares.groupby("task")["share"].idxmax()]
    for side in "ab":
        leader = leaders.iloc[responses.codes("task", pairs[side])]
        pairs[f"{side}_answer"] = rows.answers.take(leader["answer"].to_numpy())
        pairs[f"{side}_share"] = leader["share"].to_numpy()
    return pairs


def _percent(share: float) -> str:
    """Format a percentage as page.js does. Only exactly none is 0%, and only exactly all 100%."""
    if math.isnan(share):
        return MISSING
    return f"{min(max(math.floor(100 * share + 0.5), int(share > 1e-9)), 99 + (share >= 1))}%"


def _lookup(
    workers: pd.DataFrame, listed: "pd.Index[Any]", nearest: pd.DataFrame
) -> dict[str, Any]:
    """Return the data for the page's worker search. Pairs name workers by position in `ids`."""
    nearest = nearest[nearest["score"] > 0]
    ids, known = listed.append(pd.Index(nearest["b"])).unique(), workers.loc[listed]
    columns = nearest.drop(columns=["similarity", "agreement"], errors="ignore").assign(
        a=ids.get_indexer(pd.Index(nearest["a"])),
        b=ids.get_indexer(pd.Index(nearest["b"])),
        score=nearest["score"].astype(float).round(3),
        agreement_low=nearest["agreement_low"].round(2),
        cosine=nearest["cosine"].round(2),
    )
    return {
        "ids": [str(worker) for worker in ids],
        "workers": known.round(4).fillna(-1).to_dict("list"),
        "pairs": columns.to_dict("list"),
    }
