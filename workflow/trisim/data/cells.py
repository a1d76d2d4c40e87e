"""What a cell means: its text, its number, or yes or no."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trisim.core.arrays import Codes, Flags
from trisim.core.errors import InputError

EXACT = 2**53  # larger whole numbers do not survive as floats
_ROUNDED_ID = r"[1-9](?:[.,][0-9]+(?i:e)|E)\+[1-9][0-9]"
_NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_YES = "yes y true t positive relevant include included はい"
_NO = "no n false f negative irrelevant exclude excluded いいえ"
_YES_NO = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys([*_NO.split(), "not relevant"], 0.0)
# How R, pandas, SQL, Stata and spreadsheets write a missing number.
_MISSING = (
    r"(?i)<?n[./]?a\.?>?|-?nan|nat|null|none|nil|missing|\\N|[.\-\x{2013}\x{2014}]|--"
    r"|#(?:n/a|nv|(?:div/0|value|num|null|ref)!)"
)
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def as_text(values: Iterable[Any]) -> pd.Series:
    """Ids as trimmed text: 1, 1.0 and "1" are all "1", "007" stays, and a missing one is ""."""
    typed = isinstance(values, pd.Series | pd.Index | np.ndarray)
    series = pd.Series(values) if typed else pd.Series(list(values), dtype=object)
    codes, texts = factorize_text(series)
    return pd.Series(texts.array.take(codes), index=series.index, name=series.name)


def kind_of(values: pd.Series) -> str:
    """Such as "integer", "boolean" or "mixed", also among categories or Python's objects."""
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    return pd.api.types.infer_dtype(values.cat.categories if is_category else values)


def tidy(texts: pd.Series) -> pd.Series:
    """Trim, and undo differences that cannot be seen: no-break spaces and detached accents."""
    texts = texts.str.strip()
    odd = matches(texts, r"[\pM\x{1100}-\x{11FF}\x{A0}\r]")
    if odd.any():
        plain = texts[odd].str.normalize("NFC").str.replace("\xa0", " ")
        texts[odd] = plain.str.replace(r"\r\n?", "\n", regex=True).to_numpy()
    return texts


def to_numbers(texts: pd.Series) -> pd.Series:
    """Trimmed text as floats, with a point or a comma for decimals; NaN for anything else."""
    texts = _narrow(texts).str.replace("\N{MINUS SIGN}", "-")
    numbers = texts.where(texts.str.fullmatch(_NUMBER), "nan").str.replace(",", ".").astype(float)
    return numbers.where(np.isfinite(numbers))


def is_missing(texts: pd.Series) -> Flags:
    """Flags NA, nan, #N/A and the like. Only among numbers do they mean that there is no answer."""
    return matches(texts, f"^(?:{_MISSING})$")


def yes_no(values: Iterable[Any]) -> pd.Series:
    """1.0 for yes, true, 1 and the like, 0.0 for their opposites, and NaN for anything else."""
    texts = as_text(values)
    codes, distinct = texts.factorize()
    words = pd.Series(distinct, dtype=str)
    numbers = to_numbers(words)
    meanings = numbers.where(numbers.isin([0, 1]), words.str.lower().map(_YES_NO).astype(float))
    return pd.Series(meanings.to_numpy()[codes], index=texts.index, name=texts.name)


def cell_text(value: object) -> str:
    """One value as the text that a person would have typed for it."""
    if isinstance(value, str):  # JSON can hold half an emoji, and UTF-8 cannot
        return value if value.isascii() else _HALF_CHARACTER.sub("\ufffd", value)
    if isinstance(value, int):
        return str(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer():
        whole = float(value)
        return str(int(whole)) if abs(whole) <= EXACT else repr(whole).upper()
    if isinstance(value, set | frozenset):
        value = sorted(map(cell_text, value))
    if isinstance(value, tuple):  # its order matters, unlike a list's
        return f"({', '.join(map(cell_text, value))})"
    if isinstance(value, list | dict | np.ndarray):
        return cell_text(json.dumps(value, ensure_ascii=False, default=_for_json))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def refuse_rounded_ids(role: str, ids: pd.Series) -> None:
    """Excel saves 12 digits or more in CSV as 1.23457E+11, and no float holds 17."""
    if len(rounded := ids[ids.str.fullmatch(_ROUNDED_ID)]):
        raise InputError(
            f"the {role} {rounded.min()!r} is a long id that was rounded as a number, so "
            f"different {role}s may now share it. Go back to the original, and keep ids as text."
        )


def factorize_text(values: pd.Series) -> tuple[Codes, pd.Series]:
    """A code for each value, and the distinct trimmed texts that the codes stand for."""
    if values.dtype == object:  # may hold lists, or 1 beside True
        values = values.map(cell_text).astype(str)
    codes, distinct = values.factorize()
    if isinstance(distinct.dtype, pd.StringDtype):
        written = pd.Series(distinct).astype(str)
    else:  # NumPy spells a float32 briefly, and pandas spells a time the same in any unit
        each = np.asarray(distinct, object if distinct.dtype.kind in "mM" else None)
        written = pd.Series([cell_text(value) for value in each], dtype=str)
    if missing := (codes < 0).any():
        written[len(written)] = ""  # the last, where the code -1 points
    texts = tidy(written)
    if texts.equals(written) and not missing:
        return codes, texts
    merged, distinct = texts.factorize()
    return merged[codes], pd.Series(distinct, dtype=str)


def fold(texts: pd.Series) -> pd.Series:
    """The same text for spellings that differ only in case or character width."""
    folded = _narrow(texts).map(lambda text: unicodedata.normalize("NFC", text.casefold()))
    return folded.astype(str)


def _for_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def matches(texts: pd.Series, pattern: str) -> Flags:
    """Arrow's regular expressions know Unicode's classes, and are faster than Python's."""
    return np.asarray(pc.match_substring_regex(pa.array(texts, pa.large_string()), pattern), bool)


def _narrow(texts: pd.Series) -> pd.Series:
    """Full-width letters and digits, as a Japanese keyboard types them, in their ASCII forms."""
    return texts.str.translate(_NARROW) if matches(texts, "[\uff01-\uff5e]").any() else texts
