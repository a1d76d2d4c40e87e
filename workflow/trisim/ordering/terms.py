"""Counting each text's terms.

A term is a word's first letters, two such stems in a row or, in scripts without spaces, a pair of
characters. Its column is its hash, so there is no vocabulary, and a text's counts do not depend on
the other texts.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trisim.core.jit import compiled
from trisim.ordering.keywords import UNSPACED, continues_word
from trisim.ordering.tuning import Tuning

HASH_BITS = 22
FIRST_PAIR = 1 << HASH_BITS  # word pairs have their own columns, from this one on
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_LETTER, _PAIRED, _ALONE = 1, 2, 4
_SIGNS = "\u3400-\u9fff\U0001f300-\U0001faff"  # Han and emoji have meaning alone


def count_terms(texts: list[str], titles: list[int], tuning: Tuning) -> "csr_array[np.uint8]":
    """Normalised texts by terms. The first `titles[i]` characters of text i count for more."""
    joined = " ".join([*texts, ""]).encode("utf-32-le", "surrogatepass")
    characters = np.frombuffer(joined, "<u4")
    kinds = np.zeros(characters.max() + 1, np.uint8)
    kinds[characters] = 1
    present = np.flatnonzero(kinds)
    kinds[present] = [_kind(chr(code)) for code in present.tolist()]
    lengths = np.array([len(text) + 1 for text in texts])
    parts = _count(characters, kinds, lengths, np.array(titles), tuning.stem, tuning.title_count)
    return csr_array(parts, shape=(len(texts), 2 * FIRST_PAIR))


@cache
def _kind(character: str) -> int:
    paired, alone = (bool(re.match(f"[{group}]", character)) for group in (UNSPACED, _SIGNS))
    return _LETTER * continues_word(character) + _PAIRED * paired + _ALONE * alone


@compiled
def _count(
    characters: NDArray[np.uint32],
    kinds: NDArray[np.uint8],
    lengths: NDArray[np.int64],
    titles: NDArray[np.int64],
    stem: int,
    title_count: int,
) -> tuple[NDArray[np.uint8], NDArray[np.int32], NDArray[np.int32]]:
    """A CSR matrix's data, indices and indptr. Each text ends with a space."""
    counts = np.empty(2 * len(characters), np.uint8)
    terms, ends = np.empty(len(counts), np.int32), np.zeros(len(lengths) + 1, np.int32)
    # A hash table of where a text's entries end, small enough for the processor's cache. Earlier
    # texts' entries count as empty slots. A character adds at most two terms, so it never fills.
    slots = 1 << 12
    while slots < min(4 * max(lengths), 2 * FIRST_PAIR):
        slots *= 2
    latest = np.zeros(slots, np.int32)

    def add(hashed: np.uint64, row: int, count: int, first: int) -> None:
        term = np.int64(hashed >> np.uint64(64 - HASH_BITS)) + first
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
                    add(pair, row, count, FIRST_PAIR)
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
