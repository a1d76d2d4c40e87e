"""The similarity engine beside its baselines: `python benchmarks/engine.py [CASE ...]`.

Each case runs in a process of its own, which reports its peak memory. With no argument every case
runs, the paper's full size included (12 GB). With OMP_NUM_THREADS=1 the times are CPU seconds.
"""

import resource
import subprocess
import sys
import time
import tracemalloc
from contextlib import ExitStack
from functools import cache, partial
from itertools import islice, product
from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd
from clock import now
from datasets import ROOT, most_rated, ratings
from generated import FIFTH, FULL_SIZE, MILLION, filled, shape, simulated_ratings
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from scipy.sparse import csr_array

from trisim import SimRank, TripletSimRank
from trisim.core.resources import share_out
from trisim.similarity import profiles, scores
from trisim.similarity.engine import index, matrices, step

sys.path.append(str(ROOT / "tests"))
import oracle

LITERAL_SAMPLE = 3000
BASE = {"workers": 4000, "tasks": 2000, "count": 100_000, "answers": 5, "skew": (1, 1)}
AXES = {
    "count": ("triplets", [10_000, 30_000, 100_000, 300_000, 1_000_000]),
    "workers": ("workers", [2000, 5000, 12_000, 30_000, 60_000]),
    "tasks": ("tasks", [125, 500, 2000, 4000, 16_000]),
    "answers": ("answer values", [2, 5, 12, 40, 100]),
}


@cache
def films():
    return most_rated(ratings("movielens"), 1700)


def timed(work, repeats=1):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = now()
        result = work()
        seconds.append(now() - start)
    return float(np.median(seconds)), result


def step_seconds(table, combiners, steps, **settings):
    """The median solver step. The first two are left out: they are cheaper than the rest."""
    model = TripletSimRank(combiners, tol=0, **settings)
    ends = [now() for _ in islice(model.steps(table), steps + 2)]
    return float(np.median(np.diff(ends)[1:]))


def literal_seconds(table, combiners):
    """NumPy on N x N float64 arrays, on one thread, timed on a sample and scaled by N squared."""
    codes = oracle.encode(table.sample(LITERAL_SAMPLE, random_state=0))
    first = oracle.step(codes, oracle.identities(codes), combiners)
    seconds, _ = timed(lambda: oracle.step(codes, first, combiners), 3)
    return seconds * (len(table) / LITERAL_SAMPLE) ** 2


def compare(name, ours, baseline):
    print(f"{name}: {ours:.3g} s against {baseline:.3g} s, {baseline / ours:,.2f} times faster")


def matrix_products(table, steps, dense, decay=0.8):
    """The strong baseline: (1,1,1) after some steps, by NumPy's and SciPy's products in float32.

    Each side takes two products, dense or sparse, and the answer matrix reuses them.
    """
    worker, task, answer = codes = [
        pd.factorize(table[role], sort=True)[0] for role in ("worker", "task", "answer")
    ]
    counts = [np.bincount(role).astype(np.float32) for role in codes]
    n_workers, n_tasks, n_answers = map(len, counts)

    def links(rows, columns, height, width):
        """The answers' 0/1 matrices one above another, and side by side in one or more blocks."""
        if dense:
            stacked = np.zeros((n_answers, height, width), np.float32)
            stacked[answer, rows, columns] = 1
            return stacked.reshape(-1, width), [np.hstack(stacked)]
        cells = answer * height + rows, columns
        stacked = csr_array((np.ones(len(rows), np.float32), cells), (n_answers * height, width))
        return stacked, [stacked[k * height : (k + 1) * height] for k in range(n_answers)]

    def mean(sums, count):
        sums *= (decay / count)[:, None]
        sums /= count
        np.fill_diagonal(sums, 1)
        return sums

    def update(stacked, blocks, other, answers, count):
        rows = (stacked @ other).reshape(n_answers, len(count), -1)
        turned = np.ascontiguousarray(rows.transpose(0, 2, 1)).reshape(n_answers, -1)
        mixed = (answers @ turned).reshape(len(blocks), -1, len(count))
        sums = blocks[0] @ mixed[0]
        for block, part in zip(blocks[1:], mixed[1:], strict=True):
            sums += block @ part
        return mean(sums, count), rows, turned

    by_worker, by_task = (
        links(worker, task, n_workers, n_tasks),
        links(task, worker, n_tasks, n_workers),
    )
    tasks, answers = np.eye(n_tasks, dtype=np.float32), np.eye(n_answers, dtype=np.float32)
    for _ in range(steps):
        workers, _, left = update(*by_worker, tasks, answers, counts[0])
        tasks, right, _ = update(*by_task, workers, answers, counts[1])
        answers = mean(left @ right.reshape(n_answers, -1).T, counts[2])
    return workers, tasks, answers


