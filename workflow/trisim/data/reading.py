"""The `Reading` class, which holds all the options that say how a table becomes triplets."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from trisim.core.errors import InputError, parameter, parameters

_REPEATABLE = ("task", "answer", "keep", "missing")


@dataclass(frozen=True)
class Reading:
    """The options of `read_triplets`, which `docs/inputs.md` explains.

    trisim guesses those that you omit. `ratings=True` reads the answers as numbers.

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
    # These are all the orders that the user gave. Each question uses the one that fits as `levels`.
    orders: tuple[tuple[str, ...], ...] = field(default=(), repr=False)
    # These are the names of the options that trisim guessed, and that the user did not give.
    proposed: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def of(cls, worker: Any = None, levels: Any = None, time: Any = None, **options: Any) -> Self:
        """Validate a user's options, and return them as a `Reading`."""
        if len(workers := _texts(worker)) > 1:
            wide = parameters(layout="wide", answer=workers)
            raise InputError(f"{parameter('worker')} takes one column. For one each, pass {wide}.")
        options |= {name: _texts(options.get(name)) for name in _REPEATABLE}
        if not (isinstance(levels, list | tuple) and levels and isinstance(levels[0], list)):
            levels = [split_levels(levels) if isinstance(levels, str) else levels]
        options["orders"] = orders = tuple(filter(None, map(_texts, levels)))
        if len(orders) == 1 and len(options["answer"]) < 2:
            options["levels"] = orders[0]
        time = None if time is None else str(time)
        given = cls(worker=workers[0] if workers else None, time=time, **options)
        if given.layout not in (None, "long", "wide"):
            raise InputError(f"{parameter('layout')} is long or wide, not {given.layout!r}.")
        for pair in ("no_ratings", "answer"), ("worker_from_file", "worker"):
            if all(getattr(given, name) for name in pair):
                raise InputError(f"give {' or '.join(map(parameter, pair))}, not both.")
        return replace(given, ratings=bool(given.ratings or given.no_ratings or given.time))

    def filled(self, **proposal: Any) -> Self:
        """Return a copy in which `proposal` fills the options that are unset."""
        new: dict[str, Any] = {
            name: _texts(value) if name in _REPEATABLE else value
            for name, value in proposal.items()
            if _is_set(value) and not _is_set(getattr(self, name))
        }
        if "" not in self.missing:  # the user's missing values add to the proposed ones
            new["missing"] = _texts([*self.missing, *proposal.get("missing", ())])
        return replace(self, **new, proposed=self.proposed | {*new})

    def has(self, role: str) -> bool:
        """Whether these options say where to get `role`: "worker", "task" or "answer"."""
        otherwise = {"worker": self.worker_from_file, "answer": self.no_ratings}
        return bool(getattr(self, role) or otherwise.get(role))

    @property
    def columns(self) -> list[str]:
        """The names of the worker, task, answer, gold and time columns."""
        named = self.worker, *self.task, *self.answer, self.gold_column, self.time
        return [str(name) for name in named if name]

    @property
    def options(self) -> dict[str, Any]:
        """The options that are set, as keyword arguments."""
        own = "orders", "proposed"
        return {n: value for n, value in vars(self).items() if _is_set(value) and n not in own}


def split_levels(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True))


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and value not in ((), [])


def _texts(value: Any) -> tuple[str, ...]:
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(dict.fromkeys(str(one) for one in several if one is not None))
