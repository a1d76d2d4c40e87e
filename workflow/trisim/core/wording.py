"""Wording that summaries and errors share."""

import re

# This matches control codes other than tab and line feed, and marks that reverse text direction.
STEERS_TERMINAL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def count(number: int, noun: str) -> str:
    """Write a number with its noun, such as '1 row' or '1,200 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def escaped(text: str) -> str:
    """Spell out each character that could control a terminal, as in \\x1b. Line breaks stay."""
    return STEERS_TERMINAL.sub(lambda found: ascii(found[0])[1:-1], text)
