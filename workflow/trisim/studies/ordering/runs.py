"""Run the methods on one corpus, and keep what the tables and figures need."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Flags
from trisim.core.atomic import atomic_path
from trisim.core.errors import InputError
from trisim.data.corpus import Corpus
from trisim.ordering.features import Features, build_features
from trisim.ordering.methods import ORDERING_METHODS, make_orderer
from trisim.ordering.simulation import keyword_quality, simulate
from trisim.ordering.stopping import first_stops, judge_for
from trisim.studies.ordering import FEATURE_PREFIX, NOISY, STOPS

_SNAPSHOTS = 150
_TRACED = {"sfselect": "states", "ml": "weights"}  # `_snapshots` calls this method of each orderer.


def prepare(corpus: pd.DataFrame, keywords: Path, features: Path) -> pd.DataFrame:
    """Save the features and labels to the file `features`, and return each keyword's quality."""
    columns = corpus.filter(regex=f"^{FEATURE_PREFIX}")
    columns = columns.rename(columns=lambda column: column.removeprefix(FEATURE_PREFIX))
    documents = Corpus(pd.Index(corpus["id"]), corpus["text"], None if columns.empty else columns)
    built = build_features(documents, json.loads(keywords.read_text(encoding="utf-8")))
    if built.names and not built.matches.nnz:
        raise InputError("no keyword matches any document")
    labels = corpus["label"].to_numpy(bool)
    with atomic_path(features) as path, path.open("wb") as file:
        np.savez(file, allow_pickle=False, labels=labels, **built.to_arrays())
    return keyword_quality(built, labels)


def run(
    features: Path,
    method: str,
    protocol: dict[str, int],
    switch_sweep: list[int],
    noise: dict[str, Any] | None,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Simulate labelling documents in the order that `method` chooses, and return three tables.

    1. The position at which each positive document was reached.
    2. The same for variants of the run. The column `variant` holds NOISY for a run with noisy
       answers, or else the number of answers after which the run switched to the method "ml". For
       the text model, this table also says where each stopping rule in STOPS would stop.
    3. Snapshots of what the method had learnt about each keyword.
    """
    with np.load(features) as arrays:
        built, labels = Features.from_arrays(arrays), arrays["labels"]
    seeds = np.random.SeedSequence(seed).generate_state(protocol["repeats"]).tolist()
    switch_at = protocol["switch_at"]

    def order(seed: int, answers: Flags, budget: int | None = None, at: int = switch_at) -> Codes:
        options: Any = {"switch_at": at} if method == "switch" else {}
        orderer, missing = make_orderer(method, built, seed, **options), labels.sum()
        for batch in simulate(orderer, answers, budget, protocol["refit_each_until"]):
            missing -= np.count_nonzero(labels[orderer.tasks[-batch:]])
            if not missing and method not in _TRACED:  # Only the positives' ranks are needed.
                break
        if ORDERING_METHODS[method].reads_text and not budget:
            # The stopping rules also need the order of the remaining negatives, so finish quickly.
            list(simulate(orderer, answers, refit_each_until=0))
        return orderer.tasks

    orders: dict[str, list[Codes]] = {}
    if built.names or not ORDERING_METHODS[method].needs_keywords:
        orders[""] = [order(each, labels) for each in seeds]
        for at in sorted({switch_at, *switch_sweep}) if method == "switch" else ():
            is_main = at == switch_at
            orders[str(at)] = orders[""] if is_main else [order(s, labels, at=at) for s in seeds]
        if noise:
            crowd = noise["workers"], noise["kappa"]
            votes = {each: noisy_answers(labels, *crowd, each).mean(axis=0) > 0.5 for each in seeds}
            orders[NOISY] = [order(each, votes[each], noise["tasks"]) for each in seeds]
    rows = [
        (method, variant, repeat, rank, len(labels))
        for variant, its_orders in orders.items()
        for repeat, tasks in enumerate(its_orders)
        for rank in _ranks(tasks, labels)
    ]
    if ORDERING_METHODS[method].reads_text:
        for repeat, tasks in enumerate(orders[""]):
            stops = first_stops(labels[tasks], len(labels), judge_for(method, built, tasks))
            for name, stop in zip(STOPS, stops, strict=True):
                assert stop, "both stops come by the last document"
                rows.append((method, name, repeat, stop.labelled, len(labels)))
    snapshots = pd.DataFrame(columns=["method", "answers", "feature", "value"])
    if orders and method in _TRACED:
        # Show the median repeat, because in a few repeats ML finds nothing for thousands of tasks.
        by_speed = sorted(orders[""], key=lambda tasks: _ranks(tasks, labels).sum())
        snapshots = _snapshots(method, built, by_speed[len(by_speed) // 2], labels)
    table = pd.DataFrame(rows, columns=["method", "variant", "repeat", "rank", "documents"])
    plain = table["variant"] == ""
    return table[plain].drop(columns="variant"), table[~plain], snapshots


def noisy_answers(labels: Flags, workers: int, kappa: float, seed: int) -> Flags:
    """Simulate a workers x documents matrix of answers, each the truth or a base-rate guess.

    Two workers agree beyond chance only when both give the truth, so Fleiss' kappa is the square
    of the chance that one does.
    """
    rng, shape = np.random.default_rng(seed), (workers, len(labels))
    return np.where(rng.random(shape) < kappa**0.5, labels, rng.random(shape) < labels.mean())


def _ranks(tasks: Codes, labels: Flags) -> Codes:
    """Return each positive's place in `tasks`, from 1. A missing one ranks after all documents."""
    ranks = np.flatnonzero(labels[tasks]) + 1
    return np.pad(ranks, (0, labels.sum() - len(ranks)), constant_values=len(labels) + 1)


def _snapshots(method: str, features: Features, order: Codes, labels: Flags) -> pd.DataFrame:
    """Replay one run, and record at intervals what the method has learnt about each keyword.

    The method "sfselect" gives each keyword a state (active, inactive or finished), and "ml" gives
    each a weight.
    """
    orderer: Any = make_orderer(method, features)
    snapshots = []
    for answers in np.unique(np.geomspace(1, len(order), _SNAPSHOTS).round().astype(int)):
        tasks = order[orderer.count : answers]
        orderer.tell(tasks, labels[tasks])
        values = getattr(orderer, _TRACED[method])().astype(float)
        snapshot = {"method": method, "answers": answers, "feature": orderer.names, "value": values}
        snapshots.append(pd.DataFrame(snapshot))
    return pd.concat(snapshots)
