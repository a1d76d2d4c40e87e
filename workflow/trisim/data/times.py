"""When each row of a log happened."""

import numpy as np
import pandas as pd

from trisim.core.arrays import Doubles
from trisim.core.errors import InputError, parameter
from trisim.data.cells import factorize_text, is_missing, to_numbers


def to_times(values: pd.Series) -> Doubles:
    """Numbers as they are, dates as seconds since 1970, and NaN where there is no time."""
    if values.dtype.kind in "iuf":
        return values.to_numpy(np.float64, na_value=np.nan)
    if values.dtype.kind == "M":
        return _seconds(values)
    if isinstance(values.dtype, pd.StringDtype) and values.str.isdecimal().all():
        return values.astype("double[pyarrow]").to_numpy(np.float64)  # the usual, and quickest
    codes, texts = factorize_text(values)
    texts = texts.mask(is_missing(texts) | (texts == ""))
    if (numbers := to_numbers(texts.fillna(""))).count() == texts.count():
        return numbers.to_numpy()[codes]
    parts = texts.str.extract(r"^(\d\d?)[./-](\d\d?)[./-](\d{4})(.*)")
    readings = [texts]
    if parts[0].count():  # the day or the month comes first
        readings = [parts[2] + "-" + parts[m] + "-" + parts[1 - m] + parts[3] for m in (0, 1)]
    dates = [_dates(reading) for reading in readings]
    whole = [found for found in dates if found.count() == texts.count()]
    if not whole or not whole[0].equals(whole[-1]):
        raise InputError(
            f"the times in {values.name!r}, such as {texts.dropna().iloc[0]!r}, are not all "
            "numbers or unambiguous dates. Write dates as 2024-12-31, or pass "
            f"{parameter('time')} '' to do without times."
        )
    return _seconds(whole[0])[codes]


def _dates(texts: pd.Series) -> pd.Series:
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    if dates.count() < texts.count() and texts.str.contains(r"(?i)\d [AP]M|[a-z]{3}").any():
        return pd.to_datetime(texts, format="mixed", utc=True, errors="coerce")  # far slower
    return dates


def _seconds(dates: pd.Series) -> Doubles:
    since = pd.to_datetime(dates, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return since.dt.total_seconds().to_numpy(np.float64)
