"""Keep text in a CSV file from running as a spreadsheet's formula, and undo that on reading."""

import pandas as pd

# "'=x" gets a second apostrophe, so that it does not read back as "=x".
_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@])"
_NUMBER = r"'*[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def neutralise(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before each text that a spreadsheet would run."""
    risky = _is_risky(cells)
    return cells.mask(risky, "'" + cells) if risky.any() else cells


def restore(cells: pd.Series) -> pd.Series:
    """The inverse of `neutralise`."""
    marked = cells.str.startswith("'")
    return cells.mask(marked & _is_risky(cells), cells.str[1:]) if marked.any() else cells


def _is_risky(cells: pd.Series) -> pd.Series:
    # pandas matches these patterns one cell at a time, so it sees only the cells that need it.
    odd = ~(cells.fillna("") + "a").str[:1].str.isalnum().to_numpy(bool)
    odd[odd] = cells[odd].str.match(_FORMULA) & ~cells[odd].str.fullmatch(_NUMBER)
    return pd.Series(odd, cells.index)
