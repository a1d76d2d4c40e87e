"""Write records as RIS, each with its label. A RIS record keeps its own lines, in their order."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from trisim.data import names
from trisim.data.citations import COLUMNS, known, last_page, year
from trisim.io.formats.references import Lines, read_lines, write_lines

_KEYWORDS = {1: "trisim_relevant", 0: "trisim_irrelevant", None: "trisim_unlabelled"}
_ASREVIEW = {1: "ASReview_relevant", 0: "ASReview_irrelevant", None: "ASReview_not_seen"}
_KEYWORD = re.compile(rf"[;, ]*\b(?:{'|'.join(_KEYWORDS.values())})\b")
_MARK = re.compile(r"\b(trisim|ASReview)_((?:ir)?relevant|unlabelled|not_seen)\b")
# Zotero wraps a note in <p>, and EndNote puts all the notes under one tag, a line each.
_OUR_NOTE = re.compile(
    r"^(?:<p>)?(?:trisim (?:id|label|rank|yes|no|reason|duplicate of): |duplicate_of: "
    rf"|{'|'.join(_ASREVIEW.values())}).*\n?",
    re.MULTILINE,
)
_CITATION_TAGS = {
    "authors": "AU", "year": "PY", "journal": "JO", "volume": "VL", "issue": "IS", "pages": "SP",
    "last_page": "EP", "doi": "DO", "kind": "M3",
}  # fmt: skip
_OTHER_TAGS = {
    "editor": "A2", "editors": "A2", "booktitle": "T2", "url": "UR", "link": "UR", "isbn": "SN",
    "journalabbreviation": "J2", "authorkeywords": "KW", "keywordsplus": "KW", "manualtags": "KW",
    "affiliations": "AD", "place": "CY", "publicationyear": "PY", "typeofreference": "M3",
    "fileattachments": "L1", "pmid": "AN", "pubmedid": "AN",
    "id": "", "title": "", "abstract": "", "label": "", "endofreference": "", "unknowntag": "",
}  # fmt: skip
_SPLIT_AT_SEMICOLONS = {"AU", "A1", "A2", "A3", "A4", "KW", "UR", "L1"}
# BibTeX writes "Roe, A. and Poe, B.", Scopus "Roe A., Poe B." and PubMed's table "Roe A, Poe BC".
_BETWEEN_NAMES = r",? and |(?:(?<=[A-Z]\.)|(?<=[^A-Z] [A-Z])|(?<=[^A-Z] [A-Z]{2})), (?!Jr)"
_REPEATED = _SPLIT_AT_SEMICOLONS | {"N1", "AD", "SN", "L2", "M3"}
_TYPES = {
    "CHAP": "chapter|section|incollection|inbook", "JOUR": "journal|^article",
    "CONF": "conference|proceedings", "BOOK": "book(?! review)", "THES": "thesis|dissertation",
    "RPRT": "^(?:tech)?report",
}  # fmt: skip


def from_fields(title: str, abstract: str, fields: Mapping[str, str]) -> Lines:
    """A record that came in another format. A field that RIS has no tag for becomes a note."""
    lines = [("TI", title), ("AB", abstract)]
    # A date comes last, since it gives the year only if no other field does.
    for name, cell in sorted(fields.items(), key=lambda field: _tag(field[0]) == "DA"):
        tag, taken = _tag(name), dict(lines)
        if tag == "IS" and re.match(r"\d{4}-\d{3}[\dX]", cell):  # PubMed's tag for the ISSN
            tag = "SN"
        if not (known(cell) if tag else cell):
            continue
        if tag == "DA" and "PY" not in taken and year(cell):
            lines.append(("PY", str(year(cell))))
        if tag in _REPEATED and not (tag == "AU" and tag in taken):  # Scopus lists authors twice
            lines += [(tag, item) for item in _items(cell, tag)]
        elif not tag or tag in taken:
            lines.append(("N1", f"{name}: {cell}"))
        elif tag == "SP" and (pages := re.fullmatch(r"(\w+) *[-\N{EN DASH}]+ *(\w+)", cell)):
            lines += [("SP", pages[1]), ("EP", last_page(*pages.groups()))]
        else:
            lines.append((tag, cell))
    # After a line break, users' text could pass for a tag.
    return _with_type([(tag, _one_line(value)) for tag, value in lines if value])


def labelled(lines: Lines, id: str, label: int | None, notes: Iterable[tuple[str, object]]) -> str:
    """The record with this label, in place of any from an earlier round, and these notes."""
    lines = _with_plain_year(_without_label(lines))
    own = {tag: value.strip() for tag, value in reversed(lines)}
    added = [] if own.get("ID") else [("ID", id)]
    if "LB" in own:
        notes = [("label", "none" if label is None else label), *notes]
    elif label is not None:
        added.append(("LB", str(label)))
    added += [("KW", _KEYWORDS[label]), ("N1", _ASREVIEW[label])]
    if own.get("ID") not in (None, "", id):
        notes = [("id", id), *notes]
    added += [("N1", f"trisim {name}: {value}") for name, value in notes if value != ""]
    return write_lines([*lines, *((tag, _one_line(value)) for tag, value in added)]) + "ER  - \n"


def label_in(record: str) -> tuple[str, str, str] | None:
    """The id, the label and `duplicate_of` of a record that `labelled` wrote, or else None.

    A user corrects the label in LB, or in its note. Failing both, the keyword gives it.
    """
    lines = read_lines(record)
    if not (keyword := _keyword(lines)):
        return None
    own = {tag: value.strip() for tag, value in reversed(lines)}
    notes = "\n".join(value for tag, value in lines if tag == "N1")
    notes = notes.replace("duplicate_of: ", "trisim duplicate of: ")  # as version 0.2 wrote it
    noted = dict(re.findall(r"(?m)^(?:<p>)?trisim ([a-z ]+): (.*?)(?:</p>)?$", notes))
    by_keyword = "1" if _KEYWORDS[1] in keyword[0] else "0" if _KEYWORDS[0] in keyword[0] else ""
    label = noted.get("label", own.get("LB", by_keyword)).removeprefix("none")
    return noted.get("id", own.get("ID", "")), label, noted.get("duplicate of", "")


def as_earlier(text: str) -> str:
    """With any keyword or note that gives a label reworded, so that no program takes it for one."""
    return _MARK.sub(r"Earlier label in \1: \2", text)


def _keyword(lines: Lines) -> re.Match[str] | None:
    return _KEYWORD.search("\n".join(value for tag, value in lines if tag == "KW"))


def _without_label(lines: Lines) -> Lines:
    """Remove what an earlier round added. A label that the user gave in ASReview is kept."""
    if not _keyword(lines):
        return [(tag, as_earlier(value) if tag == "N1" else value) for tag, value in lines]
    has_own_label = any("trisim label: " in value for _, value in lines)
    kept = []
    for tag, value in lines:
        if ours := {"KW": _KEYWORD, "N1": _OUR_NOTE}.get(tag):
            value = "\n".join(filter(str.strip, ours.sub("", value).splitlines())).lstrip("; ")
        if (value or not ours) and (
            has_own_label or tag != "LB" or value.strip() not in ("0", "1")
        ):
            kept.append((tag, value))
    return kept


def _with_plain_year(lines: Lines) -> Lines:
    """ASReview refuses a whole file if one PY is more than a number, so a date moves to DA."""
    kept = []
    for tag, value in lines:
        if tag == "PY" and not re.fullmatch("[0-9]+", value := value.strip()):
            kept += [("PY", str(year(value)))] if year(value) else []
            if re.fullmatch(r"\d*/*", value):  # such as "2019///", which says no more
                continue
            tag, value = ("N1", f"year: {value}") if "DA" in dict(lines) else ("DA", value)
        kept.append((tag, value))
    return kept


@cache
def _tag(column: str) -> str:
    from rispy import TAG_KEY_MAPPING

    tags = {n: tag for part, tag in _CITATION_TAGS.items() for n in COLUMNS[part].split()}
    tags |= {names.plain(name): tag for tag, name in TAG_KEY_MAPPING.items()} | _OTHER_TAGS
    return str(tags.get(names.plain(column), ""))


def _items(cell: str, tag: str) -> list[str]:
    with suppress(ValueError):  # a reader leaves a list in a cell as JSON
        if isinstance(items := json.loads(cell), list):
            return _items(";".join(map(str, items)), tag) if tag == "KW" else list(map(str, items))
    if tag not in _SPLIT_AT_SEMICOLONS:
        return [cell]
    has_commas = tag[0] == "A" and ";" not in cell and "," in cell
    return [item.strip() for item in re.split(_BETWEEN_NAMES if has_commas else ";", cell)]


def _with_type(lines: Lines) -> Lines:
    kinds = [value for tag, value in lines if tag == "M3"]
    if codes := [kind for kind in kinds if re.fullmatch("[A-Z]{3,6}", kind)]:
        return [("TY", codes[0]), *(line for line in lines if line != ("M3", codes[0]))]
    found = (code for code, signs in _TYPES.items() if re.search(signs, " ".join(kinds).lower()))
    return [("TY", next(found, "JOUR")), *lines]


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
