"""Count each document's terms, and turn the counts into weighted vectors for the text model.

A term is a word's first letters, two such stems in a row or, in scripts without spaces, a pair of
characters. Terms are counted by their hashes, so a text's counts do not depend on the other texts.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.core.jit import compiled
from trisim.ordering.keywords import UNSPACED, continues_word, normalise
from trisim.ordering.tuning import Tuning

_HASH_BITS = 22
_FIRST_PAIR = 1 << _HASH_BITS  # word pairs have their own hashes, from this one on
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_LETTER, _PAIRED, _ALONE = 1, 2, 4  # a character may be in a word, in a pair, or a term by itself
_SIGNS = "\u3400-\u9fff\U0001f300-\U0001faff"  # Han and emoji have meaning alone
TOP = 50  # a starting score is scaled by its mean over this many of the best documents
_PADDING = 8  # zeros fill each row to a multiple of this, which suits vector instructions
# A large corpus has more word pairs than hashes, so its rarest pairs are mostly hash collisions.
_RAREST_PAIR = 1 / 5000  # as a share of the documents
_SMOOTHING = 10  # Imaginary single uses of each term keep rare ones from seeming repeated.

Integers = NDArray[np.int32]
CsrArrays = tuple[Integers, NDArray[np.integer], NDArray[np.floating]]  # indptr, indices, data
CsrCounts = tuple[Integers, Integers, NDArray[np.uint8]]


def count_terms(texts: list[str], titles: list[int], tuning: Tuning) -> "csr_array[np.uint8]":
    """Count the terms of normalised texts. `titles` has the length of each text's title."""
    joined = " ".join([*texts, ""]).encode("utf-32-le", "surrogatepass")
    characters = np.frombuffer(joined, "<u4")
    kinds = np.zeros(characters.max() + 1, np.uint8)
    kinds[characters] = 1
    present = np.flatnonzero(kinds)
    kinds[present] = [_kind(chr(code)) for code in present.tolist()]
    lengths = np.array([len(text) + 1 for text in texts])
    parts = _count(characters, kinds, lengths, np.array(titles), tuning.stem, tuning.title_count)
    return csr_array(parts, shape=(len(texts), 2 * _FIRST_PAIR))


@cache
def _kind(character: str) -> int:
    paired, alone = (bool(re.match(f"[{group}]", character)) for group in (UNSPACED, _SIGNS))
    return _LETTER * continues_word(character) + _PAIRED * paired + _ALONE * alone


@compiled
def _count(
    characters: NDArray[np.uint32],
    kinds: NDArray[np.uint8],
    lengths: Codes,
    titles: Codes,
    stem: int,
    title_count: int,
) -> tuple[NDArray[np.uint8], Integers, Integers]:
    """Return the counts as a CSR matrix's data, indices and indptr. Each text ends with a space."""
    counts = np.empty(2 * len(characters), np.uint8)
    terms, ends = np.empty(len(counts), np.int32), np.zeros(len(lengths) + 1, np.int32)
    # `latest` is a hash table of this text's terms, small enough for the processor's cache. Earlier
    # texts' entries count as empty slots. A character adds at most two terms, so it never fills.
    slots = 1 << 12
    while slots < min(4 * max(lengths), 2 * _FIRST_PAIR):
        slots *= 2
    latest = np.zeros(slots, np.int32)

    def add(hashed: np.uint64, row: int, count: int, first: int) -> None:
        term = np.int64(hashed >> np.uint64(64 - _HASH_BITS)) + first
        slot = term & (slots - 1)
        while latest[slot] > ends[row] and terms[latest[slot] - 1] != term:
            slot = (slot + 1) & (slots - 1)
        if latest[slot] <= ends[row]:
            terms[ends[row + 1]], counts[ends[row + 1]] = term, 0
            ends[row + 1] += 1
            latest[slot] = ends[row + 1]
        counts[latest[slot] - 1] = min(int(counts[latest[slot] - 1]) + count, 255)

    start = 0
    for row, length in enumerate(lengths):
        ends[row + 1] = ends[row]
        word, letters, before = np.uint64(0), 0, np.uint64(0)
        last_word = np.uint64(0)
        for position, character in enumerate(characters[start : start + length]):
            kind, count = kinds[character], title_count if position < titles[row] else 1
            if kind & _LETTER and letters < stem:
                word, letters = _extended(word, character), letters + 1
            elif letters and not kind & _LETTER:
                add(word, row, count, 0)
                if last_word:
                    pair = _extended(last_word, np.uint32(word >> np.uint64(32)))
                    add(pair, row, count, _FIRST_PAIR)
                last_word, word, letters = word, np.uint64(0), 0
            if position + 1 == titles[row]:  # no pair spans the end of the title
                last_word = np.uint64(0)
            if kind & _ALONE:
                add(_extended(np.uint64(0), character), row, count, 0)
            if kind & _PAIRED and before:
                add(_extended(before, character), row, count, 0)
            before = _extended(np.uint64(0), character) if kind & _PAIRED else np.uint64(0)
        start += length
    return counts[: ends[-1]].copy(), terms[: ends[-1]].copy(), ends


