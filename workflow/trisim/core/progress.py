"""Progress bars for long work. They appear only on a terminal, never in a pipe."""

import sys
from functools import cache
from typing import Any

from tqdm import tqdm

SECONDS_BEFORE_SHOWING = 1.5


def progress(description: str, total: float | None = None) -> "tqdm[Any]":
    """A bar to use in a `with` block and advance with `update`."""
    layout = "{l_bar}{bar}| {elapsed} gone, {remaining} left" if total else "{desc}: {elapsed}"
    return tqdm(
        desc=description,
        total=total,
        bar_format=layout,
        delay=SECONDS_BEFORE_SHOWING,
        disable=None,
        leave=False,
    )


@cache
def notice(message: str) -> None:
    """Print a message once, if on a terminal and no curses program may be drawing on it."""
    if getattr(sys.stderr, "isatty", bool)() and "curses" not in sys.modules:
        tqdm.write(message, file=sys.stderr)
