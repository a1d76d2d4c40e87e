"""Argilla, whose exports have a row for each task, with every worker's responses in lists."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from trisim.data.cells import cell_text
from trisim.data.sets import parse_nested
from trisim.data.table import Table
from trisim.io.platforms.export import Columns, Export, not_votes

_USERS = ".responses.users"
_RESPONSES = re.compile(r"(?:\{.{,200}?)?\[\{.*?\bvalue\b", re.DOTALL)
# The row's number, the user, the question, the value and the status.
Response = tuple[Any, Any, str, Any, str | None]


def argilla(table: Table, columns: Columns) -> Export | None:
    cells = table.cells
    flat = [name.removesuffix(_USERS) for name in cells.columns if name.endswith(_USERS)]
    nested = [name for name in cells.columns if not flat and _holds_responses(cells[name])]
    if not (flat or nested):
        return None
    try:
        responses = [*_from_lists(cells, flat), *_from_objects(cells, nested)]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise table.error("the responses are not laid out as Argilla's. Export again.") from None
    if not responses:
        raise table.error("this Argilla export has no responses. Submit some, then export.")
    if any(status is None for *_, status in responses):
        raise table.error(
            "Argilla's nested export does not say which responses are drafts or discarded. Export "
            "flat records instead, with records.to_datasets() or records.to_list(flatten=True)."
        )
    long = pd.DataFrame(responses, None, ["row", "user_id", "question", "value", "status"], object)
    long["value"] = long.groupby("question")["value"].transform(_as_cells)
    long["user_id"] = long["user_id"].map(cell_text)
    given = long.groupby(["row", "user_id", "status", "question"])["value"].last()
    wide = given.unstack(fill_value="").add_suffix(".responses").reset_index([1, 2]).astype(str)

    data = cells.drop(columns=[*nested, *cells.filter(regex=r"\.responses|suggestion|^status$")])
    keys = [name for name in ("id", "external_id") if name in data and (data[name] != "").all()]
    data = data if keys else data.assign(row=data.index.astype(str))
    table.cells = data.loc[wide.index].assign(**{str(n): c.array for n, c in wide.items()})
    inputs = {name: name for name in data.columns}
    answers = {name.removesuffix(".responses"): name for name in wide.columns[2:]}
    rejected = not_votes(table, "status")
    return Export("Argilla", "user_id", [*keys, "row"][0], inputs, answers, rejected)


def _holds_responses(cells: pd.Series) -> bool:
    return any("user_id" in cell and _RESPONSES.match(cell) for cell in cells[:200].tolist())


def _from_lists(cells: pd.DataFrame, questions: list[str]) -> Iterator[Response]:
    """Version 2's flat records, and its data sets on the Hugging Face Hub."""
    for question in questions:
        names = [f"{question}.responses{end}" for end in ("", ".users", ".status")]
        for row, *lists in cells.reindex(columns=names, fill_value="").itertuples():
            values, users, states = (parse_nested(cell or "[]") for cell in lists)
            for value, user, status in zip(values, users, states or [""] * len(users), strict=True):
                yield row, user, question, value, status or ""


def _from_objects(cells: pd.DataFrame, columns: list[str]) -> Iterator[Response]:
    """Version 1's records and version 2's nested ones, with a list of objects for each question."""
    for column in columns:
        for row, cell in cells[column].items():
            found = parse_nested(cell) if cell else {}
            for question, some in found.items() if isinstance(found, dict) else [(column, found)]:
                for one in some or ():
                    yield row, one["user_id"], question, one["value"], one.get("status")


def _as_cells(values: pd.Series) -> pd.Series:
    """A ranking is a list too, but always of the same options, and its order is the answer."""
    options = {frozenset(map(str, v)) if isinstance(v, list) else frozenset() for v in values}
    is_ranking = len(options) == 1 and len(options.pop()) > 1 and len(values) > 5
    return values.map(lambda v: " > ".join(map(cell_text, v)) if is_ranking else cell_text(v))
