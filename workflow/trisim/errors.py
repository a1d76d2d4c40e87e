"""The one exception that means the caller's input is at fault."""

from collections.abc import Mapping
from typing import TypeVar

Method = TypeVar("Method")


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""


def look_up(methods: Mapping[str, Method], name: str) -> Method:
    """The entry of a table of methods, or an error that lists the choices."""
    if not isinstance(name, str) or name not in methods:
        raise InputError(f"no method {name!r}; choose from {', '.join(methods)}")
    return methods[name]
