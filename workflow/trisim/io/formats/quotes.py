"""Mend stray quotes, with which a CSV parser would silently swallow the rows that follow."""

import re

import pyarrow as pa
import pyarrow.compute as pc


def mend_quotes(text: bytes, separator: str) -> bytes:
    """The same cells, each quoted properly or not at all. Valid CSV comes back as it is."""
    if b'"' not in text:
        return text
    sep = re.escape(separator)
    # Tab-separated files are often written with no quoting. Then every line is a whole row.
    tabs = text[: text.find(b"\n")].count(b"\t") * (text.rstrip(b"\n").count(b"\n") + 1)
    by_line = separator == "\t" and 0 < tabs == text.count(b"\t") and b"\n\t" not in text
    inside = '[^"\n]' if by_line else '[^"]'
    cell = rf'(?:"(?:{inside}|"")*"| *(?:[^" {sep}\n][^{sep}\n]*)?)'
    whole = pa.scalar(text, pa.large_binary())  # Arrow's regular expressions are much faster
    if pc.match_substring_regex(whole, rf"^{cell}(?:[{sep}\n]{cell})*$").as_py():
        return text
    end = rf" *(?=[{sep}\n]|\Z)"
    forms = (
        rf'(?P<sound>"(?:{inside}++|"")*+"){end}',
        rf'"(?P<unescaped>(?:(?!{sep}")[^\n\t])+?)"{end}',
        rf'(?P<bare>"[^{sep}\n]*)',
    )
    return re.sub(rf"(?<![^{sep}\n]) *(?:{'|'.join(forms)})".encode(), _mended, text)


def _mended(match: re.Match[bytes]) -> bytes:
    if match["sound"]:
        return match["sound"]
    cell = match["bare"] or match["unescaped"].replace(b'""', b'"')
    return b'"' + cell.replace(b'"', b'""') + b'"'
