"""A faster iteration for when every similarity formula is a plain product (combiner 1).

Call the three similarity matrices X, Y and Z, from the largest to the smallest. This method suits
data with few distinct (y, z) pairs. It uses these matrices:

- B has a row for each x and a column for each (y, z), and is 1 where (x, y, z) is a triplet.
- S is diagonal, and holds 1 / the number of triplets of each x.
- K is kron(Y, Z).

Off its diagonal, X = decay S B K B' S. The next Y and Z depend on X only through B' X B, which can
be computed from the small Gram matrix G = B' S B without forming X.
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
        """Estimate whether the Gram-matrix method takes less work than the engine's usual one."""
        degrees, width = 1 / index.inverse_degrees[0], index.sizes[1] * index.sizes[2]
        own_work = 4 * width**3 + 100 * np.sum(index.twin_counts * degrees**2)
        return bool(width <= MOST_COLUMNS and own_work < len(degrees) * degrees.sum())

    def sums(self, decay: float, *stored: StoredMatrix) -> tuple[Floats, Floats]:
        """Compute the same sums as `Engine.contract`, by way of the Gram matrix.

        `stored` is four similarity matrices: the y and z matrices from which the x matrix is
        computed, and then the current y and z matrices.
        """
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
    """Correct `contracted` so that every x object's similarity to itself counts as 1.

    `contracted` is B' X B (see the module's docstring), computed with other values on X's diagonal.
    """
    for x in range(len(by_x.indptr) - 1):
        columns, total = by_x.indices[by_x.indptr[x] : by_x.indptr[x + 1]], 0.0
        for a in columns:
            for b in columns:
                total += product[a, b]
        for a in columns:
            for b in columns:
                contracted[a, b] += 1 - total / len(columns) ** 2
