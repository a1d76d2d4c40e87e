"""Write records as RIS, each with its label. A RIS record keeps its own lines, in their order."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from trisim.data import names
from trisim.data.citations import COLUMNS, known, year
from trisim.io.formats.references import Lines, read_lines, write_lines

KEYWORD = "trisim_"  # and then one of VERDICTS
VERDICTS = {1: "relevant", 0: "irrelevant", None: "unlabelled"}
_ASREVIEW = {1: "ASReview_relevant", 0: "ASReview_irrelevant", None: "ASReview_not_seen"}
_EARLIER_ROUND = re.compile(r"trisim (?:id|rank|yes|no|reason|duplicate of): |duplicate_of: ")
_CITATION_TAGS = {
    "authors": "AU", "year": "PY", "journal": "JO", "volume": "VL", "issue": "IS", "pages": "SP",
    "last_page": "EP", "doi": "DO", "kind": "M3",
}  # fmt: skip
_OTHER_TAGS = {
    "editor": "A2", "editors": "A2", "booktitle": "T2", "url": "UR", "link": "UR", "isbn": "SN",
    "journalabbreviation": "J2", "authorkeywords": "KW", "keywordsplus": "KW", "manualtags": "KW",
    "affiliations": "AD", "place": "CY", "publicationyear": "PY", "typeofreference": "M3",
    "id": "", "title": "", "abstract": "", "label": "", "endofreference": "", "unknowntag": "",
}  # fmt: skip
_SPLIT_AT_SEMICOLONS = {"AU", "A1", "A2", "A3", "A4", "KW", "UR"}
_REPEATED = _SPLIT_AT_SEMICOLONS | {"N1", "AD", "SN", "L1", "L2", "M3"}
_TYPES = {
    "CHAP": "chapter|section|incollection|inbook", "JOUR": "journal|^article",
    "CONF": "conference|proceedings", "BOOK": "book", "THES": "thesis|dissertation",
    "RPRT": "^(?:tech)?report",
}  # fmt: skip


def from_fields(title: str, abstract: str, fields: Mapping[str, str]) -> Lines:
    """A record that came in another format. A field that RIS has no tag for becomes a note."""
    lines = [("TI", title), ("AB", abstract)]
    for name, cell in fields.items():
        tag = _tag(name)
        if not (known(cell) if tag else cell):
            continue
        if tag in ("PY", "DA") and year(cell):
            # ASReview refuses a whole file if one PY is more than a number.
            found = [("PY", str(year(cell))), ("DA", cell)][: 1 if cell == str(year(cell)) else 2]
            lines += [line for line in found if line[0] not in dict(lines)]
        elif tag in _REPEATED:
            lines += [(tag, item) for item in _items(cell, tag)]
        elif tag in ("", "PY") or tag in dict(lines):
            lines.append(("N1", f"{name}: {cell}"))
        elif tag == "SP" and (pages := re.fullmatch(r"(\w+) *[-\N{EN DASH}]+ *(\w+)", cell)):
            first, last = pages.groups()
            if first.isdecimal() and last.isdecimal():  # PubMed writes 1223-9
                last = first[: max(0, len(first) - len(last))] + last
            lines += [("SP", first), ("EP", last)]
        else:
            lines.append((tag, cell))
    # After a line break, users' text could pass for a tag.
    return _with_type([(tag, _one_line(value)) for tag, value in lines if value])


def labelled(lines: Lines, id: str, label: int | None, notes: Iterable[tuple[str, object]]) -> str:
    """The record with this label, in place of any from an earlier round, and these notes."""
    lines = _without_label(lines)
    own = dict(reversed(lines))
    added = [] if own.get("ID") else [("ID", id)]
    if label is not None and "LB" not in own:
        added.append(("LB", str(label)))
    added += [("KW", KEYWORD + VERDICTS[label]), ("N1", _ASREVIEW[label])]
    if own.get("ID") not in (None, "", id):
        notes = [("id", id), *notes]
    added += [("N1", f"trisim {name}: {value}") for name, value in notes if value != ""]
    return write_lines([*lines, *((tag, _one_line(value)) for tag, value in added)]) + "ER  - \n"


def label_in(record: str) -> tuple[str, int | None] | None:
    """The id and the label that `labelled` gave a record, or None if it gave none."""
    lines = [(tag, value.strip()) for tag, value in read_lines(record)]
    ids = [value.removeprefix("trisim id: ") for _, value in lines if value[:11] == "trisim id: "]
    for label, verdict in VERDICTS.items():
        if ("KW", KEYWORD + verdict) in lines:
            return (*ids, dict(lines).get("ID", ""))[0], label
    return None


def _without_label(lines: Lines) -> Lines:
    keywords = {KEYWORD + verdict: label for label, verdict in VERDICTS.items()}
    earlier = {str(keywords[v]) for _, value in lines for v in value.split() if v in keywords}
    kept = []
    for tag, value in ((tag, value.strip()) for tag, value in lines):
        note = re.sub("^<p>|</p>$", "", value) if tag == "N1" else ""  # as Zotero wraps them
        if tag == "KW" and earlier:  # EndNote puts all the keywords under one tag, a line each
            if others := [word for word in value.split("\n") if word.strip() not in keywords]:
                kept.append((tag, "\n".join(others)))
        elif note in _ASREVIEW.values():
            if not earlier:  # so it is the user's own work, which must not pass for our label
                kept.append((tag, "Earlier label in " + note.replace("_", ": ", 1)))
        elif not (earlier and _EARLIER_ROUND.match(note)) and (tag != "LB" or value not in earlier):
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
            return list(map(str, items))
    if tag not in _SPLIT_AT_SEMICOLONS:
        return [cell]
    is_bibtex = tag[0] == "A" and ";" not in cell and "," in cell
    return [item.strip() for item in cell.split(" and " if is_bibtex else ";")]


def _with_type(lines: Lines) -> Lines:
    kinds = [value for tag, value in lines if tag == "M3"]
    if codes := [kind for kind in kinds if re.fullmatch("[A-Z]{3,6}", kind)]:
        return [("TY", codes[0]), *(line for line in lines if line != ("M3", codes[0]))]
    found = (code for code, signs in _TYPES.items() if re.search(signs, " ".join(kinds).lower()))
    return [("TY", next(found, "JOUR")), *lines]


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
