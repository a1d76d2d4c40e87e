"""Errors of predicted ratings."""

import numpy as np
import pandas as pd


def score(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """MAE and RMSE of the column `prediction` against `answer`, one row for each group."""
    error = predictions["prediction"] - predictions["answer"]
    errors = predictions[by].assign(mae=error.abs(), rmse=error**2)
    means = errors.groupby(by, as_index=False).mean()
    return means.assign(rmse=np.sqrt(means["rmse"]))
