"""When each row of a log happened."""

import numpy as np
import pandas as pd

from trisim.core.arrays import Doubles
from trisim.core.errors import InputError
from trisim.data.cells import factorize_text, is_missing, to_numbers

_YEAR_LAST = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})"


def to_times(values: pd.Series) -> Doubles:
    """Numbers as they are, dates as seconds since 1970, and NaN where there is no time."""
    is_digits = isinstance(values.dtype, pd.StringDtype) and values.str.isdecimal().all()
    if values.dtype.kind in "iuf" or (is_digits and values.str.isascii().all()):
        return np.asarray(values.astype("double[pyarrow]").to_numpy(float, na_value=np.nan), float)
    if values.dtype.kind == "M":
        return _seconds(pd.to_datetime(values, utc=True))
    codes, texts = factorize_text(values)
    texts = texts.mask(is_missing(texts), "")
    if (numbers := to_numbers(texts)).count() == (filled := (texts != "").sum()):
        return numbers.to_numpy()[codes]
    # 1/2/2024 has two readings. It is clear only if other dates rule one of them out.
    readings = [
        texts.str.replace(_YEAR_LAST, iso, regex=True) for iso in (r"\3-\1-\2", r"\3-\2-\1")
    ]
    dates = [_dates(reading) for reading in readings[readings[0].equals(readings[1]) :]]
    whole = [found for found in dates if found.count() == filled]
    if not whole or not whole[0].equals(whole[-1]):
        raise InputError(
            f"the times, such as {texts.max()!r}, are neither all numbers nor all clear dates. "
            "Write dates as 2024-12-31"
        )
    return _seconds(whole[0])[codes]


def _dates(texts: pd.Series) -> pd.Series:
    has_words = texts.str.contains("(?i)[ap]m|[a-z]{3}").any()  # then parsing is far slower
    return pd.to_datetime(
        texts, format="mixed" if has_words else "ISO8601", utc=True, errors="coerce"
    )


def _seconds(dates: pd.Series) -> Doubles:
    return np.asarray((dates - pd.Timestamp("1970", tz="UTC")).dt.total_seconds(), float)
