"""`Reading`: the one description of how a table becomes triplets."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from trisim.core.errors import InputError, parameter, parameters

_SEVERAL = ("task", "answer", "keep", "missing", "levels")
_EXCLUSIVE = [("no_ratings", "answer"), ("worker_from_file", "worker")]
_EXCLUSIVE_IF_WIDE = [
    ("worker", "task"),
    *((n, "layout") for n in ("worker_from_file", "no_ratings", "time")),
]


@dataclass(frozen=True)
class Reading:
    """How answers are read. Each attribute is an option of `read_triplets` and of the commands.

    Whatever is not given is proposed from the file. An empty text means that there is none:
    `time=""` reads no times, and `sets=""` takes every cell as one label.

    Attributes
    ----------
    encoding, sheet, separator : such as "cp1251", a sheet's name, and ";" or "tab".
    header_row : the number of the row with the columns' names, or 0 if there is no such row.
    layout : "long" has a row for each answer. "wide" has a column for each worker, or for each
        task if `worker` names the rows.
    worker : a column's name or, if there is no header, its position.
    worker_from_file : take the worker from each file's name, whatever its columns say.
    task : a column, or several whose every combination is one task.
    answer : a column, or one for each question. In a wide sheet, all that hold answers.
    gold_column : the column of right answers.
    keep : columns that describe the task, to carry along.
    ratings : take the answers as floats, and skip any that is not a number.
    no_ratings, time : take every row as one interaction; the column of when it happened.
    missing : values that are no answer, beside those proposed. "" turns the proposals off.
    sets : the separator in cells that hold several labels.
    levels : worded answers in their order, as a list or separated by commas. A list of lists
        gives several orders, and each question takes the one that has most of its answers.

    Examples
    --------
    >>> from trisim.io.triplets import load_answers
    >>> reading = load_answers("examples/ratings.csv", ratings=True).data.reading
    >>> reading.layout, reading.worker, reading.task
    ('long', 'user', ('film',))
    """

    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    header_row: int | None = None
    layout: str | None = None
    worker: str | None = None
    worker_from_file: bool = False
    task: tuple[str, ...] = ()
    answer: tuple[str, ...] = ()
    gold_column: str | None = None
    keep: tuple[str, ...] = ()
    ratings: bool = False
    no_ratings: bool = False
    time: str | None = None
    missing: tuple[str, ...] = ()
    sets: str | None = None
    levels: tuple[str, ...] = ()
    orders: tuple[tuple[str, ...], ...] = field(default=(), repr=False)  # every `levels` given
    proposed: frozenset[str] = field(default=frozenset(), repr=False)  # the attributes not given

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From options as a user gives them: one value where several may be, or a number."""
        levels = options.get("levels")
        if not (isinstance(levels, list | tuple) and levels and isinstance(levels[0], list)):
            levels = [split_levels(levels) if isinstance(levels, str) else levels]
        options.update(levels=levels[0], orders=tuple(filter(None, map(_texts, levels))))
        if len(workers := _texts(options.get("worker"))) > 1:
            wide = parameters(layout="wide", answer=workers)
            raise InputError(f"{parameter('worker')} takes one column. For one each, pass {wide}.")
        options.update({name: _texts(options.get(name)) for name in _SEVERAL})
        options["time"] = None if options.get("time") is None else str(options["time"])
        options["worker"] = workers[0] if workers else None
        given = cls(**options)
        if given.layout not in (None, "long", "wide"):
            raise InputError(f"{parameter('layout')} is long or wide, not {given.layout!r}.")
        for pair in _EXCLUSIVE + _EXCLUSIVE_IF_WIDE * (given.layout == "wide"):
            if all(getattr(given, name) for name in pair):
                where = " for a wide sheet" * (pair in _EXCLUSIVE_IF_WIDE)
                raise InputError(f"give {' or '.join(map(parameter, pair))}{where}, not both.")
        return replace(given, ratings=bool(given.ratings or given.no_ratings or given.time))

    def filled(self, **proposal: Any) -> Self:
        """With the proposal wherever nothing is settled yet."""
        new: dict[str, Any] = {
            name: _texts(value) if name in _SEVERAL else value
            for name, value in proposal.items()
            if _is_set(value) and not _is_set(getattr(self, name))
        }
        if "" not in self.missing:
            new["missing"] = _texts([*self.missing, *proposal.get("missing", ())])
        return replace(self, **new, proposed=self.proposed | {*new})

    def has(self, role: str) -> bool:
        """Whether it is settled where the worker, the task or the answer comes from."""
        otherwise = {"worker": self.worker_from_file, "answer": self.no_ratings}
        return bool(getattr(self, role) or otherwise.get(role))

    @property
    def columns(self) -> list[str]:
        """The columns that have a role. One that is only kept may still be given one."""
        named = self.worker, *self.task, *self.answer, self.gold_column, self.time
        return [str(name) for name in named if name]

    @property
    def options(self) -> dict[str, Any]:
        """The options that reproduce this reading."""
        own = "orders", "proposed"
        return {n: value for n, value in vars(self).items() if _is_set(value) and n not in own}


def split_levels(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True))


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and value not in ((), [])


def _texts(value: Any) -> tuple[str, ...]:
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(dict.fromkeys(str(one) for one in several if one is not None))
