"""Convert a table's cells to text, numbers, times, yes or no, or lists."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trisim.core.arrays import Codes, Doubles, Flags
from trisim.core.errors import InputError

EXACT = 2**53  # a float cannot hold every whole number above this
_ROUNDED_ID = r"[1-9](?:[.,][0-9]+(?i:e)|E)\+[1-9][0-9]"
_NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_YEAR_LAST, _AS_ISO = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})", (r"\3-\1-\2", r"\3-\2-\1")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_YES = "yes y true t positive relevant include included はい"
_NO = "no n false f negative irrelevant exclude excluded いいえ"
_YES_NO = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys([*_NO.split(), "not relevant"], 0.0)
# This matches the marks that R, pandas, SQL, Stata and spreadsheets write for a missing number.
_MISSING = (
    r"(?i)<?n[./]?a\.?>?|-?nan|nat|null|none|nil|missing|\\N|[.\-\x{2013}\x{2014}]|--"
    r"|#(?:n/a|nv|(?:div/0|value|num|null|ref)!)"
)
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def as_text(values: Iterable[Any]) -> pd.Series:
    """Turn values into trimmed text. 1, 1.0 and "1" all become "1", and a missing one is empty."""
    typed = isinstance(values, pd.Series | pd.Index | np.ndarray)
    series = pd.Series(values) if typed else pd.Series(list(values), dtype=object)
    codes, texts = factorize_text(series)
    return pd.Series(texts.array.take(codes), index=series.index, name=series.name)


def kind_of(values: pd.Series) -> str:
    """Name the type of the values, such as "integer" or "mixed", even if they are categories."""
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    return pd.api.types.infer_dtype(values.cat.categories if is_category else values)


def tidy(texts: pd.Series) -> pd.Series:
    """Trim texts, and normalise what looks the same: no-break spaces, accents and line ends."""
    texts = texts.str.strip()
    odd = matches(texts, r"[\pM\x{1100}-\x{11FF}\x{A0}\r]")
    if odd.any():
        plain = texts[odd].str.normalize("NFC").str.replace("\xa0", " ")
        texts[odd] = plain.str.replace(r"\r\n?", "\n", regex=True).to_numpy()
    return texts


def to_numbers(texts: pd.Series) -> pd.Series:
    """Read trimmed text as floats, with a decimal point or comma. Anything else becomes NaN."""
    cells = pc.replace_substring(pa.array(_narrow(texts), pa.large_string()), "\N{MINUS SIGN}", "-")
    cells = pc.if_else(pc.match_substring_regex(cells, f"^{_NUMBER}$"), cells, None)
    numbers = np.asarray(pc.replace_substring(cells, ",", ".").cast("double")) + 0.0  # -0 becomes 0
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), texts.index, name=texts.name)


def to_times(values: pd.Series) -> Doubles:
    """Return numbers as they are, dates as seconds since 1970, and NaN where there is no time."""
    # Arrow reads a clean column of numbers or of ISO dates far faster than the code below.
    for kind in ("double", "timestamp[us]") if values.dtype.kind != "M" else ():
        with suppress(ValueError, TypeError, NotImplementedError):
            pa.array(values[:9]).cast(kind, safe=False)  # try a few first, as failing is slow
            values = pa.array(values).cast(kind, safe=False).to_pandas()
            break
    if values.dtype == float:
        return values.to_numpy()
    if values.dtype.kind != "M":
        texts = values.astype(str).fillna("").str.strip()
        is_time = (texts != "") & ~is_missing(texts) & ~texts.str.startswith("0000-00-00")  # MySQL
        if (numbers := to_numbers(texts)).count() == is_time.sum():
            return numbers.to_numpy()
        values = _dates(texts.where(is_time))
    since = pd.to_datetime(values, utc=True, cache=False) - pd.Timestamp("1970", tz="UTC")
    return np.asarray(since.dt.total_seconds(), float)


def _dates(texts: pd.Series) -> pd.Series:
    """Parse dates. Refuse those like 1/2/2024 unless some date shows which number is the day."""
    if matches(texts, r"^\d\d?/(1[3-9]|[23]\d)/\d\d\b").any():  # 7/31/24, as Excel writes in the US
        for years, century in ("[0-6]", "20"), ("[7-9]", "19"):
            short = rf"^(\d\d?/\d\d?/)({years}\d)\b"
            texts = texts.str.replace(short, rf"\g<1>{century}\2", regex=True)
    forms = [texts]
    if matches(texts, _YEAR_LAST).any():
        forms = [texts.str.replace(_YEAR_LAST, iso, regex=True) for iso in _AS_ISO]
    style = "mixed" if matches(texts, "(?i)[ap]m|[a-z]{3}").any() else "ISO8601"  # ISO is faster
    dates = [pd.to_datetime(form, format=style, utc=True, errors="coerce") for form in forms]
    whole = [found for found in dates if found.count() == texts.count()]
    if not whole or not whole[0].equals(whole[-1]):
        unread = texts[dates[0].isna()].dropna() if not whole else texts
        problem = (
            f"the times, such as {unread.max()!r}, are neither all numbers nor all clear dates"
        )
        raise InputError(f"{problem}. Write dates as 2024-12-31")
    return whole[0]


def parse_nested(cell: str) -> Any:
    """Return the value that a cell holds as JSON or as Python prints it, or else None."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell, parse_float=str, parse_int=str)
    unreadable = ValueError, TypeError, SyntaxError, MemoryError, RecursionError
    with suppress(*unreadable), warnings.catch_warnings(action="ignore"):  # bad escapes warn
        # NumPy prints ['a' 'b'] without commas, which Python would read as ['ab'].
        return ast.literal_eval(cell.replace("' '", "', '"))
    return None


