"""Whether a text that came back from a spreadsheet or a platform is the one that went out."""

import html
import re
import unicodedata

_LONG_PART = 100  # letters: an excerpt of this length identifies its document


def same_text(given: str, stored: str) -> bool:
    """Whether `given` is `stored`, or a part of it, after a spreadsheet or a platform."""
    if given == stored or given.split() in ([], stored.split()):
        return True
    lines = stored.split("\n")
    # A sheet may hold the title alone, or the text without it.
    parts = {stored, lines[0], "\n".join(lines[1:]), "\n".join(lines[2:]), lines[-1]} - {""}
    ours = {_letters(part) for part in parts}
    for text in (given, html.unescape(given.replace("<br>", " "))):
        theirs = _letters(text)
        if theirs in ours or (len(theirs) >= _LONG_PART and theirs in _letters(stored)):
            return True
    return any(_is_garbled(given, part) for part in parts)


def _is_garbled(given: str, stored: str) -> bool:
    """Whether a spreadsheet could have made one from the other, by using the wrong encoding."""
    theirs = _letters(given)
    for encoding in ("cp1252", "cp1251", "cp932", "mac_roman"):
        if theirs == _letters(stored.encode().decode(encoding, "ignore")):
            return True
    # Accents turn into "?" or other accents. Any other script must come back as it was.
    plain = _letters(re.sub(r"[^\x00-\x7f]", "", stored))
    mostly_plain = len(plain) > 0.8 * len(_letters(stored))
    return mostly_plain and plain == _letters(re.sub("[\x80-\u024f\ufffd]", "", given))


def _letters(text: str) -> str:
    """Letters, digits and pictographs, without what spreadsheets add: quotes, spaces, line ends."""
    folded = unicodedata.normalize("NFKC", text.replace("_x000D_", "")).casefold()
    return re.sub("[^\\w\u2600-\u27bf\U0001f000-\U0001faff]+", "", folded)
