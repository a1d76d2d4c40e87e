"""Write records as RIS, each with its label. A RIS record keeps its own lines, in their order."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from rispy import TAG_KEY_MAPPING

from trisim.data import names
from trisim.data.citations import COLUMNS, known, last_page, year
from trisim.io.formats.references import RIS

Lines = list[tuple[str, str]]  # each has a tag and a value

_KEYWORDS = {1: "trisim_relevant", 0: "trisim_irrelevant", None: "trisim_unlabelled"}
_ASREVIEW = {1: "ASReview_relevant", 0: "ASReview_irrelevant", None: "ASReview_not_seen"}
# These find what `labelled` added, even after Zotero wraps it in <p> or EndNote merges the notes.
_OURS = {
    "KW": re.compile(rf"[;, ]*\b({'|'.join(_KEYWORDS.values())})\b"),
    "N1": re.compile(
        r"(?m)^(?:<p>)?(?:trisim (?:id|label|rank|yes|no|reason|duplicate of): |duplicate_of: "
        rf"|{'|'.join(_ASREVIEW.values())}).*\n?"
    ),
}
_CITATION_TAGS = {
    "authors": "AU", "year": "PY", "journal": "JO", "volume": "VL", "issue": "IS", "pages": "SP",
    "last_page": "EP", "doi": "DO", "kind": "M3", "pmid": "AN",
}  # fmt: skip
# This maps a column's simplified name to its RIS tag. A column with no tag becomes a note.
_TAGS = {name: tag for part, tag in _CITATION_TAGS.items() for name in COLUMNS[part].split()}
_TAGS |= {names.plain(name): tag for tag, name in TAG_KEY_MAPPING.items()} | {
    "editor": "A2", "editors": "A2", "booktitle": "T2", "url": "UR", "link": "UR", "isbn": "SN",
    "journalabbreviation": "J2", "authorkeywords": "KW", "keywordsplus": "KW", "manualtags": "KW",
    "affiliations": "AD", "place": "CY", "publicationyear": "PY", "typeofreference": "M3",
    "fileattachments": "L1", "id": "", "title": "", "abstract": "", "label": "",
    "endofreference": "", "unknowntag": "",
}  # fmt: skip
_SPLIT_AT_SEMICOLONS = {"AU", "A1", "A2", "A3", "A4", "KW", "UR", "L1"}
_REPEATED = _SPLIT_AT_SEMICOLONS | {"N1", "AD", "SN", "L2", "M3"}
# BibTeX writes "Roe, A. and Poe, B.", Scopus "Roe A., Poe B." and PubMed's table "Roe A, Poe BC".
_BETWEEN_NAMES = r",? and |(?:(?<=[A-Z]\.)|(?<=[^A-Z] [A-Z])|(?<=[^A-Z] [A-Z]{2})), (?!Jr)"
_TYPES = {
    "CHAP": "chapter|section|incollection|inbook", "JOUR": "journal|^article",
    "CONF": "conference|proceedings", "BOOK": "book(?! review)", "THES": "thesis|dissertation",
    "RPRT": "^(?:tech)?report",
}  # fmt: skip


def read_lines(record: str) -> Lines:
    """Parse a RIS record into (tag, value) pairs, with TY first. Values keep their line breaks."""
    cells = re.split(f"(?m)^{RIS.tag}", record.lstrip())[1:]
    lines = list(zip(cells[::2], map(str.strip, cells[1::2]), strict=True))
    types = [line for line in lines if line[0] == "TY"] or [("TY", "GEN")]
    return lines and [*types, *(line for line in lines if line[0] != "TY")]


def from_fields(title: str, abstract: str, fields: Mapping[str, str]) -> Lines:
    """Build RIS lines for a record that was read from another format."""
    lines = [("TI", title), ("AB", abstract)]
    for name, cell in fields.items():
        tag, taken = _TAGS.get(names.plain(name)), dict(lines)
        if tag == "IS" and re.match(r"\d{4}-\d{3}[\dX]", cell):  # PubMed's tag for the ISSN
            tag = "SN"
        if not (known(cell) if tag else cell):
            continue
        if tag in _REPEATED and not (tag == "AU" and tag in taken):  # Scopus lists authors twice
            lines += [(tag, item) for item in _items(cell, tag)]
        elif not tag or tag in taken:
            lines.append(("N1", f"{name}: {cell}"))
        elif tag == "SP" and (pages := re.fullmatch(r"(\w+) *[-\N{EN DASH}]+ *(\w+)", cell)):
            lines += [("SP", pages[1]), ("EP", last_page(*pages.groups()))]
        else:
            lines.append((tag, cell))
    if "PY" not in dict(lines) and (dated := year(dict(lines).get("DA", ""))):
        lines.append(("PY", str(dated)))
    kinds = [value for tag, value in lines if tag == "M3"]
    codes = [kind for kind in kinds if re.fullmatch("[A-Z]{3,6}", kind)]  # such as JOUR or CHAP
    codes += [code for code, signs in _TYPES.items() if re.search(signs, " ".join(kinds).lower())]
    code = codes[0] if codes else "JOUR"
    return _safe(line for line in [("TY", code), *lines] if line != ("M3", code))


def labelled(lines: Lines, id: str, label: int | None, notes: Iterable[tuple[str, object]]) -> str:
    """Write a record as RIS with this label and these notes, replacing any earlier trisim label."""
    lines = _with_plain_year(_without_label(lines))
    own = dict(reversed(lines))
    added = [] if own.get("ID") else [("ID", id)]
    if "LB" in own:
        notes = [("label", "none" if label is None else label), *notes]
    elif label is not None:
        added.append(("LB", str(label)))
    added += [("KW", _KEYWORDS[label]), ("N1", _ASREVIEW[label])]
    if own.get("ID") not in (None, "", id):
        notes = [("id", id), *notes]
    added += [("N1", f"trisim {name}: {value}") for name, value in notes if value != ""]
    return "".join(f"{tag}  - {value}\n" for tag, value in [*lines, *_safe(added), ("ER", "")])


def label_in(record: str) -> tuple[str, str, str] | None:
    """Return the id, label and `duplicate_of` of a RIS record that trisim exported, or else None.

    The label is read from the first of these that exists: the "trisim label" note, the LB tag, and
    trisim's keyword (KW). The note and LB take priority because users may correct them.
    """
    lines = read_lines(record)
    if not (keyword := _OURS["KW"].search(_values(lines, "KW"))):
        return None
    own = dict(reversed(lines))
    notes = _values(lines, "N1").replace("duplicate_of: ", "trisim duplicate of: ")  # trisim 0.2
    noted = dict(re.findall(r"(?m)^(?:<p>)?trisim ([a-z ]+): (.*?)(?:</p>)?$", notes))
    by_keyword = {_KEYWORDS[1]: "1", _KEYWORDS[0]: "0"}.get(keyword[1], "")
    label = noted.get("label", own.get("LB", by_keyword)).removeprefix("none")
    return noted.get("id", own.get("ID", "")), label, noted.get("duplicate of", "")


def as_earlier(text: str) -> str:
    """Reword label tags such as "trisim_relevant" as "Earlier label in trisim: relevant".

    No program then mistakes the label of an earlier screening round for the current one.
    """
    mark = r"\b(trisim|ASReview)_((?:ir)?relevant|unlabelled|not_seen)\b"
    return re.sub(mark, r"Earlier label in \1: \2", text)


def _values(lines: Lines, wanted: str) -> str:
    return "\n".join(value for tag, value in lines if tag == wanted)


def _safe(lines: Iterable[tuple[str, str]]) -> Lines:
    """Drop empty values, and remove line breaks so that a user's text cannot pass for a tag."""
    return [(tag, " ".join(value.splitlines()).strip()) for tag, value in lines if value]


