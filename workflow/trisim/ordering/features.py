"""Turn documents into the arrays that the ordering methods learn from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from trisim.core.arrays import Codes, Doubles
from trisim.core.errors import InputError
from trisim.core.progress import progress
from trisim.core.registry import LazyModule
from trisim.ordering.keywords import KeywordMatcher, normalise
from trisim.ordering.tuning import TUNED, Tuning

if TYPE_CHECKING:
    from trisim.data.corpus import Corpus
    from trisim.ordering import vectors
else:  # Numba is slow to import, and reading stored features does not need it.
    vectors = LazyModule("trisim.ordering.vectors")

# Increase this when `build_features` changes its result, so that queues rebuild their caches.
FEATURES_VERSION = 5
_MATRICES = ("matches", "counts")
_CHUNK = 4096  # the number of texts that are read at a time
_FEW_COLUMNS = 10  # If there are more 0/1 columns than this, they are treated as keywords.
_LARGE_KIND = 0.05  # A kind of document is large if it makes up this share of the corpus.
_SAMPLE = 5000  # the large kinds are found in a sample of this many documents


@dataclass(frozen=True)
class Features:
    """The features of a corpus, one row for each document. No row depends on another document."""

    keywords: tuple[str, ...]
    columns: tuple[str, ...]
    matches: "csr_array[np.float32]"  # documents by `names`, 0 or 1
    counts: "csr_array[np.uint8]"  # documents by hashed terms
    keys: NDArray[np.uint64]  # hashes of the ids, which break ties whatever the order of the rows
    numbers: Doubles  # documents by numeric columns; NaN where a cell is empty
    tuning: Tuning = TUNED

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def names(self) -> tuple[str, ...]:
        return self.keywords + self.columns

    @cached_property
    def keywords_and_numbers(self) -> "tuple[csr_array[np.float32], Doubles]":
        """Return two matrices: the features that the text model uses as keywords, and as numbers.

        If the corpus has text and at most ten 0/1 columns, those columns are used as numbers. The
        model can then learn whether a 1 or a 0 points to a positive.
        """
        if not (self.counts.nnz and 0 < len(self.columns) <= _FEW_COLUMNS):
            return self.matches, self.numbers
        flags = self.matches[:, len(self.keywords) :].toarray()
        return self.matches[:, : len(self.keywords)], np.hstack([self.numbers, flags])

    @cached_property
    def vectors(self) -> "vectors.Vectors":
        """The text model's inputs. They depend on the whole corpus, so they are never stored."""
        return vectors.build_vectors(self.counts, self.keywords_and_numbers[0], self.tuning)

    @cached_property
    def kinds(self) -> list[Codes]:
        """List the corpus's large kinds of document, each as the rows of a sample of that kind.

        A kind is all the documents that contain one term, all the short ones, or all the empty
        ones. It is large if it makes up at least 5% of the sample.
        """
        sample = np.argsort(self.keys)[:_SAMPLE]
        counts, enough = self.counts[sample], _LARGE_KIND * len(sample)
        holders = counts[:, np.flatnonzero(np.bincount(counts.indices) >= enough)].tocsc()
        lengths = np.diff(counts.indptr)
        short = lengths < lengths.mean() / 4
        kinds = [*np.split(holders.indices, holders.indptr), short, lengths == 0]
        return [kind for rows in kinds if len(kind := sample[rows]) >= enough]

    @classmethod
    def stacked(cls, batches: Sequence[Self]) -> Self:
        """Join batches of documents, in order. They must have the same keywords and columns."""
        first = batches[0]
        if any(batch.names != first.names for batch in batches):
            raise ValueError("the batches have different keywords or columns")
        if len(batches) == 1:
            return first
        return replace(
            first,
            matches=_stack([batch.matches for batch in batches]),
            counts=_stack([batch.counts for batch in batches]),
            keys=np.concatenate([batch.keys for batch in batches]),
            numbers=np.concatenate([batch.numbers for batch in batches]),
        )

    def with_keywords(self, keywords: Iterable[str], texts: Iterable[str]) -> Self:
        """Return a copy that has these keywords. `texts` is searched only for the new ones."""
        wanted, matches = KeywordMatcher(keywords).keywords, self.matches
        column_of = {keyword: column for column, keyword in enumerate(self.keywords)}
        if new := [keyword for keyword in wanted if keyword not in column_of]:
            matcher, chunks = KeywordMatcher(new), _chunks(texts, len(self))
            found = _stack([matcher.matrix(map(normalise, chunk)) for chunk in chunks])
            matches = csr_array(hstack([matches, found], format="csr"))
            column_of |= {keyword: column for column, keyword in enumerate(new, len(self.names))}
        kept = [*map(column_of.__getitem__, wanted), *range(len(self.keywords), len(self.names))]
        return replace(self, keywords=wanted, matches=matches[:, kept].sorted_indices())

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the features as plain arrays, which `numpy.save` can store without pickling."""
        arrays: dict[str, NDArray[Any]] = {"keys": self.keys, "numbers": self.numbers}
        arrays |= {name: np.array(getattr(self, name), str) for name in ("keywords", "columns")}
        for name in _MATRICES:
            matrix = getattr(self, name)
            for part in ("data", "indices", "indptr", "shape"):
                arrays[f"{name}_{part}"] = np.asarray(getattr(matrix, part))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild the features from `to_arrays`'s result, without copying. It may be read-only."""
        matches, counts = (
            csr_array(
                (arrays[f"{name}_data"], arrays[f"{name}_indices"], arrays[f"{name}_indptr"]),
                shape=tuple(arrays[f"{name}_shape"].tolist()),
            )
            for name in _MATRICES
        )
        keywords, columns = (tuple(arrays[name].tolist()) for name in ("keywords", "columns"))
        keys, numbers = (np.asarray(arrays[name]) for name in ("keys", "numbers"))
        return cls(keywords, columns, matches, counts, keys, numbers)


