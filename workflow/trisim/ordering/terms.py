"""Texts as TF-IDF vectors."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer


def term_matrix(texts: list[str]) -> "csr_array[np.float32]":
    if not any(texts):
        return csr_array((len(texts), 0), dtype=np.float32)
    vectoriser = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, token_pattern=r"\w+")
    return csr_array(vectoriser.fit_transform(texts))
