"""Run the methods on one corpus, and store what the tables and figures need."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Flags
from trisim.core.atomic import atomic_path
from trisim.core.errors import InputError
from trisim.data.corpus import Corpus
from trisim.io.write import write_outputs
from trisim.ordering.features import Features, build_features
from trisim.ordering.methods import ORDERING_METHODS, make_orderer
from trisim.ordering.simulation import keyword_quality, simulate
from trisim.ordering.stopping import first_stops, judge_for
from trisim.studies.ordering import FEATURE_PREFIX, NOISY, STOPS
from trisim.studies.stored import read_stored

_SNAPSHOTS = 150
_TRACED = {"sfselect": "states", "ml": "weights"}


def prepare(name: str, corpus: Path, keywords: Path, features: Path, quality: Path) -> None:
    """Write the `features` and labels that every method reads, and the keywords' `quality`."""
    table = read_stored(corpus)
    columns = table.filter(regex=f"^{FEATURE_PREFIX}")
    columns = columns.rename(columns=lambda column: column.removeprefix(FEATURE_PREFIX))
    documents = Corpus(pd.Index(table["id"]), table["text"], None if columns.empty else columns)
    built = build_features(documents, json.loads(keywords.read_text(encoding="utf-8")))
    if built.names and not built.matches.nnz:
        raise InputError(f"ordering.datasets.{name}: no keyword matches any document")
    labels = table["label"].to_numpy(bool)
    with atomic_path(features) as path, path.open("wb") as file:
        np.savez(file, allow_pickle=False, labels=labels, **built.to_arrays())
    write_outputs({quality: keyword_quality(built, labels)})


def run(
    features: Path,
    method: str,
    repeats: int,
    refit_each_until: int,
    switch_at: int,
    switch_sweep: list[int],
    noise: dict[str, Any] | None,
    seed: int,
    runs: Path,
    variants: Path,
    evolution: Path,
) -> None:
    """Write when each positive was handed out, and for two methods their `evolution`.

    `variants` holds further runs: NOISY, or named by the answers before they switched to ML. For
    the text model it also holds the STOPS.
    """
    with np.load(features) as arrays:
        built, labels = Features.from_arrays(arrays), arrays["labels"]

    def order(seed: int, answers: Flags, budget: int | None = None, **options: Any) -> Codes:
        orderer, missing = make_orderer(method, built, seed, **options), labels.sum()
        for batch in simulate(orderer, answers, budget, refit_each_until):
            missing -= np.count_nonzero(labels[orderer.tasks[-batch:]])
            if not missing and method not in _TRACED:  # no later rank is kept
                break
        if ORDERING_METHODS[method].reads_text and not budget:
            # The stop depends on which negatives follow, and growing batches show that soon enough.
            list(simulate(orderer, answers, refit_each_until=0))
        return orderer.tasks

    orders: dict[str, list[Codes]] = {}
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    if built.names or not ORDERING_METHODS[method].needs_keywords:
        if method == "switch":
            for at in sorted({switch_at, *switch_sweep}):
                orders[str(at)] = [order(each, labels, switch_at=at) for each in seeds]
            orders[""] = orders[str(switch_at)]
        else:
            orders[""] = [order(each, labels) for each in seeds]
        if noise:
            options = {"switch_at": switch_at} if method == "switch" else {}
            crowd = noise["workers"], noise["kappa"]
            votes = (majority_of(noisy_answers(labels, *crowd, each)) for each in seeds)
            orders[NOISY] = [
                order(each, answers, noise["tasks"], **options)
                for each, answers in zip(seeds, votes, strict=True)
            ]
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
        # Show the median repeat, since in a few ML finds nothing for thousands of tasks.
        by_speed = sorted(orders[""], key=lambda tasks: _ranks(tasks, labels).sum())
        snapshots = _snapshots(method, built, by_speed[len(by_speed) // 2], labels)
    table = pd.DataFrame(rows, columns=["method", "variant", "repeat", "rank", "documents"])
    plain = table["variant"] == ""
    main_runs = table[plain].drop(columns="variant")
    write_outputs({runs: main_runs, variants: table[~plain], evolution: snapshots})


def noisy_answers(labels: Flags, workers: int, kappa: float, seed: int) -> Flags:
    """Workers x documents. Each answer is the truth, or else a guess at the true base rate.

    Two workers agree beyond chance only when both give the truth, so Fleiss' kappa is the square
    of the chance that one does.
    """
    rng, shape = np.random.default_rng(seed), (workers, len(labels))
    return np.where(rng.random(shape) < kappa**0.5, labels, rng.random(shape) < labels.mean())


def majority_of(answers: Flags) -> Flags:
    return np.asarray(answers.mean(axis=0) > 0.5)


def _ranks(tasks: Codes, labels: Flags) -> Codes:
    """When each true positive came, from 1. One that never did is put after the last document."""
    ranks = np.flatnonzero(labels[tasks]) + 1
    return np.pad(ranks, (0, labels.sum() - len(ranks)), constant_values=len(labels) + 1)


def _snapshots(method: str, features: Features, order: Codes, labels: Flags) -> pd.DataFrame:
    """SFSelect's states, or ML's weights, at times along one run."""
    orderer: Any = make_orderer(method, features)
    snapshots = []
    for answers in np.unique(np.geomspace(1, len(order), _SNAPSHOTS).round().astype(int)):
        tasks = order[orderer.count : answers]
        orderer.tell(tasks, labels[tasks])
        values = getattr(orderer, _TRACED[method])().astype(float)
        snapshot = {"method": method, "answers": answers, "feature": orderer.names, "value": values}
        snapshots.append(pd.DataFrame(snapshot))
    return pd.concat(snapshots)
