"""The text model's view of the documents: a vector for each, and a score to start from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.core.jit import compiled
from trisim.ordering.terms import FIRST_PAIR
from trisim.ordering.tuning import Tuning

_TOP = 50  # the documents whose mean sets the scale of a starting score
_PADDING = 8  # zeros fill each row to a multiple of this, which suits vector instructions
# A large corpus has more word pairs than there are hashes, so its rarest ones are only collisions.
_RAREST_PAIR = 1 / 5000  # as a share of the documents
_SMOOTHING = 10  # imagined texts that hold a term once, so that rare terms do not seem repeated
_ONE_TEXT = 1 << 32  # a term's tally counts texts in this unit, and occurrences in ones

CsrIndices = NDArray[np.int32]
CsrArrays = tuple[CsrIndices, NDArray[np.integer], Singles]  # indptr, indices, data
CsrCounts = tuple[CsrIndices, CsrIndices, NDArray[np.uint8]]


class Vectors(NamedTuple):
    """The columns are the terms that several documents have, the 0/1 features, and a constant."""

    rows: CsrArrays
    mean: Singles
    prior: Singles  # the scores before any answer
    terms: Codes  # the hash of each term that has a column, in increasing order
    term_weights: Doubles


def build_vectors(
    counts: "csr_array[np.uint8]", matches: "csr_array[np.float32]", tuning: Tuning
) -> Vectors:
    documents = counts.shape[0]
    counted = counts.indptr, counts.indices, counts.data
    tallies, lengths = np.zeros(counts.shape[1], np.int64), np.zeros(documents)
    _tally(counted, tallies, lengths)
    kept = np.flatnonzero(tallies >= 2 * _ONE_TEXT)
    enough = max(tuning.pair_documents, _RAREST_PAIR * documents)
    kept = kept[(kept < FIRST_PAIR) | (tallies[kept] // _ONE_TEXT >= enough)]
    columns = np.full(len(tallies), -1, np.int32)
    columns[kept] = np.arange(len(kept))
    # The last weight is for the terms with no column, which count only towards a text's length.
    frequencies, occurrences = np.divmod(np.append(tallies[kept], _ONE_TEXT + 1), _ONE_TEXT)
    idf = 1 + np.log((1 + documents) / (1 + frequencies))
    # A text repeats the terms that it is about, and has them in its title.
    repetition = (occurrences + _SMOOTHING) / (frequencies + _SMOOTHING)
    weights = idf**tuning.idf_power * repetition**tuning.repetition_power
    halves = tuning.saturation * (1 + lengths / max(lengths.mean(), 1)) / 2

    width, room = len(kept) + matches.shape[1] + 1, counts.nnz + matches.nnz + _PADDING * documents
    indptr = np.zeros_like(counts.indptr)
    # Each answer takes a pass over all of the rows, which is quicker if they are smaller.
    indices: NDArray[np.integer] = np.zeros(room, np.uint16 if width <= 2**16 else np.int32)
    data = np.zeros(room, np.float32)
    _weigh(
        counted, columns, np.empty(np.diff(counts.indptr).max(), np.int32), weights,
        int(np.searchsorted(kept, FIRST_PAIR)), halves, matches.indptr, matches.indices, width,
        tuning.pair_share, tuning.keyword_scale, tuning.bias, (indptr, indices, data),
    )  # fmt: skip
    rows = indptr, indices[: indptr[-1]], data[: indptr[-1]]
    mean = row_sum(rows, np.arange(documents), np.ones(documents), width) / documents

    # Good keywords occur together, and with the other words of their subject. So the prior counts
    # a document's keywords, and adds its likeness to the documents that have many.
    found = np.diff(matches.indptr)
    matching = np.flatnonzero(found)
    # Scale by matching documents only. Otherwise a few matches would start above the target
    # score of a positive, and their answers would teach the model nothing.
    top = min(_TOP, len(matching))
    prior = _scaled(np.sqrt(found), top)
    if top:
        direction = row_sum(rows, matching, found[matching] / found.sum(), width) - mean
        direction[len(kept) :] = 0
        alike = _scaled(products(rows, direction.astype(np.float32)), top)
        prior = _scaled(prior + tuning.expansion * alike, top)
    prior = tuning.prior * prior
    return Vectors(rows, mean.astype(np.float32), prior.astype(np.float32), kept, weights[:-1])


def likeness(vectors: Vectors, hashes: CsrIndices) -> Doubles:
    """How like a short text with these terms each document is. The likest average 1."""
    direction = np.zeros_like(vectors.mean)
    shared = np.flatnonzero(np.isin(vectors.terms, hashes))
    direction[shared] = vectors.term_weights[shared]
    return _scaled(products(vectors.rows, direction), _TOP)


def _scaled(scores: NDArray[np.floating], top: int) -> Doubles:
    mean = np.sort(scores)[-top:].clip(0).mean(dtype=np.float64)
    return scores / mean if mean > 1e-9 else np.zeros(len(scores))


@compiled
def _tally(counted: CsrCounts, tallies: NDArray[np.int64], lengths: Doubles) -> None:
    """Add up each hash's documents and occurrences, and each document's length in words."""
    ends, hashes, counts = counted
    for entry in range(len(hashes)):
        tallies[np.uint32(hashes[entry])] += _ONE_TEXT + counts[entry]
    for row in range(len(lengths)):
        length = 0
        for entry in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            length += counts[entry] * (hashes[entry] < FIRST_PAIR)
        lengths[row] = length


@compiled
def _weigh(
    counted: CsrCounts,
    columns: CsrIndices,
    found: CsrIndices,
    weights: Doubles,
    first_pair: int,
    halves: Doubles,
    match_ends: CsrIndices,
    matched: CsrIndices,
    width: int,
    pair_share: float,
    keyword_scale: float,
    bias: float,
    rows: CsrArrays,
) -> None:
    """Fill `rows`. As in BM25, a term has half its weight at a count given by the text's length.

    `found` is room for the columns of one text.
    """
    ends, hashes, counts = counted
    indptr, indices, data = rows
    size = 0
    for row in range(len(halves)):
        words, pairs = 0.0, 0.0  # the squared length of each part
        first, last = np.uint64(ends[row]), np.uint64(ends[row + 1])
        # These reads miss the processor's cache. In a loop of their own, their waits overlap.
        for entry in range(first, last):
            found[entry - first] = columns[np.uint32(hashes[entry])]
        for entry in range(first, last):
            column = found[entry - first]
            value = weights[column] * counts[entry] / (counts[entry] + halves[row])
            is_pair = hashes[entry] >= FIRST_PAIR
            words += value * value * (not is_pair)
            pairs += value * value * is_pair
            indices[size], data[size] = column, value
            size += column >= 0
        share = pair_share if pairs else 0.0
        scales = ((1 - share) / max(words, 1e-9)) ** 0.5, (share / max(pairs, 1e-9)) ** 0.5
        for entry in range(indptr[row], size):
            data[entry] *= scales[int(indices[entry] >= first_pair)]
        for entry in range(match_ends[row], match_ends[row + 1]):
            indices[size] = len(weights) - 1 + matched[entry]
            data[size] = keyword_scale / (match_ends[row + 1] - match_ends[row]) ** 0.5
            size += 1
        indices[size], data[size] = width - 1, bias
        size += _PADDING - size % _PADDING
        indptr[row + 1] = size


def row_sum(rows: CsrArrays, tasks: Codes, weights: Doubles, width: int) -> Doubles:
    """The weighted sum of some rows, in double precision so that their order does not show."""
    return _add_rows(rows, tasks, weights, np.zeros(width))


def products(rows: CsrArrays, weights: Singles) -> Singles:
    return _multiply(rows, weights, np.empty(len(rows[0]) - 1, np.float32))


@compiled
def _add_rows(rows: CsrArrays, tasks: Codes, weights: Doubles, total: Doubles) -> Doubles:
    indptr, indices, data = rows
    for position, task in enumerate(tasks):
        for entry in range(np.uint64(indptr[task]), np.uint64(indptr[task + 1])):
            total[np.uint32(indices[entry])] += weights[position] * data[entry]
    return total


@compiled
def _multiply(rows: CsrArrays, weights: Singles, scores: Singles) -> Singles:
    for task in range(len(scores)):
        scores[task] = dot(rows, task, weights)
    return scores


@compiled
def dot(rows: CsrArrays, task: int, weights: Singles) -> np.float32:
    indptr, indices, data = rows
    total = np.float32(0)
    # Unsigned indices spare Numba's test for negative ones. A row is whole blocks, so the inner
    # loop is unrolled, with no remainder to handle.
    for block in range(np.uint64(indptr[task]), np.uint64(indptr[task + 1]), np.uint64(_PADDING)):
        part = np.float32(0)
        for step in range(_PADDING):
            entry = np.uint64(block) + np.uint64(step)
            part += weights[np.uint32(indices[entry])] * data[entry]
        total += part
    return total
