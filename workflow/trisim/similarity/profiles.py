"""Builds a *profile* of each worker or task: a short vector that summarises its triplets.

First, the similarity matrices give every worker, task and answer an embedding. A worker's profile
starts as the mean embedding of their *partners*, the tasks and answers in their triplets. Only the
directions in which workers really differ are kept, and an uncertain profile is shrunk towards 0
(the two-covariance model of Ioffe 2006). A task's profile is built in the same way.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.core.resources import share_out
from trisim.similarity.engine.matrices import StoredMatrix
from trisim.similarity.engine.sparse import Csr, Indices

# These constants were tuned on workers that benchmarks/neighbours.py does not measure.
DIMENSIONS = 16
CROSSED_DIMENSIONS = 4  # Products of this many dimensions of two embeddings are also features.
BUSY_WEIGHT = 0.2  # an object's weight in the embedding is its triplet count to this power
UNCERTAINTY_WEIGHT = 0.1  # how much of a profile's uncertainty counts against its length

POWER_STEPS = 10
ROWS_AT_ONCE = 2**11


def embed(
    codes: Sequence[Indices], sizes: Sequence[int], y: StoredMatrix, z: StoredMatrix, threads: int
) -> list[Doubles]:
    """Return an embedding vector for every worker, task and answer.

    The two less numerous kinds are embedded by the eigenvectors of their similarity matrices, `y`
    and `z`. An object of the most numerous kind gets the mean vector of the `y` objects in its
    triplets.
    """
    y_embedding, for_partners = _eigenvectors(y, np.bincount(codes[1], minlength=sizes[1]), threads)
    z_embedding, _ = _eigenvectors(z, np.bincount(codes[2], minlength=sizes[2]), threads)
    partners = Csr.of_sorted(codes[0], codes[1], sizes[0])
    sums = _product(partners, for_partners)
    return [sums / np.maximum(partners.lengths, 1)[:, None], y_embedding, z_embedding]


def _eigenvectors(matrix: StoredMatrix, counts: Codes, threads: int) -> tuple[Doubles, Doubles]:
    """Return the leading eigenvectors of a normalised similarity matrix, in two scalings.

    The first embeds the matrix's own objects. `embed` averages the second to embed the objects that
    occur with them. The method is subspace iteration, written out here because the matrix may be
    too large to normalise in a copy.
    """
    size, weight = len(counts), np.maximum(counts, 1)[:, None] ** BUSY_WEIGHT
    own = matrix.self_similarities()[:, None].astype(np.float64)
    scale = weight / np.sqrt(np.where(own > 0, own, 1))
    image = np.random.default_rng(0).standard_normal((size, min(size, DIMENSIONS + 10)))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(image).Q
        scaled = scale * basis
        image = scale * (matrix.times(scaled, threads) + (own - 1) * scaled)
    leading = basis @ np.linalg.eigh(basis.T @ image).eigenvectors[:, ::-1][:, :DIMENSIONS]
    return leading / weight, leading * scale


def profiles(
    pairs: Csr, twin_counts: Codes, partners: Sequence[tuple[Codes, Doubles]], threads: int
) -> Singles:
    """Summarise the triplets of each worker, or of each task, in a vector of norm at most 1.

    For workers, row i of `pairs` lists the (task, answer) pairs of twin_counts[i] identical
    workers, who share one vector. `partners` holds two tuples, one for tasks and one for answers.
    The first gives each pair's task and a vector for each task; the second does so for answers.
    """
    uses = np.bincount(pairs.indices, pairs.per_entry(twin_counts)).astype(np.intp)
    total = uses.sum()
    (a, left), (b, right) = ((c, _standardised(embedding, c, uses)) for c, embedding in partners)
    crossed = left[:, :CROSSED_DIMENSIONS].shape[1] * right[:, :CROSSED_DIMENSIONS].shape[1]
    features = np.empty((len(uses), left.shape[1] + right.shape[1] + crossed))
    starts = range(0, len(uses), ROWS_AT_ONCE)
    by_part = np.empty((len(starts), features.shape[1], features.shape[1]))

    def describe(low: int, _: int) -> None:
        part = slice(low, low + ROWS_AT_ONCE)
        first, second = left[a[part]], right[b[part]]
        both = first[:, :CROSSED_DIMENSIONS, None] * second[:, None, :CROSSED_DIMENSIONS]
        rows = np.concatenate([first, second, both.reshape(len(first), -1)], 1, out=features[part])
        by_part[low // ROWS_AT_ONCE] = (uses[part, None] * rows).T @ rows

    share_out(describe, starts, threads)
    sums, products = _product(pairs, features), by_part.sum(axis=0)
    counts, overall = pairs.lengths[:, None], twin_counts @ sums / total
    means = (sums - counts * overall) / np.maximum(counts, 1)

    # Whiten, then turn to the directions in which an object's own triplets vary least.
    variances, axes = np.linalg.eigh(products / total - np.outer(overall, overall))
    means = means @ (axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6]))
    between, axes = np.linalg.eigh((counts * twin_counts[:, None] * means).T @ means)
    # A prior of a few pure-noise triplets keeps this stable when most objects have only one.
    prior = len(between) + 1
    noise = (total - between + prior) / (total - twin_counts @ (pairs.lengths > 0) + prior)
    signal = (1 - noise[noise < 1]) / noise[noise < 1]
    reliability = signal * counts / (signal * counts + 1)
    vectors = reliability * (means @ axes[:, noise < 1]) / np.sqrt(noise[noise < 1])
    squares = (vectors**2).sum(axis=1) + UNCERTAINTY_WEIGHT * (1 - reliability) @ signal
    unit: Singles = (vectors / np.sqrt(squares + 1e-30)[:, None]).astype(np.float32)
    return unit


def _standardised(embedding: Doubles, codes: Codes, uses: Codes) -> Doubles:
    """Standardise each column of `embedding` to mean 0 and variance 1, and drop constant columns.

    Each row is weighted by the number of triplets in which its object occurs.
    """
    weights = np.bincount(codes, uses, len(embedding)) / uses.sum()
    centred = embedding - weights @ embedding
    spread = np.sqrt(weights @ centred**2)
    varies = spread > 1e-4 * np.sqrt(weights @ embedding**2).max()
    standardised: Doubles = centred[:, varies] / spread[varies]
    return standardised


def _product(matrix: Csr, dense: Doubles) -> Doubles:
    shape = len(matrix.indptr) - 1, len(dense)
    ones = csr_array((np.ones(len(matrix.indices)), matrix.indices, matrix.indptr), shape)
    return np.asarray(ones @ dense)
