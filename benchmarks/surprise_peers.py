"""Surprise's predictors at their default settings, with their results kept on disk."""

import time

import joblib
import numpy as np
import pandas as pd
import surprise
from datasets import FOLDER
from numpy.typing import NDArray

PEERS = {
    "BaselineOnly": lambda: surprise.BaselineOnly(verbose=False),
    "KNNBaseline, user": lambda: surprise.KNNBaseline(verbose=False),
    "KNNBaseline, item": lambda: surprise.KNNBaseline(
        sim_options={"user_based": False}, verbose=False
    ),
    "SVD": lambda: surprise.SVD(random_state=0),
    "SVD++": lambda: surprise.SVDpp(random_state=0, cache_ratings=True),
}


def run(name: str, train: NDArray[np.float64], pairs: NDArray[np.float64]) -> tuple[NDArray, float]:
    """Predictions and CPU seconds. Rows are (worker, task, rating) and (worker, task)."""
    start = time.process_time()
    reader = surprise.Reader(rating_scale=(train[:, 2].min(), train[:, 2].max()))
    known = surprise.Dataset.load_from_df(pd.DataFrame(train), reader).build_full_trainset()
    model = PEERS[name]().fit(known)
    predictions = np.array([model.predict(*pair).est for pair in pairs.tolist()])
    return predictions, time.process_time() - start


remembered = joblib.Memory(FOLDER / "surprise", verbose=0).cache(run)