@compiled
def _extended(hashed: np.uint64, character: np.uint32) -> np.uint64:
    return (hashed ^ (hashed >> np.uint64(32)) ^ np.uint64(character)) * _MULTIPLIER


class Vectors(NamedTuple):
    """The documents' vectors, as the rows of a sparse matrix.

    There is a column for each term that occurs in several texts, one for each keyword, and a
    constant one for the intercept.
    """

    rows: CsrArrays
    mean: Singles
    prior: Singles  # the scores before any label
    terms: Codes  # the hash of each term that has a column, in increasing order
    term_weights: Doubles


def build_vectors(
    counts: "csr_array[np.uint8]", matches: "csr_array[np.float32]", tuning: Tuning
) -> Vectors:
    documents = counts.shape[0]
    counted = counts.indptr, counts.indices, counts.data
    holders, repeats, lengths = _tally(counted, counts.shape[1])
    kept = np.flatnonzero(holders >= 2)
    enough = max(tuning.pair_documents, _RAREST_PAIR * documents)
    kept = kept[(kept < _FIRST_PAIR) | (holders[kept] >= enough)]
    columns = np.full(len(holders), -1, np.int32)
    columns[kept] = np.arange(len(kept))
    # The last weight is for the terms with no column, which count only towards a text's length.
    frequencies = np.append(holders[kept], 1)
    occurrences = frequencies + np.append(repeats[kept], 0)
    idf = 1 + np.log((1 + documents) / (1 + frequencies))
    # Terms that texts repeat or put in titles tend to name the subject, so they weigh more.
    repetition = (occurrences + _SMOOTHING) / (frequencies + _SMOOTHING)
    weights = idf**tuning.idf_power * repetition**tuning.repetition_power
    halves = tuning.saturation * (1 + lengths / max(lengths.mean(), 1)) / 2

    width, room = len(kept) + matches.shape[1] + 1, counts.nnz + matches.nnz + _PADDING * documents
    indptr = np.zeros_like(counts.indptr)
    # Each label takes a pass over all of the rows, which is quicker if they are smaller.
    indices: NDArray[np.integer] = np.zeros(room, np.uint16 if width <= 2**16 else np.int32)
    data = np.zeros(room, np.float32)
    _weigh(
        counted, columns, np.empty(np.diff(counts.indptr).max(), np.int32), weights,
        int(np.searchsorted(kept, _FIRST_PAIR)), halves, matches.indptr, matches.indices, width,
        tuning.pair_share, tuning.keyword_scale, tuning.bias, (indptr, indices, data),
    )  # fmt: skip
    rows = indptr, indices[: indptr[-1]], data[: indptr[-1]]
    mean = sum_rows(rows, np.arange(documents), np.ones(documents), width) / documents

    # Good keywords occur together, and with the other words of their subject. So the prior counts
    # a document's keywords, and adds its likeness to the documents that have many.
    found = np.diff(matches.indptr)
    matching = np.flatnonzero(found)
    # Scale by matching documents only. Otherwise a few matches would start above the target
    # score of a positive, and their labels would teach the model nothing.
    top = min(TOP, len(matching))
    prior = _scaled(np.sqrt(found), top)
    if top:
        direction = sum_rows(rows, matching, found[matching] / found.sum(), width) - mean
        direction[len(kept) :] = 0
        alike = _scaled(products(rows, direction.astype(np.float32)), top)
        prior = _scaled(prior + tuning.expansion * alike, top)
    prior = tuning.prior * prior
    return Vectors(rows, mean.astype(np.float32), prior.astype(np.float32), kept, weights[:-1])


def likeness(vectors: Vectors, text: str, tuning: Tuning) -> Doubles:
    """Score each document's similarity to `text`. The 50 highest scores are scaled to average 1."""
    shared = np.isin(vectors.terms, count_terms([normalise(text)], [0], tuning).indices)
    direction = np.zeros_like(vectors.mean)
    direction[: len(shared)] = shared * vectors.term_weights
    return _scaled(products(vectors.rows, direction), TOP)