def is_missing(texts: pd.Series) -> Flags:
    """Flag NA, #N/A and the other marks that programs write in place of a missing number."""
    return matches(texts, f"^(?:{_MISSING})$")


def yes_no(values: Iterable[Any]) -> pd.Series:
    """Return 1.0 for yes, true, 1 and the like, 0.0 for their opposites, and otherwise NaN."""
    texts = as_text(values)
    codes, distinct = texts.factorize()
    words = pd.Series(distinct, dtype=str)
    numbers = to_numbers(words)
    meanings = numbers.where(numbers.isin([0, 1]), words.str.lower().map(_YES_NO).astype(float))
    return pd.Series(meanings.to_numpy()[codes], index=texts.index, name=texts.name)


def cell_text(value: object) -> str:
    """Return the text that a person would have typed for one value."""
    if isinstance(value, str):  # JSON allows a lone surrogate, which UTF-8 cannot encode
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
    if isinstance(value, tuple):  # parentheses keep it from being read as a set of labels
        return f"({', '.join(map(cell_text, value))})"
    if isinstance(value, list | dict | np.ndarray):
        return cell_text(json.dumps(value, ensure_ascii=False, default=_for_json))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def refuse_rounded_ids(role: str, ids: pd.Series) -> None:
    """Refuse ids such as 1.23457E+11, which Excel writes to CSV for 12 digits or more."""
    if len(rounded := ids[ids.str.fullmatch(_ROUNDED_ID)]):
        raise InputError(
            f"the {role} {rounded.min()!r} is a long id that was rounded as a number, so "
            f"different {role}s may now share it. Go back to the original, and keep ids as text."
        )


def factorize_text(values: pd.Series) -> tuple[Codes, pd.Series]:
    """Return a code for each value, and the distinct trimmed texts that the codes stand for."""
    if values.dtype == object:  # lists cannot be hashed, and 1 would be merged with True
        values = values.map(cell_text).astype(str)
    codes, distinct = values.factorize()
    if isinstance(distinct.dtype, pd.StringDtype):
        written = pd.Series(distinct).astype(str)
    else:  # NumPy prints a float32 briefly, and pandas prints a time the same way in any unit
        each = np.asarray(distinct, object if distinct.dtype.kind in "mM" else None)
        written = pd.Series([cell_text(value) for value in each], dtype=str)
    if missing := (codes < 0).any():
        written[len(written)] = ""  # a missing value has the code -1, which selects this last entry
    texts = tidy(written)
    if texts.equals(written) and not missing:
        return codes, texts
    merged, distinct = texts.factorize()
    return merged[codes], pd.Series(distinct, dtype=str)


def caseless(texts: pd.Series) -> pd.Series:
    """Fold case and character width, so that texts that differ only in those become equal."""
    return _narrow(texts).map(lambda t: unicodedata.normalize("NFC", t.casefold())).astype(str)


def _for_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def matches(texts: pd.Series, pattern: str) -> Flags:
    """Flag the texts that contain the pattern, using Arrow's fast regular expressions."""
    return np.asarray(pc.match_substring_regex(pa.array(texts, pa.large_string()), pattern), bool)


def _narrow(texts: pd.Series) -> pd.Series:
    """Turn the full-width letters and digits of a Japanese keyboard into their ASCII forms."""
    return texts.str.translate(_NARROW) if matches(texts, "[\uff01-\uff5e]").any() else texts
