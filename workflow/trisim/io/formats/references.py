"""Bibliographic records in tagged lines: RIS, PubMed, Web of Science, EndNote and RefWorks.

rispy reads two of these, but keeps only the first of repeated lines, and not joined files.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import pandas as pd

from trisim.core.errors import InputError
from trisim.data.corpus import ORIGINAL
from trisim.data.notes import Notes
from trisim.io.formats.header import HeaderFinder
from trisim.io.formats.records import Fields, text_cells

Lines = list[tuple[str, str]]  # tag and value


@dataclass(frozen=True)
class Dialect:
    name: str
    start: str  # a record's first line
    line: str  # a line with a tag
    fields: Mapping[str, str]  # by tag. RIS has more, which rispy names
    closing: str = ""

    @cached_property
    def names(self) -> dict[str, str]:
        from rispy import TAG_KEY_MAPPING

        return {**(TAG_KEY_MAPPING if self.name == "RIS" else {}), **self.fields}


def _fields(**tags: str) -> dict[str, str]:
    return {tag: name for name, some in tags.items() for tag in some.split()}


WEB_OF_SCIENCE = _fields(
    reference_id="UT", title="TI", abstract="AB", authors="AU", year="PY", doi="DI", pmid="PM",
    keywords="DE", keywords_plus="ID", journal_name="SO", volume="VL", number="IS",
    start_page="BP", end_page="EP", issn="SN", language="LA", publisher="PU", editors="BE",
    document_type="DT",
)  # fmt: skip
_DIALECTS = (
    Dialect(
        "RIS", r" *TY  ?-(?: .*)?", r" ?([A-Z][A-Z0-9])  ?-(?: |$)",
        _fields(reference_id="ID", title="TI T1", abstract="AB N2", book_title="BT CT"), "ER  - ",
    ),
    Dialect(
        "PubMed", r"PMID- *\d+ *", r"(?=.{4}-)([A-Z][A-Z0-9]+) *-(?: |$|(?<=PMID-))",
        _fields(
            reference_id="PMID", title="TI", abstract="AB OAB", book_title="BTI", authors="FAU",
            date="DP", keywords="OT MH", journal_name="JT", article_ids="AID LID", volume="VI",
            number="IP", pages="PG", issn="IS", language="LA", publisher="PB", editors="FED",
            place_published="PL", author_address="AD", journal_abbreviation="TA",
            publication_type="PT", short_authors="AU",
        ),
    ),
    Dialect("Web of Science", r"PT +[A-Z]\w* *", r"([A-Z][A-Z0-9])(?: |$)", WEB_OF_SCIENCE, "ER"),
    Dialect(
        "EndNote", r"%0 .*", r"(%\S)(?: |$)",
        _fields(
            reference_id="%M", title="%T", abstract="%X", authors="%A", year="%D", doi="%R",
            keywords="%K", journal_name="%J", label="%F", volume="%V", number="%N", pages="%P",
            reference_type="%0", editors="%E", book_title="%B", publisher="%I", issn="%@",
            place_published="%C", urls="%U", notes="%Z", language="%G", author_address="%+",
        ),
    ),
    Dialect(
        "RefWorks", r"RT [A-Z][A-Za-z ,/]+", r"([A-Z][A-Z0-9])(?: |$)",
        _fields(
            reference_id="ID", title="T1", abstract="AB", authors="A1", year="YR", doi="DO",
            keywords="K1", journal_name="JF", volume="VO", number="IS", start_page="SP",
            end_page="OP", reference_type="RT", editors="A2", book_title="T2", publisher="PB",
            issn="SN", place_published="PP", urls="UL", notes="NO", language="LA",
            author_address="AD",
        ),
    ),
)  # fmt: skip
_FIRST_RECORD = "|".join(rf"^{d.start}\n\s*^{d.line}" for d in _DIALECTS)
_START = re.compile("|".join(f"^({dialect.start})$" for dialect in _DIALECTS), re.MULTILINE)
# A search is several times as fast if its pattern starts with a character, not with an assertion.
_CLOSING = re.compile(r"\n ?ER(?: *-? *|  -.*)$", re.MULTILINE)
_NEXT_FILE = re.compile(r"\n(?=FN .*\s+VR |Provider: |\d+\.\s+TY  -)")
_PUBMED_END = re.compile(rf"\n\n(?=\S)(?![A-Z0-9 ]{{4}}-)|{_NEXT_FILE.pattern}")
# Where a file that lacked its last line end was joined to the next.
_JOINT = re.compile(r"T(?<=.T)Y  - [A-Z]+ *\n|P(?<=.P)MID- ?\d+\nOWN |%(?<=.%)0 [A-Z][A-Za-z ]+\n%")
# A word processor turns the hyphen after a tag into a dash.
_TYPESET = re.compile(r"\N{EN DASH}(?<=^[A-Z][A-Z0-9 ]{3}.) ?", re.MULTILINE)
_UNBROKEN_TAG = re.compile(r"^(?=.{0,5}\xa0).{1,6}", re.MULTILINE)
_RIS_END = re.compile(r"(\n ?ER  ?-.*)")
_RIS_TAG = re.compile(f"^{_DIALECTS[0].line}", re.MULTILINE)
_TEXT_TAG = re.compile(r"\s*(?:(?:TI|T1|AB|N2) +\S|%[TX] )")
_BOILERPLATE = re.compile(
    r"\s*(?:\d+\.|<\d+>|Record #\d.*|Link to .*|(?:FN|VR) .*|E[RF]\b.*|EFFN .*)?\s*"
)
_REFUSED = {
    "BibTeX": r"^[ \t]*@[A-Za-z]+ *\{[^\s,]*,\s*[\w-]+ *=",
    "EndNote's XML": r"<xml>\s*<records>",
    "PubMed's XML": r"<PubmedArticle(?:Set)?>",
    "PubMed's text for reading": r"\A\s*1[.:] (?s:.*?)\bPMID: \d+",
    "Ovid's tagged text": r"^<\d+>\s*\n(?:VN|UI|AN|DB)  - ",
    "Scopus's plain text": r"\A\s*Scopus\nEXPORT DATE",
}
_LISTS = {
    "authors", "first_authors", "secondary_authors", "tertiary_authors", "subsidiary_authors",
    "short_authors", "editors", "keywords", "notes", "urls", "article_ids", "author_address",
    "issn", "file_attachments1", "file_attachments2", "publication_type", "AF",
}  # fmt: skip
_HEAD = 1 << 17


def parse_references(data: bytes, finder: HeaderFinder, notes: Notes) -> pd.DataFrame | None:
    """A row for each record, or None if this is some other text."""
    head = _repaired(data[:_HEAD].decode(errors="ignore"))
    is_table = finder.hits(re.split(r"[,;|\t]", head.lstrip().partition("\n")[0]))
    first = re.search(_FIRST_RECORD, head, re.MULTILINE)
    if is_table and (not first or head.count('"', 0, first.start()) % 2):  # within a quoted cell
        return None
    text = data.decode() if first else head
    for name, pattern in _REFUSED.items():
        if re.search(pattern, text, re.MULTILINE):
            raise InputError(f"holds {name}, which trisim does not read. Export as RIS instead.")
    if not first:
        return None
    if is_table:
        raise InputError("holds a table, and then tagged records. Save each in its own file.")
    records = list(_records(_repaired(text), notes))
    for name, number in Counter(dialect.name for dialect, _ in records).items():
        notes.add_count("found {}", number, f"{name} record")
    cells = text_cells(pd.DataFrame([_named(*record) for record in records], dtype=object))
    if any(dialect.name == "RIS" for dialect, _ in records):
        cells[ORIGINAL] = [write_lines(lines) if d.name == "RIS" else "" for d, lines in records]
    return cells


def read_lines(record: str, dialect: Dialect = _DIALECTS[0]) -> Lines:
    """One record's tags and values. A value keeps its line breaks."""
    cells = re.split(f"(?m)^{dialect.line}", record)[1:]
    return list(zip(cells[::2], cells[1::2], strict=True))