def build_features(
    corpus: "Corpus", keywords: Iterable[str] = (), tuning: Tuning = TUNED
) -> Features:
    """Build the features from the corpus's texts, its feature columns and the keywords.

    Float columns become numeric features. Other columns must hold 0 or 1, and act like keywords.
    """
    matcher, found, counts = KeywordMatcher(keywords), [], []
    for chunk in _chunks(corpus.texts, len(corpus)):
        texts = list(map(normalise, chunk))
        titles = [len(normalise(t[: t.index("\n")])) + 1 if "\n" in t else 0 for t in chunk]
        found.append(matcher.matrix(texts))
        counts.append(vectors.count_terms(texts, titles, tuning))
    if matcher.keywords:
        check_searchable(corpus.texts)
    matches, columns, numbers = _stack(found), tuple[str, ...](), np.empty((len(corpus), 0))
    if corpus.features is not None:
        numbers = corpus.features.select_dtypes(float).to_numpy(float)
        flags = corpus.features.select_dtypes(exclude=float)
        columns, ones = tuple(flags.columns), csr_array(flags.to_numpy(bool)).astype(np.float32)
        matches = csr_array(hstack([matches, ones], format="csr"))
    # The prefix is part of the hash, so changing it would change the order for every seed.
    hashes = (blake2b(f"1 {id}".encode(), digest_size=8) for id in corpus.text_ids.tolist())
    keys = np.frombuffer(b"".join(each.digest() for each in hashes), "<u8")
    return Features(matcher.keywords, columns, matches, _stack(counts), keys, numbers, tuning)


def check_searchable(texts: Iterable[str]) -> None:
    """Refuse keywords for a corpus whose texts are all blank."""
    if not any(map(normalise, texts)):
        raise InputError("the corpus has no text to search. Add some, or leave the keywords out.")


def _chunks(texts: Iterable[str], total: int) -> Iterator[list[str]]:
    remaining = iter(texts)
    with progress("Reading texts", total) as bar:
        while chunk := list(islice(remaining, _CHUNK)):
            yield chunk
            bar.update(len(chunk))


def _stack(matrices: "list[csr_array[Any]]") -> "csr_array[Any]":
    return csr_array(vstack(matrices, format="csr"))