def _scaled(scores: NDArray[np.floating], top: int) -> Doubles:
    mean = np.sort(scores)[-top:].clip(0).mean(dtype=np.float64)
    return scores / mean if mean > 1e-9 else np.zeros(len(scores))


@compiled
def _tally(counted: CsrCounts, terms: int) -> tuple[Integers, Integers, Doubles]:
    """Count each term's texts and its repeats within them, and each text's length in words."""
    ends, hashes, counts = counted
    holders, repeats = np.zeros(terms, np.int32), np.zeros(terms, np.int32)
    # Single-byte counters fit the processor's cache. Each overflow is carried into `holders`.
    low, lengths = np.zeros(terms, np.uint8), np.zeros(len(ends) - 1)
    for entry in range(len(hashes)):
        term = np.uint32(hashes[entry])
        low[term] += 1
        if low[term] == 0:
            holders[term] += 256
        if counts[entry] > 1:
            repeats[term] += counts[entry] - 1
    for each in range(terms):
        holders[each] += low[each]
    for row in range(len(lengths)):
        length = 0
        for entry in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            length += counts[entry] * (hashes[entry] < _FIRST_PAIR)
        lengths[row] = length
    return holders, repeats, lengths


@compiled
def _weigh(
    counted: CsrCounts,
    columns: Integers,
    found: Integers,
    weights: Doubles,
    first_pair: int,
    halves: Doubles,
    match_ends: Integers,
    matched: Integers,
    width: int,
    pair_share: float,
    keyword_scale: float,
    bias: float,
    rows: CsrArrays,
) -> None:
    """Fill `rows` with each document's vector of weighted term counts and keyword matches.

    As in BM25, a term's weight levels off as it repeats, and does so more slowly in a longer text.
    `found` is scratch space for the columns of one text.
    """
    ends, hashes, counts = counted
    indptr, indices, data = rows
    size = 0
    for row in range(len(halves)):
        words, pairs = 0.0, 0.0  # the squared length of each part
        first, last = np.uint64(ends[row]), np.uint64(ends[row + 1])
        # These reads miss the processor's cache, and a separate loop lets their waits overlap.
        for entry in range(first, last):
            found[entry - first] = columns[np.uint32(hashes[entry])]
        for entry in range(first, last):
            column = found[entry - first]
            value = weights[column] * counts[entry] / (counts[entry] + halves[row])
            is_pair = hashes[entry] >= _FIRST_PAIR
            words += value * value * (not is_pair)
            pairs += value * value * is_pair
            indices[np.uint64(size)], data[np.uint64(size)] = column, value
            size += column >= 0
        share = pair_share if pairs else 0.0
        scales = ((1 - share) / max(words, 1e-9)) ** 0.5, (share / max(pairs, 1e-9)) ** 0.5
        for entry in range(np.uint64(indptr[row]), np.uint64(size)):
            data[entry] *= scales[1] if indices[entry] >= first_pair else scales[0]
        for entry in range(match_ends[row], match_ends[row + 1]):
            indices[size] = len(weights) - 1 + matched[entry]
            data[size] = keyword_scale / (match_ends[row + 1] - match_ends[row]) ** 0.5
            size += 1
        indices[size], data[size] = width - 1, bias
        size += _PADDING - size % _PADDING
        indptr[row + 1] = size


@compiled
def sum_rows(rows: CsrArrays, tasks: Codes, weights: Doubles, width: int) -> Doubles:
    """Return a weighted sum of rows. Double precision keeps their order from affecting it."""
    indptr, indices, data = rows
    total = np.zeros(width)
    for position, task in enumerate(tasks):
        for entry in range(np.uint64(indptr[task]), np.uint64(indptr[task + 1])):
            total[np.uint32(indices[entry])] += weights[position] * data[entry]
    return total


@compiled
def products(rows: CsrArrays, weights: Singles) -> Singles:
    """Return the dot product of each document's vector in `rows` with `weights`."""
    scores = np.empty(len(rows[0]) - 1, np.float32)
    for task in range(len(scores)):
        scores[task] = dot(rows, task, weights)
    return scores


@compiled
def dot(rows: CsrArrays, task: int, weights: Singles) -> np.float32:
    indptr, indices, data = rows
    total = np.float32(0)
    # Unsigned indices skip a check, and padding to whole blocks lets the inner loop be unrolled.
    for block in range(np.uint64(indptr[task]), np.uint64(indptr[task + 1]), np.uint64(_PADDING)):
        part = np.float32(0)
        for step in range(_PADDING):
            entry = np.uint64(block) + np.uint64(step)
            part += weights[np.uint32(indices[entry])] * data[entry]
        total += part
    return total
