"""The default method: a linear model of the whole text that starts from the keywords."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from scipy.sparse.linalg import lsqr

from trisim.ordering.orderer import Orderer


class TextModel(Orderer):
    def scores(self) -> NDArray[np.float64]:
        terms, matches = self.features.terms, self.features.matches
        prior = 0.2 * np.sqrt(matches.sum(axis=1))
        if not self.count:
            return prior
        rows = hstack([terms[self.tasks], 0.3 * matches[self.tasks]])
        weights = lsqr(rows, self.answers - prior[self.tasks], damp=1.0)[0].astype(np.float32)
        return prior + terms @ weights[: terms.shape[1]] + 0.3 * matches @ weights[terms.shape[1] :]
