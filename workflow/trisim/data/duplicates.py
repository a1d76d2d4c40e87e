"""Group the records that are of one work, in time that is linear in their number."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import product

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes
from trisim.data import citations
from trisim.data.citations import COLUMNS, Citation
from trisim.data.corpus import Corpus
from trisim.data.matching import CONFLICT, evidence

KEYS_VERSION = 1  # a queue stores `match_keys`, so raise this whenever they change
_KEY_LETTERS = 30
_NEIGHBOURS = 12  # of the records that share a key, each is compared with this many


def find_duplicates(
    corpus: Corpus,
    *,
    placed: Codes | None = None,
    within: Codes | None = None,
    keys: tuple[Codes, Codes] | None = None,
) -> Codes:
    """For each row, the row that leads its group: an old record, or else the longest.

    `placed` gives the group of each old record, and UNKNOWN for a new one. Old records stay as
    they are grouped. Rows that differ in `within`, or in a 0/1 feature, are never joined. `keys` is
    the corpus's `match_keys`, if the caller has them already.
    """
    records = _Records(corpus)
    placed = np.full(len(corpus), UNKNOWN) if placed is None else placed
    kinds = pd.DataFrame(corpus.features, corpus.texts.index).select_dtypes("int8")
    kinds = kinds.assign(**{"(within)": 0 if within is None else within})
    blocks = pd.DataFrame(dict(zip(("key", "row"), keys or records.keys(), strict=True)))
    blocks["kind"] = kinds.groupby(list(kinds)).ngroup().to_numpy()[blocks["row"]]
    blocks = blocks[blocks.duplicated(["key", "kind"], keep=False)]
    rows = np.union1d(blocks["row"], np.flatnonzero(placed != UNKNOWN)).tolist()
    cited = {row: (records.citation(row), records.text_key(row)) for row in rows}
    ids = corpus.text_ids.tolist() if rows else []
    # Ties go by content and then by id, so that the order of the rows does not matter.
    rows.sort(key=lambda row: (cited[row], ids[row]))
    rank = np.zeros(len(corpus), np.intp)
    rank[rows] = np.arange(len(rows))

    def weigh(a: tuple[Citation, int], b: tuple[Citation, int]) -> int:
        same_text = a[1] == b[1] != 0
        return same_text if a[0] is b[0] is _NO_CITATION else evidence(a[0], b[0], same_text)

    old: dict[int, _Group] = defaultdict(lambda: _Group(is_old=True))
    group_of = {row: _Group() if placed[row] == UNKNOWN else old[placed[row]] for row in rows}
    for row, group in group_of.items():
        group.rows.append(row)
        group.citations.add(cited[row])
    pairs = [(rows[a], rows[b]) for a, b in _neighbours(blocks.assign(row=rank[blocks["row"]]))]
    weights = [weigh(cited[a], cited[b]) for a, b in pairs]
    # The surest pairs go first. A record that lacks a year must not then link two that conflict.
    for n in sorted(np.flatnonzero(np.array(weights) > 0).tolist(), key=lambda n: -weights[n]):
        small, large = sorted((group_of[row] for row in pairs[n]), key=lambda g: len(g.rows))
        if small is large or (small.is_old and large.is_old):
            continue
        across = product(small.citations - large.citations, large.citations)
        if len(large.rows) == 1 or all(weigh(a, b) != CONFLICT for a, b in across):
            large.is_old |= small.is_old
            large.rows += small.rows
            large.citations |= small.citations
            group_of.update(dict.fromkeys(small.rows, large))

    leaders = np.arange(len(corpus))
    for group in set(group_of.values()):
        leaders[group.rows] = min(
            group.rows,
            key=lambda r: (placed[r] == UNKNOWN, -len(records.texts[r]), len(ids[r]), ids[r]),
        )
    return leaders


def match_keys(corpus: Corpus) -> tuple[Codes, Codes]:
    """64-bit keys, and the row of each. Records are compared only if they share a key."""
    return _Records(corpus).keys()


def text_key(text: str) -> int:
    """Equal for texts that differ only in spacing, case or character width."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\n", " ")
    if "  " in text or not text.isprintable():  # splitting is slow, and seldom needed
        text = " ".join(text.split())
    # One word may be an address, in which case matters.
    return _hash(text.casefold() if " " in text else text)


class _Group:
    def __init__(self, is_old: bool = False) -> None:
        self.is_old = is_old
        self.rows: list[int] = []
        self.citations: set[tuple[Citation, int]] = set()


class _Records:
    """A corpus's rows as citations. A bare text, even with its author and date, cites nothing."""

    def __init__(self, corpus: Corpus) -> None:
        self.texts: list[str] = corpus.texts.tolist()
        cells = citations.citation_columns(corpus.fields.reindex(corpus.texts.index))
        titles = pd.Series(corpus.titles, corpus.texts.index, dtype=str).fillna("")
        has = (cells != "").assign(year=cells["year"].str.fullmatch(r"\d{4}"))
        is_cited = has[["doi", "pmid", "journal"]].any(axis=1) | (has["authors"] & has["year"])
        self.titles: list[str] = titles.tolist()
        for row in np.flatnonzero(is_cited & (titles == "")):
            self.titles[row] = self.texts[row].partition("\n")[0]
        self.is_cited = (is_cited | (titles != "")).to_numpy()
        self.cells = {part: column.tolist() for part, column in cells.items()}

    def text_key(self, row: int) -> int:
        return text_key(self.texts[row]) if self.texts[row] else 0

    def citation(self, row: int) -> Citation:
        if not self.is_cited[row]:
            return _NO_CITATION
        title, cells = self.titles[row], {part: self.cells[part][row] for part in COLUMNS}
        return Citation.of(title, self.texts[row][len(title) :].strip(), cells)

    def keys(self) -> tuple[Codes, Codes]:
        found = [(text_key(text), row) for row, text in enumerate(self.texts) if text]
        for row in np.flatnonzero(self.is_cited).tolist():
            found += [(_hash(key), row) for key in self._citation_keys(row)]
        keys, rows = np.array(found, np.int64).reshape(-1, 2).T
        return keys, rows

    def _citation_keys(self, row: int) -> Iterator[str]:
        if letters := citations.letters(citations.without_notes(self.titles[row])):
            yield "start:" + letters[:_KEY_LETTERS]
            yield "end:" + letters[-_KEY_LETTERS:]
        if doi := citations.doi(self.cells["doi"][row]):
            yield "doi:" + doi
        if page := citations.pages(self.cells["pages"][row])[0]:
            for author in citations.authors(self.cells["authors"][row][:40])[:1]:
                yield f"page:{page} {author}"


_NO_CITATION = Citation.of("", "", dict.fromkeys(COLUMNS, ""))


def _neighbours(blocks: pd.DataFrame) -> list[list[int]]:
    """The distinct pairs of rows that share a key, and are near each other among those that do."""
    key, kind, row = blocks.sort_values(["key", "kind", "row"])[["key", "kind", "row"]].to_numpy().T
    pairs = []
    for step in range(1, _NEIGHBOURS + 1):
        shared = (key[step:] == key[:-step]) & (kind[step:] == kind[:-step])
        pairs.append(row[:-step][shared] << 32 | row[step:][shared])
    found: list[list[int]] = np.column_stack(divmod(np.unique(np.hstack(pairs)), 1 << 32)).tolist()
    return found


def _hash(text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
