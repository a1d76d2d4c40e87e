"""A short vector for each object, saying what kinds of object its triplets meet.

The similarity matrices place each role's objects in a few dimensions. An object's profile is the
mean place of its partners, kept in the directions in which objects really differ and shrunk as
far as its few triplets leave it uncertain (the two-covariance model of Ioffe 2006).
"""

import numpy as np
from scipy.sparse import csr_array

from trisim.similarity.combiners import Doubles
from trisim.similarity.equations import Stored
from trisim.similarity.layout import Codes
from trisim.similarity.simd import Floats

# Chosen on other workers than those measured in benchmarks/neighbours.py.
DIMENSIONS = 16
CROSSED_DIMENSIONS = 4  # of each partner role: which answers go with which kinds of task
BUSY_WEIGHT = 0.2  # an object's say in the dimensions is its triplet count to this power
DOUBT = 0.1  # how much of a profile's uncertainty counts against its length

POWER_STEPS = 10
TRIPLETS_AT_ONCE = 2**15


def places(stored: Stored, counts: Codes) -> tuple[Doubles, Doubles]:
    """Leading eigenvectors of a normalised matrix, scaled for its own role and for its partners.

    This is subspace iteration, by hand because the matrix may be too large to scale in a copy.
    """
    size, dtype = len(stored.matrix), stored.matrix.dtype
    say = np.maximum(counts, 1)[:, None] ** BUSY_WEIGHT
    own = stored.own[:, None].astype(np.float64)
    scale = say / np.sqrt(np.where(own > 0, own, 1))
    image = np.random.default_rng(0).standard_normal((size, min(size, DIMENSIONS + 10)))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(image).Q
        scaled = scale * basis
        image = scale * (stored.matrix[:, :size] @ scaled.astype(dtype) + (own - 1) * scaled)
    leading = basis @ np.linalg.eigh(basis.T @ image).eigenvectors[:, ::-1][:, :DIMENSIONS]
    return leading / say, leading * scale


def mean_places(objects: Codes, size: int, partners: Codes, partner_places: Doubles) -> Doubles:
    shares = 1 / np.bincount(objects)[objects]
    return np.asarray(
        csr_array((shares, (objects, partners)), (size, len(partner_places))) @ partner_places
    )


def profiles(objects: Codes, size: int, *partners: tuple[Codes, Doubles]) -> Floats:
    """Vectors of length at most 1, given each triplet's object and its two partners' places."""
    standardised = [(codes, _standardised(place, codes)) for codes, place in partners]
    sums, products, total = 0.0, 0.0, len(objects)
    for low in range(0, total, TRIPLETS_AT_ONCE):
        part = slice(low, low + TRIPLETS_AT_ONCE)
        first, second = (place[codes[part]] for codes, place in standardised)
        crossed = first[:, :CROSSED_DIMENSIONS, None] * second[:, None, :CROSSED_DIMENSIONS]
        features = np.hstack([first, second, crossed.reshape(len(first), -1)])
        members = objects[part], np.arange(len(features))
        sums += csr_array((np.ones(len(features)), members), (size, len(features))) @ features
        products += features.T @ features
    counts, overall = np.bincount(objects, minlength=size)[:, None], np.sum(sums, axis=0) / total
    means = (sums - counts * overall) / np.maximum(counts, 1)

    # Whiten, then turn to the directions in which an object's own triplets vary least.
    variances, axes = np.linalg.eigh(products / total - np.outer(overall, overall))
    means = means @ (axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6]))
    between, axes = np.linalg.eigh((counts * means).T @ means)
    # A few imagined triplets of pure noise keep this sane when most objects have only one.
    prior = len(between) + 1
    noise = (total - between + prior) / (total - np.count_nonzero(counts) + prior)
    signal = (1 - noise[noise < 1]) / noise[noise < 1]
    reliability = signal * counts / (signal * counts + 1)
    vectors = reliability * (means @ axes[:, noise < 1]) / np.sqrt(noise[noise < 1])
    squares = (vectors**2).sum(axis=1) + DOUBT * (1 - reliability) @ signal
    unit: Floats = (vectors / np.sqrt(squares + 1e-30)[:, None]).astype(np.float32)
    return unit


def _standardised(place: Doubles, codes: Codes) -> Doubles:
    """Mean 0 and variance 1 over the triplets; a dimension that only rounding moves is dropped."""
    weights = np.bincount(codes, minlength=len(place)) / len(codes)
    centred = place - weights @ place
    spread = np.sqrt(weights @ centred**2)
    varies = spread > 1e-4 * np.sqrt(weights @ place**2).max()
    standardised: Doubles = centred[:, varies] / spread[varies]
    return standardised
