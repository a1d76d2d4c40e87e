"""A simulated corpus: positives favour some words, and only some keywords are any good."""

import numpy as np
import pandas as pd

KEYWORDS = ["harbour", "tanker", "cargo", "crew", "market", "price", "today", "unheard of"]
_TOPICAL = ["harbour", "tanker", "cargo", "crew", "dock", "freight"]
_COMMON = ["market", "price", "today", *(f"w{number}" for number in range(60))]


def made_up_corpus(size=300, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(size) < size // 10
    texts = [
        " ".join(
            [*rng.choice(_COMMON, 12), *rng.choice(_TOPICAL, 3 if label else rng.poisson(0.1))]
        )
        for label in labels
    ]
    return pd.DataFrame({"id": [f"d{row}" for row in range(size)], "text": texts, "label": labels})
