"""Tables of methods and combiners, which the estimators, commands, config and studies all read.

A table is imported to list its names, as `--help` does, so it must not import NumPy. An entry
therefore reaches its code through a lambda and a `LazyModule`, which mypy can still follow:

    if TYPE_CHECKING:
        from trisim.consensus import votes
    else:
        votes = LazyModule("trisim.consensus.votes")

    VOTE_METHODS = Registry("method", {"majority": Method("Majority", lambda: votes.majority)})
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

from trisim.core.errors import InputError

Name = TypeVar("Name", bound=Hashable)
Entry = TypeVar("Entry")
Code = TypeVar("Code")


@dataclass(frozen=True)
class Method(Generic[Code]):
    """A registry's entry: a method's title, and a function that loads its code."""

    title: str
    load: Callable[[], Code]


class Registry(dict[Name, Entry]):
    """A dict of entries by name. An unknown name raises an `InputError` that lists the choices."""

    def __init__(self, noun: str, entries: Mapping[Name, Entry]) -> None:
        super().__init__(entries)
        self.noun = noun

    def __getitem__(self, name: Name) -> Entry:
        if not isinstance(name, Hashable) or name not in self:
            choices = ", ".join(map(str, self))
            raise InputError(f"there is no {self.noun} {name!r}. Choose from {choices}.")
        return super().__getitem__(name)


@dataclass(frozen=True)
class LazyModule:
    """A module that is imported when one of its attributes is first read."""

    module_name: str

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self.module_name), attribute)