def _without_label(lines: Lines) -> Lines:
    """Remove the label, keywords and notes that an earlier trisim export added to a RIS record.

    A label that the user gave in ASReview is kept.
    """
    if not _OURS["KW"].search(_values(lines, "KW")):
        return [(tag, as_earlier(value) if tag == "N1" else value) for tag, value in lines]
    our_labels = () if "trisim label: " in _values(lines, "N1") else (("LB", "0"), ("LB", "1"))
    kept = []
    for tag, value in (line for line in lines if line not in our_labels):
        if ours := _OURS.get(tag):
            value = "\n".join(filter(str.strip, ours.sub("", value).splitlines())).lstrip("; ")
        if value or not ours:
            kept.append((tag, value))
    return kept


def _with_plain_year(lines: Lines) -> Lines:
    """Reduce PY to a year and move any full date to DA, as ASReview otherwise refuses the file."""
    kept = []
    for tag, value in lines:
        if tag == "PY" and not re.fullmatch("[0-9]+", value):
            kept += [("PY", str(year(value)))] if year(value) else []
            if re.fullmatch(r"\d*/*", value):  # "2019///" holds nothing but the year
                continue
            tag, value = ("N1", f"year: {value}") if "DA" in dict(lines) else ("DA", value)
        kept.append((tag, value))
    return kept


def _items(cell: str, tag: str) -> list[str]:
    """Split a cell into its authors, keywords or other items. The cell may be a JSON list."""
    with suppress(ValueError):
        if isinstance(items := json.loads(cell, strict=False), list):
            return _items(";".join(map(str, items)), tag) if tag == "KW" else list(map(str, items))
    if tag not in _SPLIT_AT_SEMICOLONS:
        return [cell]
    has_commas = tag[0] == "A" and ";" not in cell and "," in cell
    return re.split(_BETWEEN_NAMES if has_commas else ";", cell)
