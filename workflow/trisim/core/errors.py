"""trisim's errors and warnings, and helpers that name parameters and files in their messages."""

import errno
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""

    def __init__(self, message: str, *attempts: Mapping[str, Any]) -> None:
        super().__init__(message)
        self.attempts = attempts  # options that might avoid the error, for `trisim inspect` to try


class InputWarning(UserWarning):
    """A warning that trisim guessed or dropped something in a way that could change the result."""


class DiskFullError(OSError):
    """The error for a full disk. Unlike the system's own error, it names the output file."""

    def __str__(self) -> str:
        cause = "your disk quota is used up" if self.errno == errno.EDQUOT else "the disk is full"
        return f"cannot write {self.filename}: {cause}. Free some space, or write elsewhere."


_SPELLING: ContextVar[Callable[[str], str]] = ContextVar("spelling", default="`{}`".format)


def parameter(name: str) -> str:
    """Spell a parameter for a message as the caller knows it: `max_iter`, or --max-iter."""
    return _SPELLING.get()(name)


def parameters(**values: Any) -> str:
    """Format parameters and their values for a message, as the user would type them.

    That is `task=['a', 'b']` in Python, and --task a --task b on the command line. A parameter for
    which the running command has no option is left out.
    """
    words: list[str] = []
    for name, value in values.items():
        several = list(value) if isinstance(value, list | tuple) else [value]
        if (option := parameter(name)).startswith("--"):
            for one in several:
                words += [option] if one is True else [option, shlex.quote(str(one))]
    lone = {
        n: v[0] if isinstance(v, list | tuple) and len(v) == 1 else v for n, v in values.items()
    }
    return " ".join(words) or f"`{', '.join(f'{name}={value!r}' for name, value in lone.items())}`"


@contextmanager
def spelling_parameters(spell: Callable[[str], str]) -> Iterator[None]:
    """Let an interface, such as the command line, give its own names to the parameters."""
    token = _SPELLING.set(spell)
    try:
        yield
    finally:
        _SPELLING.reset(token)


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Start the message of any `InputError` with the name of the file or table at fault."""
    try:
        yield
    except InputError as error:
        if source:
            error.args = (f"{source}: {error}",)
        raise


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turn a full disk or used-up quota into a `DiskFullError` that names `path`."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT) or isinstance(error, DiskFullError):
            raise
        raise DiskFullError(error.errno, error.strerror, str(path)) from None


def check_whole(name: str, value: object, lowest: int = 0, *, optional: bool = False) -> None:
    """Refuse a parameter that is not a whole number of at least `lowest`, or None if `optional`."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < lowest:
        raise InputError(
            f"{parameter(name)} must be a whole number, {lowest} or more, not {value!r}."
        )
