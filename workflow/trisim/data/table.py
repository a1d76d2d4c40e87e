"""The `Table` class, which wraps a file's or a caller's table and finds columns in it by name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from trisim.core.errors import InputError, parameter, parameters
from trisim.core.wording import count, escaped
from trisim.data import names
from trisim.data.cells import as_text
from trisim.data.notes import Note, Notes

# A caller may pass a pandas, polars or Arrow table, a dict of columns, or a list of rows.
TableLike = Any


@dataclass
class Table:
    """A table's cells, together with the notes on how they were read.

    Cells from a file are text, indexed by row number. Cells from Python keep their types.
    """

    name: str  # what messages call the table: a file's name, or a phrase such as "the pairs"
    cells: pd.DataFrame
    notes: Notes = field(default_factory=Notes)
    headed: bool = True  # False if there is no header, so the columns are called "1", "2" and so on
    header_row: int = 1  # the header's row number, which is above 1 if a title comes first
    parts: Sequence["Table"] = ()  # each file's table, if this one joins several files
    proposal: dict[str, Any] = field(default_factory=dict)  # the options that the parser chose
    has_options: bool = True  # False if errors must advise renaming a column, and not an option

    @classmethod
    def join(cls, name: str, parts: Sequence[Self]) -> Self:
        """Join several files' rows into one table. Columns are matched by name, in any order."""
        if len(parts) == 1:
            return parts[0]
        spellings: dict[str, str] = {}
        for part in parts:
            keys = [names.plain(column) or column for column in part.cells.columns]
            if len(set(keys)) == len(keys):
                part.cells.columns = list(map(spellings.setdefault, keys, part.cells.columns))
        cells = pd.concat([part.cells for part in parts], ignore_index=True).fillna("")
        notes = Notes([Note(f"joined {count(len(parts), 'file')}")])
        for note, files in Counter(note for part in parts for note in part.notes).items():
            first = next(part.name for part in parts if note in part.notes)
            where = "" if note.of_folder else f" ({first if files == 1 else count(files, 'file')})"
            notes.add(note.text + where, risky=note.risky)
        settled = {item for part in parts for item in part.proposal.items()}
        ways = Counter(key for key, _ in settled)
        shared = {key: value for key, value in settled if ways[key] == 1}
        return cls(name, cells, notes, any(p.headed for p in parts), parts=parts, proposal=shared)

    @classmethod
    def of(cls, data: TableLike, name: str, columns: Sequence[str] = ()) -> Self:
        """Wrap a caller's table. If its columns have no names, as in an array, use `columns`."""
        if isinstance(data, cls):
            return data
        frame = _as_frame(data, name)
        if columns and frame.columns.equals(pd.RangeIndex(len(columns))):
            return cls(name, frame.set_axis(list(columns), axis=1))
        if levels := [level for level in frame.index.names if level and level not in frame]:
            frame = frame.assign(**{str(n): frame.index.get_level_values(str(n)) for n in levels})
        return cls(name, frame.set_axis(distinct_names(map(str, frame.columns)), axis=1))

    def find(
        self,
        role: str,
        usual: Iterable[str],
        given: str | None = None,
        *,
        without: Collection[str] = (),
        choosable: bool = True,
    ) -> str | None:
        """Return the name of the column called `given`, or else with a `usual` name, or None.

        Names in `without` do not count as usual. `role`, such as "worker", says what the column is
        for. If several columns fit, raise an error. With `choosable`, the error tells the user to
        pass the option named `role`. Otherwise it tells them to rename a column.
        """
        if given is None:
            wanted = {*map(names.plain, usual)} - {*map(names.plain, without)}
        elif (given := str(given)) in self.cells:  # a position may come as a number
            return given
        else:
            wanted = {names.plain(given)}
        found = [name for name in self.cells.columns if names.plain(written_name(name)) in wanted]
        if len(found) > 1 and not (choosable and self.has_options):  # the exact name then wins
            found = [name for name in found if names.plain(written_name(name)) == role] or found
        if len(found) > 1:
            found = [name for name in found if (as_text(self.cells[name]) != "").any()] or found
        if len(found) > 1:
            raise self.choice_error(f"several columns could be the {role}", role, found, choosable)
        if given is not None and not found:
            error = self.choice_error(f"no column is called {given!r}", role, self.cells, choosable)
            raise InputError(str(error), {role: None}, *error.attempts)
        return found[0] if found else None

    def column(
        self, role: str, usual: Iterable[str] = (), given: str | None = None, choosable: bool = True
    ) -> str:
        """Return the name of the column that `find` finds, and raise an error if there is none."""
        if (found := self.find(role, usual, given, choosable=choosable)) is None:
            raise self.choice_error(f"found no {role} column", role, self.cells, choosable)
        return found

    def choice_error(
        self, problem: str, role: str, candidates: Iterable[Any], choosable: bool = True
    ) -> InputError:
        """Make an error that asks the user to choose the column for `role` among `candidates`."""
        columns = list(candidates)
        shown = [repr(name if len(name) < 60 else name[:57] + "...") for name in columns]
        listed = ", ".join(shown[:40]) + (f" and {len(shown) - 40} more" if shown[40:] else "")
        remedy = f"Rename one of these to {role!r}"
        if choosable and self.has_options:
            remedy = f"Choose one with {parameter(role)}"
        so_far = f" ({'; '.join(self.notes.texts)})" if self.notes else ""  # may show the cause
        columns = columns[:: -1 if role == "answer" else 1]  # the answer is usually last
        likely = names.TEXT | names.TITLE if role == "task" else set()
        columns.sort(key=lambda name: names.plain(name) in (names.KNOWN | names.REMARK) - likely)
        attempts = [{role: name} for name in columns]
        return self.error(f"{problem}. {remedy}: {listed}{so_far}", None, *attempts)

    def error(self, problem: str, row: Any = None, *attempts: Mapping[str, Any]) -> InputError:
        where = self.name if row is None else self.place(row)
        return InputError(escaped(f"{where}: {problem}"), *attempts)

    def unclear(self, problem: str, otherwise: str = "", **attempt: Any) -> InputError:
        """Make an error that states `problem` and suggests passing the options in `attempt`.

        The message is "<problem>, pass <options><otherwise>".
        """
        return self.error(f"{problem}, pass {parameters(**attempt)}{otherwise}", None, attempt)

    def place(self, row: Any) -> str:
        """Say where a row is, as in 'a.csv, row 3'."""
        for part in self.parts:
            if row < len(part.cells):
                return part.place(part.cells.index[row])
            row -= len(part.cells)
        return f"{self.name}, row {row}"

    def check_in_every_file(self, *columns: str) -> None:
        """Refuse a column that only some of the files have: the others' rows would be lost."""
        for column in columns:
            has = {column in part.cells: part.name for part in reversed(self.parts)}
            if len(has) > 1:
                raise InputError(
                    f"{has[False]}: there is no column {column!r}, as there is in {has[True]}. "
                    "Give the files the same column names, or leave this one out."
                )

    def keep(self, wanted: pd.Series, noun: str) -> None:
        """Keep only the `wanted` rows, and add a note that counts the rest as skipped `noun`s."""
        self.notes.add_count("skipped {}", (~wanted).sum(), noun)
        self.cells = self.cells if wanted.all() else self.cells[wanted]

    def summary(self, found: str) -> str:
        """Return a sentence such as "Read 3 answers from a.csv", followed by the notes."""
        return "; ".join([f"Read {found} from {escaped(self.name)}", *self.notes.texts]) + "."


def distinct_names(header: Iterable[str]) -> list[str]:
    """Make column names unique. A blank or repeated name gains its position: "age (column 3)"."""
    seen: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        seen[name if name and name not in seen else f"{name} (column {position})".strip()] = None
    return list(seen)


def written_name(column: str) -> str:
    """Return a column's name as the file wrote it, before `distinct_names`."""
    return re.sub(r" ?\(column \d+\)$", "", column)


def _as_frame(data: TableLike, name: str) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    try:
        if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series):
            # As floats, long ids would lose digits.
            frame: pd.DataFrame = pa.table(data).to_pandas(integer_object_nulls=True)
            return frame
        if isinstance(data, Mapping | list | tuple | np.ndarray):
            return pd.DataFrame(data).infer_objects()
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} cannot be read as a table ({error}).") from None
    raise InputError(f"{name} must be a table, such as a DataFrame, not a {type(data).__name__}.")