def write_lines(lines: Lines) -> str:
    return "".join(f"{tag}  - {value.strip()}\n" for tag, value in lines)


def _repaired(text: str) -> str:
    """Undo what word processors and joining do to tags, and start each RIS record with its type."""
    if "\xa0" in text:
        text = _UNBROKEN_TAG.sub(lambda tag: tag[0].replace("\xa0", " "), text)
    parts = _RIS_END.split(_JOINT.sub(r"\n\g<0>", _TYPESET.sub("- ", text)))
    parts[:-1:2] = map(_type_first, parts[:-1:2])
    return "".join(parts)


def _type_first(text: str) -> str:
    """`text` is what stands before a closing line. If it is not plainly one record, it is left."""
    first = _RIS_TAG.search(text)
    if not first or first[1] == "TY":
        return text
    starts = list(_START.finditer(text))
    tags = [tag for tag, _ in groupby(_RIS_TAG.findall(text))]
    if len(starts) > 1 or max(map(tags.count, ("TI", "T1", "ID"))) > 1:
        return text
    above, record = text[: first.start()], text[first.start() :]
    if not starts:
        return f"{above}TY  - GEN\n{record}"
    early = text[first.start() : starts[0].start()]
    # Ovid writes a stray tag between records, followed by its search strategy.
    lines = list(filter(str.strip, early.splitlines()))
    is_record = all(map(_RIS_TAG.match, lines)) or any(map(_TEXT_TAG.match, lines))
    if starts[0].lastindex != 1 or not (is_record or "\n\n" not in early):
        return text
    return f"{above}{starts[0][0]}\n{early}{text[starts[0].end() + 1 :]}"


