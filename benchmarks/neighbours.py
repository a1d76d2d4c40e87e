"""Do the neighbours mean something? `python benchmarks/neighbours.py [copies] [halves] [settings]`

The score's constants were chosen on workers with even ids, so this measures those with odd ids.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from datasets import ratings, workflow_file
from scipy.sparse import csr_array, diags_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from trisim import SimRank, TripletSimRank
from trisim.core.statistics import paired_interval, wilson
from trisim.similarity.profiles import BUSY_WEIGHT
from trisim.similarity.scores import AgreementScorer

TWIN = 10**7  # added to a worker's id to name its copy or other half
SVD_RANKS = 8, 16, 32, 64, 128


def load(name):
    if name in ("dogs", "bluebirds"):
        table = pd.read_parquet(workflow_file(f"results/teams/{name}/crowd.parquet"))
    else:
        table = ratings(name)
    return table[["worker", "task", "answer"]].astype({"worker": int})


def eligible(table, least, rng):
    counts = table.groupby("worker").size()
    return rng.permutation(counts.index[(counts >= least) & (counts.index % 2 == 1)])


def with_copies(table, workers, rng):
    """Add, for each worker, one who did 80% of the tasks and changed a tenth of the answers."""
    labels, copies = np.unique(table["answer"]), []
    for worker in workers:
        copy = table[table["worker"] == worker].sample(frac=0.8, random_state=rng)
        codes, changed = np.searchsorted(labels, copy["answer"]), round(len(copy) / 10)
        codes[:changed] += rng.integers(1, len(labels), changed)
        copies.append(copy.assign(worker=worker + TWIN, answer=labels[codes % len(labels)]))
    return pd.concat([table, *copies])


def with_halves(table, workers, rng):
    table = table.sample(frac=1, random_state=rng)
    moved = table["worker"].isin(workers) & (table.groupby("worker").cumcount() % 2 == 1)
    return table.assign(worker=table["worker"] + TWIN * moved)


class Trial:
    """A table in which each of `asked` should find its twin, and the measures that try."""

    def __init__(self, table, asked):
        self.table, self.asked = table, asked
        self.rows, self.ids = pd.factorize(table["worker"], sort=True)
        self.here = self.ids.get_indexer(asked)
        self.twins = self.ids.get_indexer((asked + TWIN) % (2 * TWIN))
        self.tasks = self.matrix(["task"])
        self.answers = self.matrix(["task", "answer"])

    def matrix(self, columns, values=None):
        values = np.ones(len(self.rows)) if values is None else values
        return csr_array((values, (self.rows, self.table.groupby(columns).ngroup())))

    def ranks(self, likeness):
        """Of each twin; a tie counts as the middle of the tied ranks."""
        likeness, each = np.array(likeness, float), np.arange(len(self.asked))
        likeness[each, self.here] = -np.inf
        twin = likeness[each, self.twins][:, None]
        return (likeness > twin).sum(axis=1) + ((likeness == twin).sum(axis=1) + 1) / 2

    def products(self, vectors):
        found = vectors[self.here] @ vectors.T
        return found if isinstance(found, np.ndarray) else found.toarray()

    def ours(self, **settings):
        model = TripletSimRank(**settings).fit(self.table)
        yield "score", model.scores("worker", self.asked)
        yield "raw similarity", model.rows("worker", self.asked)

    def overlaps(self):
        yield "cosine", self.products(normalize(self.answers))
        yield "Wilson bound", wilson(self.products(self.answers), self.products(self.tasks))[0]

    def propagated(self):
        model = SimRank().fit(self.table[["worker", "task"]])
        rows, roots = model.rows("left", self.asked), np.sqrt(model.self_similarity("left"))
        yield "bipartite SimRank", rows
        yield "bipartite SimRank, normalised", rows / roots
        by_worker, by_task = (diags_array(self.tasks.sum(axis=i) ** -0.5) for i in (1, 0))
        for name, matrix in {
            "who rated what": self.tasks,
            "ratings": self.matrix(["task"], self.table["answer"].to_numpy(float)),
            "one-hot answers": self.answers,
            "degree-normalised": by_worker @ self.tasks @ by_task,
            "task-normalised": self.tasks @ by_task,
        }.items():
            left, values, right = randomized_svd(matrix, max(SVD_RANKS), n_iter=4, random_state=0)
            for rank in SVD_RANKS:
                yield (
                    f"SVD, {name}, rank {rank}",
                    self.products(normalize((left * values)[:, :rank])),
                )
                if name != "one-hot answers" and rank <= 32:
                    yield f"profiled SVD, {name}, rank {rank}", self.profiled(right[:rank].T)
        # These weight popular tasks exactly as the score's own embedding does.
        busy = self.tasks.sum(axis=0) ** BUSY_WEIGHT
        for name, rows in {
            "plain": self.tasks,
            "worker-normalised": by_worker @ self.tasks,
        }.items():
            _, _, right = randomized_svd(rows @ by_task @ diags_array(busy), 32, random_state=0)
            for rank in SVD_RANKS[:3]:
                yield (
                    f"profiled SVD, {name} as ours, rank {rank}",
                    self.profiled((right[:rank] / busy).T),
                )

    def profiled(self, task_embedding):
        """The control: our score, with an SVD's tasks and plain powers of the rating in place of
        the two embeddings that the triplet similarity gives."""
        task, answer = (self.table.groupby(role).ngroup() for role in ("task", "answer"))
        powers = np.polynomial.legendre.legvander(np.linspace(-1, 1, answer.max() + 1), 4)[:, 1:]
        codes = [np.asarray(each, np.uint32) for each in (self.rows, task, answer)]
        return AgreementScorer(0, codes, [self.ids, task_embedding, powers], 1).rows(self.here)


def copy_trials(name):
    table, rng = load(name), np.random.default_rng(2)
    at_once, rounds = {"movielens": (30, 1), "dogs": (1, 4), "bluebirds": (1, 10)}[name]
    for _ in range(rounds):
        workers = eligible(table, 30, rng)
        for chosen in np.array_split(workers, len(workers) // at_once):
            yield Trial(with_copies(table, chosen, rng), chosen)


def half_trials(name):
    table, rng = load(name), np.random.default_rng(2)
    for chosen in np.array_split(eligible(table, 20, rng), {"movielens": 6}.get(name, 2)):
        yield Trial(with_halves(table, chosen, rng), np.concatenate([chosen, chosen + TWIN]))


def all_ranks(trials, *measures):
    found = defaultdict(list)
    for trial in trials:
        for measure in measures:
            for name, likeness in measure(trial):
                found[name].extend(trial.ranks(likeness))
    return pd.DataFrame(found)


def copies():
    for name in "movielens", "dogs", "bluebirds":
        ranks = all_ranks(copy_trials(name), Trial.ours, Trial.overlaps)
        print(f"\nCopy is nearest, {name}, {len(ranks)} trials")
        print((ranks == 1).mean().round(3).to_string())


def halves():
    for name in "movielens", "movietweetings":
        trials = list(half_trials(name))
        reciprocal = 1 / all_ranks(trials, Trial.ours, Trial.overlaps, Trial.propagated)
        means = reciprocal.mean().sort_values(ascending=False)
        best = [means.filter(regex=f"^{kind}").index[0] for kind in ("profiled SVD", "SVD")]
        print(f"\nMean reciprocal rank, {name}, {len(reciprocal)} halves")
        print(means[means.index.isin(best) | ~means.index.str.contains("SVD")].round(4).to_string())
        # A user's two halves find each other or fail together, so the interval is over users.
        users = reciprocal.groupby(np.concatenate([t.asked % TWIN for t in trials])).mean()
        print("Score minus profiled SVD:", paired_interval(users["score"], users[best[0]]))


def settings():
    """Combinations and steps, by the halves' mean reciprocal rank."""
    choices = [{"iterations": n} for n in (1, 2, 3)] + [{}]
    choices += [{"combiners": c, "iterations": 3} for c in [(1, 3, 1), (1, 3, 3), (5, 5, 5)]]
    for name in "movielens", "movietweetings":
        trials = list(half_trials(name))[: {"movielens": 3}.get(name, 1)]
        for choice in choices:
            ranks = all_ranks(trials, lambda trial, choice=choice: trial.ours(**choice))
            print(name, choice or "default", f"{(1 / ranks['score']).mean():.4f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["copies", "halves", "settings"]:
        {"copies": copies, "halves": halves, "settings": settings}[part]()
