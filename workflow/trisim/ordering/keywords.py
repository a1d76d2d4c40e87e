"""Finding keywords in text.

Keywords and text are compared after NFKC normalisation and case folding. A keyword must match whole
words in scripts written with spaces, and any substring in Japanese, Chinese, Thai and the like. A
final `*`, straight after a letter or digit, matches the rest of the word.
"""

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick
from scipy.sparse import csr_array

# Keywords match anywhere in Thai, Lao, Myanmar, Khmer, kana, Han and Hangul (which has suffixes).
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
)


def normalise(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def first_spellings(keywords: Iterable[str]) -> dict[str, str]:
    """Map each distinct normalised keyword to its first spelling. Blanks are left out."""
    spellings: dict[str, str] = {}
    for keyword in keywords:
        spellings.setdefault(normalise(keyword), keyword.strip())
    spellings.pop("", None)
    return spellings


@cache
def continues_word(character: str) -> bool:
    """Whether this is a letter, digit or mark of a script written with spaces."""
    return unicodedata.category(character)[0] in "LNM" and not re.match(f"[{UNSPACED}]", character)


def _is_open_ended(keyword: str) -> bool:
    return len(keyword) > 1 and keyword[-1] == "*" and unicodedata.category(keyword[-2])[0] in "LNM"


class Match(NamedTuple):
    """`text[start:end]` is an occurrence of the keyword with this index."""

    start: int
    end: int
    keyword: int


class KeywordMatcher:
    """Searches for many keywords at once. Blank and repeated keywords are left out."""

    def __init__(self, keywords: Iterable[str]) -> None:
        spellings = first_spellings(keywords)
        self.keywords = tuple(spellings.values())
        self._open_ended = [_is_open_ended(keyword) for keyword in spellings]
        self._automaton = AhoCorasick([k[:-1] if _is_open_ended(k) else k for k in spellings])

    def find(self, text: str) -> list[Match]:
        """Find every keyword in `text`, in order. Positions refer to the unnormalised text."""

        def original(position: int) -> int:
            ends = range(1, len(text) + 1)
            return bisect_right(ends, position, key=lambda end: len(normalise(text[:end])))

        matches = []
        for keyword, start, end in self._occurrences(normalise(text)):
            start = original(start)
            length = len(text[start : original(end)].rstrip())
            matches.append(Match(start, start + max(length, 1), keyword))
        return sorted(matches)

    def matrix(self, normalised_texts: Iterable[str]) -> "csr_array[np.float32]":
        """Return a matrix of texts by keywords, with a 1 where the text holds the keyword."""
        columns, ends = array("i"), array("i", [0])
        for text in normalised_texts:
            found: set[int] = set()
            for keyword, _, _ in self._occurrences(text, skip=found):
                found.add(keyword)
            columns.extend(sorted(found))
            ends.append(len(columns))
        return csr_array(
            (np.ones(len(columns), np.float32), np.array(columns), np.array(ends)),
            shape=(len(ends) - 1, len(self.keywords)),
        )

    def _occurrences(self, text: str, skip: Container[int] = ()) -> Iterator[tuple[int, int, int]]:
        for keyword, start, end in self._automaton.find_matches_as_indexes(text, overlapping=True):
            if keyword in skip or _splits_word(text, start):
                continue
            while self._open_ended[keyword] and _splits_word(text, end):
                end += 1
            if not _splits_word(text, end):
                yield keyword, start, end


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and continues_word(text[at - 1]) and continues_word(text[at])