def _records(text: str, notes: Notes) -> Iterator[tuple[Dialect, Lines]]:
    """Each record's lines. Nothing that could be a title or an abstract is lost."""
    starts = list(_START.finditer(text))
    strays = _count_strays(text[: starts[0].start()])
    notes.add_count("skipped {} above the first record", strays, "line")
    strays, position = 0, 0
    while position < len(starts):
        start, position = starts[position], position + 1
        dialect = _DIALECTS[(start.lastindex or 1) - 1]
        # Before a record's closing line, what looks like another format's start is its text.
        closed = dialect.closing and _CLOSING.search(text, start.end())
        while closed and position < len(starts) and starts[position].start() < closed.start():
            closed = None if starts[position].lastindex == start.lastindex else closed
            position += 1
        if dialect.closing and not closed:
            raise InputError(
                f"a record lacks its closing line, {dialect.closing!r}. Export the file again."
            )
        end = starts[position].start() if position < len(starts) else len(text)
        if not dialect.closing:
            ending = _PUBMED_END if dialect.name == "PubMed" else _NEXT_FILE
            closed = ending.search(text, start.end(), end)
        strays += _count_strays(text[closed.end() : end]) if closed else 0
        body = text[start.start() : closed.start() if closed else end].strip()
        yield dialect, read_lines(body, dialect)
    notes.add_count("skipped {} outside any record", strays, "line", risky=True)


def _count_strays(between: str) -> int:
    lines = [line for line in between.splitlines() if not _BOILERPLATE.fullmatch(line)]
    for line in filter(_TEXT_TAG.match, lines):
        raise InputError(f"the line {line[:60]!r} belongs to no record. Export the file again.")
    return len(lines)


def _named(dialect: Dialect, lines: Lines) -> Fields:
    values: dict[str, list[str]] = {}
    fields, wraps = dialect.names, dialect.name == "PubMed"  # there a list's long item is wrapped
    for tag, value in lines:
        items, value = values.setdefault(name := fields.get(tag, tag), []), value.strip()
        if name in _LISTS and not wraps and tag != "DE":  # Web of Science wraps its keywords too
            items += filter(None, map(str.strip, value.split("\n")))
        elif value:
            is_tidy = value.isprintable() and "  " not in value  # splitting is slow
            items.append(value if is_tidy else " ".join(value.split()))
    record: Fields = {"title": "", "abstract": ""}
    record |= {n: v if n in _LISTS else " ".join(dict.fromkeys(v)) for n, v in values.items()}
    record["title"] = record["title"] or record.get("book_title") or record.get("translated_title")
    if "short_authors" in record:  # PubMed has full names only since 2002
        record.setdefault("authors", record.pop("short_authors"))
    if dois := [item for item in values.get("article_ids", ()) if item.endswith(" [doi]")]:
        record["doi"] = dois[0].removesuffix(" [doi]")
    if dialect.name == "PubMed":
        record |= {"pmid": record["reference_id"], "year": record.get("date", "")[:4]}
    return record