def beside_products(name, table):
    """Whole fits of as many steps, in turn. The baseline takes the faster of dense and sparse."""
    model = TripletSimRank()
    ours = [timed(partial(model.fit, table))[0]]
    baseline = partial(matrix_products, table, model.n_iter_)
    fill = len(table) / table["worker"].nunique() / table["task"].nunique()
    forms = {False} if fill < 0.05 else {True} if fill > 0.2 else {False, True}
    first, dense = min((timed(partial(baseline, dense))[0], dense) for dense in forms)
    theirs = [first]
    ours.append(timed(partial(model.fit, table))[0])
    theirs.append(timed(partial(baseline, dense))[0])
    print(
        f"{name}, {model.n_iter_} steps: {min(ours):.3g} s against {min(theirs):.3g} s "
        f"({'dense' if dense else 'sparse'}), {min(theirs) / min(ours):.1f} times faster"
    )


def check():
    """The two converge to the same values."""
    table = filled(100, 200, 3, 0.3)
    model = TripletSimRank(tol=1e-6).fit(table)
    for dense in False, True:
        found = matrix_products(table, 30, dense)
        for ours, theirs in zip((model.workers_, model.tasks_, model.answers_), found, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4)


def fills():
    check()
    for answers in 2, 5:
        for fill in 0.01, 0.03, 0.1, 0.3, 0.6, 1:
            table = filled(1000, 2000, answers, fill)
            beside_products(f"{answers} answers, {fill:.0%} filled", table)


def dense():
    """The well-filled shapes on which NumPy comes nearest."""
    for answers, fill in (2, 0.3), (2, 0.6), (2, 0.85), (2, 1), (5, 1):
        beside_products(f"{answers} answers, {fill:.0%} filled", filled(900, 1800, answers, fill))


def real_ratings():
    check()
    beside_products("Films", films())
    beside_products("InstEval", ratings("insteval"))
    beside_products("MovieLens", ratings("movielens"))


def large_ratings():
    beside_products("A million ratings", simulated_ratings(**MILLION))


def networkx():
    edges = films()[["worker", "task"]].assign(task=lambda table: "film " + table["task"])
    graph = nx.Graph(edges.to_numpy().tolist())
    baseline, theirs = timed(lambda: nx.simrank_similarity(graph, importance_factor=0.8))

    def bipartite():
        model = SimRank().fit(edges)
        return model.left_, model.right_

    def triplet():
        model = TripletSimRank().fit(films())
        return model.workers_, model.tasks_, model.answers_

    seconds, (ours, _) = timed(bipartite, 7)
    compare("Bipartite SimRank to convergence", seconds, baseline)
    compare("(1,1,1) to convergence", timed(triplet, 7)[0], baseline)
    exact = SimRank(iterations=100).fit(edges).left_
    their_error = max(abs(theirs[a][b] - value) for (a, b), value in exact.stack().items())
    print(
        f"Largest error: ours {(ours - exact).abs().max(axis=None):.1e}, theirs {their_error:.1e}"
    )


def literal():
    seconds = step_seconds(films(), (1, 3, 1), 15)
    compare("A (1,3,1) step", seconds, literal_seconds(films(), (1, 3, 1)))


def threads():
    inputs = {"films": (films(), 15), "a million ratings": (simulated_ratings(**MILLION), 3)}
    for (name, (table, steps)), combiners in product(inputs.items(), [(1, 1, 1), (1, 3, 1)]):
        rounds = [
            [step_seconds(table, combiners, steps, threads=count) for count in (2, 1)]
            for _ in range(3 if steps > 3 else 1)
        ]
        compare(f"Two threads, {combiners} on {name}", *np.median(rounds, axis=0))


def fit_and_neighbours(load):
    """A (1,1,1) fit, and the top 20 of every worker and task: the best of up to ten runs."""
    table, runs = load(), []
    while len(runs) < 10 and np.sum(runs) < 20:
        model = TripletSimRank()
        fit, _ = timed(partial(model.fit, table))
        roles = [timed(partial(model.neighbours, role, 20))[0] for role in ("worker", "task")]
        runs.append((fit, sum(roles)))
    print("Fit: {:.3g} s. Neighbours: {:.3g} s".format(*np.min(runs, axis=0)))


