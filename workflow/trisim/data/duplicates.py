"""Find the records that describe the same work, in time that grows linearly with their number."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes, sort_rows
from trisim.data import citations
from trisim.data.citations import Citation, letters, raw_citations, without_notes
from trisim.data.corpus import Corpus
from trisim.data.matching import CONFLICT, SPECIFIC_TITLE, evidence

KEYS_VERSION = 1  # a queue stores `match_keys`, so raise this whenever they change
_KEY_LETTERS = 30  # a key holds this many letters from one end of a title
_NEIGHBOURS = 12  # of the records that share a key, each is compared with this many


@dataclass(eq=False)
class _Group:
    is_old: bool = False
    rows: list[int] = field(default_factory=list)
    citations: set[Citation] = field(default_factory=set)


def find_duplicates(
    corpus: Corpus,
    *,
    placed: Codes | None = None,
    within: Codes | None = None,
    keys: tuple[Codes, Codes] | None = None,
) -> Codes:
    """Group duplicate records. For each row, return the row that represents its group.

    That is a row that was grouped earlier, if there is one, and otherwise the row with most text.
    `placed` gives each row's earlier group, or UNKNOWN for a new row. Earlier groups are never
    split or merged. Rows that differ in `within`, or in a 0/1 feature, are never grouped together.
    Pass the corpus's `match_keys` as `keys` to avoid computing them again.
    """
    raw, ids = raw_citations(corpus), corpus.text_ids.tolist()
    placed = np.full(len(corpus), UNKNOWN) if placed is None else placed
    cited, pairs = _candidates(corpus, raw, keys or _keys(raw), within, placed != UNKNOWN)
    old: dict[int, _Group] = defaultdict(lambda: _Group(is_old=True))
    group_of = {row: _Group() if placed[row] == UNKNOWN else old[placed[row]] for row in cited}
    for row, group in group_of.items():
        group.rows.append(row)
        group.citations.add(cited[row])

    # Merge the surest pairs first, and never merge two groups if any of their records conflict.
    weights = {(a, b): evidence(cited[a], cited[b]) for a, b in pairs}
    for pair in sorted((p for p in pairs if weights[p] > 0), key=lambda pair: -weights[pair]):
        small, large = sorted((group_of[row] for row in pair), key=lambda group: len(group.rows))
        if small is large or (small.is_old and large.is_old):
            continue
        across = product(small.citations - large.citations, large.citations)
        if len(large.rows) == 1 or all(evidence(a, b) != CONFLICT for a, b in across):
            large.is_old |= small.is_old
            large.rows += small.rows
            large.citations |= small.citations
            group_of.update(dict.fromkeys(small.rows, large))

    leaders = np.arange(len(corpus))
    for group in set(group_of.values()):
        leaders[group.rows] = min(
            group.rows, key=lambda r: (placed[r] == UNKNOWN, -len(raw[r].text), len(ids[r]), ids[r])
        )
    return leaders


def likely_duplicates(corpus: Corpus) -> list[tuple[int, int]]:
    """Return (row, earlier row) pairs that share a long title and do not conflict.

    Such a pair may still be a talk and its paper, so a person must judge it.
    """
    raw = raw_citations(corpus)
    titles = pd.Series([letters(without_notes(one.title)).encode() for one in raw], dtype=object)
    rows = np.flatnonzero(titles.map(len) >= SPECIFIC_TITLE)
    cited, pairs = _candidates(corpus, raw, (titles.factorize()[0][rows], rows))
    likely = (sorted((a, b)) for a, b in pairs if evidence(cited[a], cited[b]) != CONFLICT)
    return sorted({later: first for first, later in sorted(likely, reverse=True)}.items())


def match_keys(corpus: Corpus) -> tuple[Codes, Codes]:
    """Hash parts of each record, such as its text, to find the candidates for duplicates.

    Return the hashes, and the corpus row of each. Only rows that share a hash are later compared.
    """
    return _keys(raw_citations(corpus))


def text_key(text: str) -> int:
    """Hash a text, ignoring differences in spacing, case and character width."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\n", " ")
    if "  " in text or not text.isprintable():  # splitting is slow, and seldom needed
        text = " ".join(text.split())
    return _hash(text.casefold() if " " in text else text)  # a URL is case-sensitive


def _keys(raw: list[Any]) -> tuple[Codes, Codes]:
    found = [(text_key(one.text), row) for row, one in enumerate(raw) if one.text]
    for row, one in enumerate(raw):
        if one.is_cited:
            title, page = letters(without_notes(one.title)), citations.pages(one.pages)[0]
            parts = {"start": title[:_KEY_LETTERS], "end": title[-_KEY_LETTERS:]}
            parts["doi"] = citations.doi(one.doi)
            if page and (authors := citations.authors(one.authors[:40])):
                parts["page"] = f"{page} {authors[0]}"
            found += [(_hash(f"{name}:{part}"), row) for name, part in parts.items() if part]
    keys, rows = np.array(found, np.int64).reshape(-1, 2).T
    return keys, rows


def _hash(text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _candidates(
    corpus: Corpus, raw: list[Any], keys: tuple[Codes, Codes], within: Any = None, also: Any = ()
) -> tuple[dict[int, Citation], list[tuple[int, int]]]:
    """Return parsed citations by row, and the pairs of rows to compare as possible duplicates.

    A row is parsed if it shares a hash in `keys` with another row, or if it is flagged in `also`.
    """
    kinds = pd.DataFrame(corpus.features, corpus.texts.index).select_dtypes("int8")
    kinds = kinds.assign(**{"(within)": 0 if within is None else within})
    blocks = pd.DataFrame({"key": keys[0], "row": keys[1]})
    blocks["kind"] = kinds.groupby(list(kinds)).ngroup().to_numpy()[keys[1]]
    blocks = blocks[blocks.duplicated(["key", "kind"], keep=False)]
    rows, ids = np.union1d(blocks["row"], np.flatnonzero(also)).tolist(), corpus.text_ids.tolist()
    cited = {row: Citation.of(raw[row], text_key(raw[row].text)) for row in rows}
    # Neighbours are chosen by content and then by id, so the order of the rows does not matter.
    rows.sort(key=lambda row: (cited[row], ids[row]))
    block = blocks.groupby(["key", "kind"]).ngroup().to_numpy()
    block, rank = sort_rows([block, pd.Index(rows).get_indexer(blocks["row"])], np.intp)
    near = [
        np.array([rank[:-step], rank[step:]])[:, block[:-step] == block[step:]]
        for step in range(1, _NEIGHBOURS + 1)
    ]
    firsts, seconds = sort_rows(list(np.hstack(near)), np.intp, distinct=True)
    return cited, [(rows[a], rows[b]) for a, b in zip(firsts, seconds, strict=True)]
