"""Number workers and tasks. Ids are compared as text: 1, 1.0 and " 1" are equal, but not "01"."""

import string
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_hashable

from trisim.core.arrays import UNKNOWN, Codes
from trisim.data.cells import as_text, kind_of, refuse_rounded_ids, tidy


def number_ids(values: pd.Series, role: str) -> tuple[Codes, pd.Index]:
    """Return a code for each value, or UNKNOWN if it is empty, and the ids of the codes.

    Ids are sorted, so the order of the rows cannot matter: as text, but with a final number taken
    by its value (t9 before t10). An ordered categorical keeps its own order. Numbers, dates and
    tuples keep their type, unless they are mixed with others.
    """
    if is_counting(values):
        if values.max() > 4 * len(values):
            codes, distinct = values.factorize(sort=True)
            return codes, pd.Index(distinct, name=role)
        codes, used = drop_unused(values.to_numpy(np.intp), int(values.max()) + 1)
        return codes, pd.Index(used, dtype=values.dtype, name=role)

    ordered = isinstance(values.dtype, pd.CategoricalDtype) and bool(values.dtype.ordered)
    if values.dtype == object and not _is_of_one_type(values):
        values = as_text(values)
    codes, distinct = values.factorize(ordered)
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.astype(distinct.categories.dtype)
    is_text = isinstance(distinct.dtype, pd.StringDtype)  # `as_text` would factorize it again
    texts = tidy(pd.Series(distinct, dtype=str)) if is_text else as_text(distinct)
    refuse_rounded_ids(role, texts)
    texts = texts[texts != ""]
    texts = texts.sort_index() if ordered else texts.iloc[_natural_order(texts)]
    is_first = ~(texts.duplicated() if ordered else texts == texts.shift()).to_numpy()
    renumber = np.full(len(distinct) + 1, UNKNOWN)  # the last is for a missing value's code, -1
    renumber[texts.index] = texts.factorize()[0] if ordered else np.cumsum(is_first) - 1
    if is_text or not _is_of_one_type(pd.Series(distinct)):
        return renumber[codes], pd.Index(texts[is_first].array, name=role)
    ids: pd.Index = pd.Index(distinct[texts.index.to_numpy()[is_first]], name=role)
    return renumber[codes], ids.infer_objects()


def _is_of_one_type(values: pd.Series) -> bool:
    """Whether the values all have the same type, and it is not text.

    With mixed types, values can be equal in Python and yet be different ids, as 1 and True are.
    """
    if (kind := kind_of(values)) == "mixed":
        return all(type(value) is tuple and is_hashable(value) for value in values.dropna())
    return kind not in ("string", "mixed-integer", "decimal", "empty", "unknown-array")


def is_counting(values: pd.Series) -> bool:
    """Whether all are integers from 0 up, which can be numbered without making them text."""
    return isinstance(values.dtype, np.dtype) and values.dtype.kind == "i" and values.min() >= 0


def locate(ids: pd.Index, wanted: Iterable[Any]) -> Codes:
    """Return the position of each wanted id among `ids`, or UNKNOWN."""
    if isinstance(wanted, pd.Series | pd.Index | np.ndarray) and (
        wanted.dtype.kind == ids.dtype.kind == "i"
    ):
        return ids.get_indexer(pd.Index(wanted))
    known: pd.Index = pd.Index(as_text(ids))
    return known.get_indexer(pd.Index(as_text(wanted)))


def drop_unused(codes: Codes, size: int) -> tuple[Codes, Codes]:
    """Renumber the codes without gaps. Also return the old code of each new one."""
    used = np.zeros(size, bool)
    used[codes] = True
    return codes if used.all() else (np.cumsum(used) - 1)[codes], np.flatnonzero(used)


def _natural_order(texts: pd.Series) -> Codes:
    whole = pa.array(texts, pa.large_string())
    stems, sizes = pc.ascii_rtrim(whole, string.digits), pc.binary_length(whole)
    ranks = pd.Series(stems, dtype=str).factorize(sort=True)[0]
    table = pa.table({"group": ranks << 32 | np.asarray(sizes), "whole": whole})
    order = pc.sort_indices(table, [("group", "ascending"), ("whole", "ascending")])
    return np.asarray(order, np.intp)