def serial_share(name, work):
    """CPU seconds on one thread, and the part of them outside `share_out`."""
    shared = 0

    def timing(*arguments):
        nonlocal shared
        start = time.process_time()
        share_out(*arguments)
        shared += time.process_time() - start

    with ExitStack() as stack:
        for module in index, step, matrices, profiles, scores:
            stack.enter_context(patch.object(module, "share_out", timing))
        start = time.process_time()
        work()
        total = time.process_time() - start
    print(f"{name}: {total:.3g} s, of which {1 - shared / total:.1%} is serial")


def serial(size=FIFTH):
    table, model = simulated_ratings(**size), TripletSimRank(threads=1)
    serial_share("Fit", partial(model.fit, table))
    serial_share("Neighbours", lambda: [model.neighbours(role) for role in ("worker", "task")])


def serial_full():
    serial(FULL_SIZE)


def measure(table, combiners):
    """Seconds of the third step, and the peak of the fit's own allocations in MB."""
    tracemalloc.start()
    ends = [now() for _ in islice(TripletSimRank(combiners, tol=0).steps(table), 3)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return ends[-1] - ends[-2], peak / 1e6


def scaling():
    """Draw docs/images/scaling.png."""
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    grid = figure.subplots(2, len(AXES), sharex="col", sharey="row")
    for column, (setting, (label, values)) in zip(grid.T, AXES.items(), strict=True):
        tables = [simulated_ratings(**BASE | {setting: value}) for value in values]
        for combiners, marker in ((1, 1, 1), "o-"), ((1, 3, 1), "s--"):
            found = [measure(table, combiners) for table in tables]
            print(
                label,
                combiners,
                *(
                    f"{v:,}: {s:.2g} s, {mb:.0f} MB;"
                    for v, (s, mb) in zip(values, found, strict=True)
                ),
            )
            for axes, series in zip(column, zip(*found, strict=True), strict=True):
                axes.loglog(values, series, marker, label=str(combiners).replace(" ", ""))
        column[1].set(xlabel=label, xticks=[values[0], values[len(values) // 2], values[-1]])
    for axes in grid.flat:
        axes.grid(which="both", alpha=0.25)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(StrMethodFormatter("{x:,.7g}"))
            axis.set_minor_formatter(NullFormatter())
    grid[0, 0].set_ylabel("seconds per step")
    grid[1, 0].set_ylabel("peak memory (MB)")
    grid[0, 0].legend(loc="upper left")
    figure.suptitle(
        "Simulated: 100,000 triplets, 4,000 workers, 2,000 tasks, 5 answers; one varied at a time"
    )
    figure.savefig(ROOT / "docs/images/scaling.png", dpi=110)


def generator():
    tables = {
        "MovieTweetings": ratings("movietweetings"),
        "generated": simulated_ratings(**FULL_SIZE),
    }
    for role, (name, table) in product(["worker", "task"], tables.items()):
        facts = ", ".join(f"{key} {value:.2f}" for key, value in shape(table, role).items())
        print(f"{name}, {table[role].nunique():,} {role}s: {facts}")


INPUTS = {name: partial(ratings, name) for name in ("insteval", "movielens", "movietweetings")}
INPUTS["million"] = partial(simulated_ratings, **MILLION)
INPUTS["full"] = partial(simulated_ratings, **FULL_SIZE)
BESIDE_PEERS = fills, dense, real_ratings, large_ratings, networkx, literal
ALONE = threads, scaling, generator, serial, serial_full
CASES = {case.__name__: case for case in (*BESIDE_PEERS, *ALONE)}
CASES |= {name: partial(fit_and_neighbours, load) for name, load in INPUTS.items()}


def run(name):
    print(f"== {name}")
    for combiners in (1, 3, 1), (4, 4, 4):  # compilation is not what is being timed
        TripletSimRank(combiners).fit(simulated_ratings(9, 9, 40)).neighbours("worker")
    CASES[name]()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    print(f"Peak memory, baseline included: {peak * unit / 1e9:.2f} GB")


if __name__ == "__main__":
    names = sys.argv[1:] or list(CASES)
    if not set(names) <= set(CASES):
        sys.exit(f"Cases: {' '.join(CASES)}")
    if len(names) == 1:
        run(names[0])
    else:
        for name in names:
            subprocess.run([sys.executable, __file__, name], check=True)
