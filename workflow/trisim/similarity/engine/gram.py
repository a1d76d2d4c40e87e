"""A faster step for combiners (1,1,1), which suits data with few distinct (y, z) pairs.

Let B be the 0/1 matrix of x by (y, z), S hold the inverse degrees, and K = kron(Y, Z). Off its
diagonal, X = decay S B K B' S. The step needs only B' X B, which follows from G = B' S B.
"""

import numpy as np
from scipy.sparse import csr_array

from trisim.core.arrays import Doubles
from trisim.core.jit import kernel
from trisim.core.resources import one_blas_thread
from trisim.similarity.engine.index import TripletIndex
from trisim.similarity.engine.matrices import StoredMatrix
from trisim.similarity.engine.simd import Floats, striped, unstriped
from trisim.similarity.engine.sparse import Csr

MOST_COLUMNS = 1024


class Gram:
    def __init__(self, index: TripletIndex) -> None:
        (x, y, z), (n_x, n_y, n_z) = index.codes, index.sizes
        columns, shape = index.y_rank[y] * n_z + z, (n_x, n_y * n_z)
        self.by_x = Csr.of_sorted(x, columns, n_x)
        root_s_b = csr_array((self.by_x.lengths[x] ** -0.5, columns, self.by_x.indptr), shape)
        self.matrix = (root_s_b.T @ root_s_b).toarray()

    @staticmethod
    def is_faster(index: TripletIndex) -> bool:
        """Estimate whether this step takes less work than the engine's usual, tiled step."""
        degrees, width = 1 / index.inverse_degrees[0], index.sizes[1] * index.sizes[2]
        own_work = 4 * width**3 + 100 * np.sum(index.twin_counts * degrees**2)
        return bool(width <= MOST_COLUMNS and own_work < len(degrees) * degrees.sum())

    def sums(self, decay: float, *stored: StoredMatrix) -> tuple[Floats, Floats]:
        """Return the sums of `Engine.contract`. `stored` is x's y and z, then the current two."""
        x_y, x_z, y, z = (unstriped(each.stripes, len(each.rank)) for each in stored)
        product = decay * np.kron(x_y, x_z).astype(np.float64, order="C")
        with one_blas_thread():
            contracted = self.matrix @ product @ self.matrix
        _restore_diagonal(self.by_x, product, contracted)
        halves = contracted.reshape(len(y), len(z), len(y), len(z)) / 2
        y_sums, z_sums = np.einsum("iajb,ab->ij", halves, z), np.einsum("iajb,ij->ab", halves, y)
        return striped(y_sums, y.dtype), striped(z_sums, z.dtype)


@kernel
def _restore_diagonal(by_x: Csr, product: Doubles, contracted: Doubles) -> None:
    """Correct `contracted` for the x matrix's diagonal, which is 1 whatever the formula gives."""
    for x in range(len(by_x.indptr) - 1):
        columns, total = by_x.indices[by_x.indptr[x] : by_x.indptr[x + 1]], 0.0
        for a in columns:
            for b in columns:
                total += product[a, b]
        for a in columns:
            for b in columns:
                contracted[a, b] += 1 - total / len(columns) ** 2
