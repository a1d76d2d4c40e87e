"""When each row of a log happened."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from trisim.core.arrays import Doubles
from trisim.core.errors import InputError
from trisim.data.cells import factorize_text, is_missing, to_numbers

_YEAR_LAST = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})"
_AS_ISO = r"\3-\1-\2", r"\3-\2-\1"


def to_times(values: pd.Series) -> Doubles:
    """Numbers as they are, dates as seconds since 1970, and NaN where there is no time."""
    if values.dtype.kind == "M":
        return _seconds(values)
    # Arrow reads a clean column of numbers or of ISO dates far faster than the code below.
    for kind in "double", "timestamp[us]":
        with suppress(ValueError, TypeError, NotImplementedError):
            pa.array(values[:9]).cast(kind, safe=False)  # a whole column is slow to fail
            clean = pa.array(values).cast(kind, safe=False).to_pandas()
            return np.asarray(clean, float) if kind == "double" else _seconds(clean)
    codes, texts = factorize_text(values)
    texts = texts.mask(is_missing(texts), "")
    if (numbers := to_numbers(texts)).count() == (filled := (texts != "").sum()):
        return numbers.to_numpy()[codes]
    # 1/2/2024 has two readings. It is clear only if other dates rule one of them out.
    one, other = (texts.str.replace(_YEAR_LAST, iso, regex=True) for iso in _AS_ISO)
    dates = [_dates(one)] if one.equals(other) else [_dates(one), _dates(other)]
    whole = [found for found in dates if found.count() == filled]
    if not whole or not whole[0].equals(whole[-1]):
        raise InputError(
            f"the times, such as {texts.max()!r}, are neither all numbers nor all clear dates. "
            "Write dates as 2024-12-31"
        )
    return _seconds(whole[0])[codes]


def _dates(texts: pd.Series) -> pd.Series:
    has_words = texts.str.contains("(?i)[ap]m|[a-z]{3}").any()  # then parsing is far slower
    form = "mixed" if has_words else "ISO8601"
    return pd.to_datetime(texts, format=form, utc=True, errors="coerce")


def _seconds(dates: pd.Series) -> Doubles:
    since = pd.to_datetime(dates, utc=True, cache=False) - pd.Timestamp("1970", tz="UTC")
    return np.asarray(since.dt.total_seconds(), float)
