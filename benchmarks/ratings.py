"""The default rating predictor against myfm and tuned Surprise, on the same splits.

python benchmarks/ratings.py [whole] [million] [--repeats N]

The peers' settings, predictions and times are kept in benchmarks/.data/rating-peers. They take
arrays whose rows are (worker, task, rating).
"""

import argparse
import resource
import time

import joblib
import numpy as np
import pandas as pd
from datasets import FOLDER, ratings
from generated import FULL_SIZE, simulated_ratings
from scipy.sparse import csr_matrix, diags, hstack, identity

from trisim import RatingPredictor
from trisim.core.search import climb
from trisim.core.statistics import paired_interval
from trisim.ratings.methods import DEFAULT, KERNEL_METHODS
from trisim.studies.ratings.slices import mark_test_rows

SEED = 2027  # not one that the method was designed on

memory = joblib.Memory(FOLDER / "rating-peers", verbose=0)


def myfm(train, pairs):
    """Bayesian SVD++ in both directions. It samples its own penalties, so it needs no tuning."""
    from myfm import MyFMRegressor, RelationBlock

    known, asked = train[:, :2].astype(int).T, pairs.astype(int).T
    shape = np.hstack([known, asked]).max(axis=1) + 1
    rated = csr_matrix((np.ones(len(train)), tuple(known)), tuple(shape))
    features = [
        hstack([identity(m.shape[0]), diags(np.maximum(m.getnnz(axis=1), 1) ** -0.5) @ m], "csr")
        for m in (rated, rated.T)
    ]
    blocks, wanted = ([*map(RelationBlock, codes, features)] for codes in (known, asked))
    groups = [*shape, *shape[::-1]]
    model = MyFMRegressor(rank=10, random_seed=0)
    model.fit(None, train[:, 2], blocks, n_iter=200, n_kept_samples=180, group_shapes=groups)
    return model.predict(None, wanted).clip(train[:, 2].min(), train[:, 2].max())


def surprise(name, **fixed):
    def predict(train, pairs, **settings):
        import surprise

        if name == "BaselineOnly":
            settings = {"bsl_options": settings}
        elif name == "KNNBaseline":
            options = {"name": "pearson_baseline", "user_based": False}
            options["shrinkage"] = settings.pop("shrinkage")
            settings |= {"sim_options": options, "bsl_options": {"reg_u": 5, "reg_i": 3}}
        reader = surprise.Reader(rating_scale=(train[:, 2].min(), train[:, 2].max()))
        known = surprise.Dataset.load_from_df(pd.DataFrame(train), reader).build_full_trainset()
        model = getattr(surprise, name)(verbose=False, **fixed, **settings).fit(known)
        return np.array([model.predict(*pair).est for pair in pairs.tolist()])

    return predict


PENALTIES = [0.5, 1, 2, 4, 8, 16, 32]
DESCENT = {"reg_all": [0.02, 0.05, 0.1, 0.2, 0.4], "lr_all": [0.0025, 0.005, 0.01, 0.02, 0.04]}
PEERS = {
    "myfm": (myfm, {}),
    "BaselineOnly": (surprise("BaselineOnly"), {"reg_u": PENALTIES, "reg_i": PENALTIES}),
    "KNNBaseline": (
        surprise("KNNBaseline"),
        {"min_k": [1, 3, 10, 20, 40], "shrinkage": [100, 1000]},
    ),
    "SVD": (surprise("SVD", random_state=0, n_epochs=40), DESCENT | {"n_factors": [10, 50, 150]}),
}


@memory.cache
def tuned(name, train):
    """The settings with the least error on a random fifth of `train`."""
    (predict, ladders), held = PEERS[name], np.random.default_rng(0).random(len(train)) < 0.2

    def loss(**settings):
        return np.mean((predict(train[~held], train[held, :2], **settings) - train[held, 2]) ** 2)

    return climb(loss, ladders)


@memory.cache
def run_peer(name, train, pairs, settings):
    """Predictions and CPU seconds."""
    start = time.process_time()
    return PEERS[name][0](train, pairs, **settings), time.process_time() - start


def split(table, repeat):
    codes = {role: pd.factorize(table[role], sort=True)[0] for role in ("worker", "task")}
    table = table.assign(**codes).sort_values(["worker", "task"])
    test = mark_test_rows(table, 0.2, np.random.default_rng([SEED, repeat]))
    return table[~test], table[test]


def run(method, train, test, first):
    """A peer is tuned within `first`, the training set of the first split."""
    if method in PEERS:
        first, train, rows = (np.ascontiguousarray(t, float) for t in (first, train, test))
        settings = tuned(method, first)
        predictions, seconds = run_peer(method, train, rows[:, :2].copy(), settings)
    else:
        start = time.process_time()
        predictions = RatingPredictor(method).fit(train).predict(test)
        seconds = time.process_time() - start
    errors = predictions - test["answer"].to_numpy()
    return {"rmse": np.sqrt(np.mean(errors**2)), "mae": np.abs(errors).mean(), "seconds": seconds}


def compare(title, table, methods, repeats):
    """Print each method's means, and its excess over the default."""
    first, _ = split(table, 0)
    runs = pd.DataFrame(
        {"method": method, "repeat": repeat, **run(method, *parts, first)}
        for repeat in range(repeats)
        for parts in [split(table, repeat)]
        for method in methods
    )
    means = runs.groupby(["method", "repeat"]).mean()
    print(f"\n{title}, {repeats} repeats. Brackets: excess over {DEFAULT}, paired 95% interval.")
    for method in methods:
        cells = []
        for metric in ("rmse", "mae"):
            gap = paired_interval(means[metric][method], means[metric][DEFAULT])
            mean = means[metric][method].mean()
            cells.append(f"{metric.upper()} {mean:.4f} [{gap.low:+.4f}, {gap.high:+.4f}]")
        seconds = means["seconds"][method].mean()
        print(f"{method:18}", *cells, f"{seconds:6.2f} CPU s", sep="  ", flush=True)


def whole(repeats):
    for name in ("movielens", "insteval", "movietweetings"):
        compare(name, ratings(name), [*KERNEL_METHODS, *PEERS], repeats or 3)


def million(repeats):
    table = simulated_ratings(**FULL_SIZE)
    compare("Simulated, at the paper's size", table, [DEFAULT, "constant"], repeats or 1)
    print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (whole, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["whole"], metavar="JOB")
    parser.add_argument("--repeats", type=int)
    args = parser.parse_args()
    RatingPredictor().fit(simulated_ratings(20, 20, 100))  # load the compiled code before timing
    for name in args.jobs:
        jobs[name](args.repeats)
