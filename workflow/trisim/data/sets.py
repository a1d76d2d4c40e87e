"""An answer that lists several labels is a set: their order and repeats do not matter."""

import ast
import json
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from trisim.data.cells import as_text, cell_text, to_numbers

NO_LABEL, AND, EMPTY_LIST = "(none)", " + ", "[]"
SEPARATORS = ";|,#"
Sets = Mapping[str, tuple[str, ...]]  # the labels of each answer that has none, or several


def spell_set(labels: Iterable[str]) -> str:
    """'cat + dog', or '(none)'."""
    return AND.join(sorted(set(labels))) or NO_LABEL


def lists_in(spellings: pd.Series, separator: str | None = None) -> dict[Any, list[str]]:
    """By the cell's index, the labels of each JSON or Python list, and of each joined cell."""
    if separator == "":
        return {}
    bracketed = spellings[spellings.str.startswith("[") & spellings.str.endswith("]")]
    parsed = ((index, parse_nested(cell)) for index, cell in bracketed.items())
    lists = {index: items for index, items in parsed if isinstance(items, list)}
    if separator:
        joined = spellings[spellings.str.contains(separator, regex=False)]
        lists = {index: cell.split(separator) for index, cell in joined.items()} | lists
    texts = iter(as_text([cell_text(item) for items in lists.values() for item in items]))
    return {index: [t for _ in items if (t := next(texts))] for index, items in lists.items()}


def propose_separator(spellings: pd.Series) -> str | None:
    """What joins the labels in cells such as "cat;dog", if they behave as ticked boxes do.

    Their number varies, unlike a ranking's. They recur, unlike the phrases of a sentence. And one
    that comes first in a cell comes later in another, unlike the steps of a path.
    """
    texts = spellings[(spellings != "") & ~spellings.str.match(r"\[[\]'\"\d]")]
    for separator in SEPARATORS:
        joined = texts[texts.str.contains(separator, regex=False)]
        if not to_numbers(joined).isna().any():  # 1,2 is a number
            continue
        cells = [[label.strip() for label in text.split(separator)] for text in texts.tolist()]
        uses = Counter(label for cell in cells for label in set(cell))
        members = {label for cell in cells if cell[1:] for label in cell}
        if (
            len(set(map(len, cells))) > 1
            and 2 * sum(uses[label] > 1 for label in members) > len(members)
            and {cell[0] for cell in cells} & {label for cell in cells for label in cell[1:]}
        ):
            return separator
    return None


def parse_nested(cell: str) -> Any:
    """The value that a cell holds as JSON or as Python prints it, or None."""
    try:
        return json.loads(cell, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # of a backslash in a label
            # NumPy leaves out the commas, and Python would then run the labels together.
            return ast.literal_eval(cell.replace("' '", "', '"))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
