"""Read references in tagged lines: RIS, PubMed, Web of Science, EndNote and RefWorks.

rispy is not used to parse, because it drops repeated lines and cannot read concatenated files.
Instead one pattern cuts the text into records, and Arrow builds all their fields at once.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rispy import TAG_KEY_MAPPING

from trisim.core.errors import InputError
from trisim.data.corpus import ORIGINAL
from trisim.data.notes import Notes
from trisim.io.formats.grids import HeaderFinder


class Dialect(NamedTuple):
    name: str
    start: str  # matches a record's first line
    tag: str  # matches the start of a line, and captures its tag
    fields: dict[str, str]  # the field's name, by tag


def _by_tag(**tags: str) -> dict[str, str]:
    return {tag: name for name, some in tags.items() for tag in some.split()}


# A word processor turns the spaces after a tag into no-break ones, and the hyphen into a dash.
_DASH = r"(?:[ \xa0]{1,2}-(?:[ \xa0]|$)|[ \xa0]{2}\N{EN DASH})"
RIS = Dialect(
    "RIS", rf" *TY{_DASH}.*", rf" ?([A-Z][A-Z0-9]){_DASH}",
    TAG_KEY_MAPPING | _by_tag(reference_id="ID", title="T1", abstract="N2", book_title="BT CT"),
)  # fmt: skip
PUBMED = Dialect(
    "PubMed", r"PMID- *\d+ *", r"(?=.{4}-)([A-Z][A-Z0-9]+)[ \xa0]*-(?:[ \xa0]|$|(?<=PMID-))",
    _by_tag(
        reference_id="PMID", title="TI", abstract="AB OAB", book_title="BTI", authors="FAU",
        date="DP", keywords="OT MH", journal_name="JT", article_ids="AID LID", volume="VI",
        number="IP", pages="PG", issn="IS", language="LA", publisher="PB", editors="FED",
        place_published="PL", author_address="AD", journal_abbreviation="TA",
        publication_type="PT", short_authors="AU",
    ),
)  # fmt: skip
WEB_OF_SCIENCE = Dialect(
    "Web of Science", r"PT +[A-Z]\w* *", r"([A-Z][A-Z0-9])(?: |$)",
    _by_tag(
        reference_id="UT", title="TI", abstract="AB", authors="AU", year="PY", doi="DI", pmid="PM",
        keywords="DE", keywords_plus="ID", journal_name="SO", volume="VL", number="IS",
        start_page="BP", end_page="EP", issn="SN", language="LA", publisher="PU", editors="BE",
        document_type="DT",
    ),
)  # fmt: skip
_ENDNOTE = Dialect(
    "EndNote", r"%0 .*", r"(%\S)(?: |$)",
    _by_tag(
        reference_id="%M", title="%T", abstract="%X", authors="%A", year="%D", doi="%R",
        keywords="%K", journal_name="%J", label="%F", volume="%V", number="%N", pages="%P",
        reference_type="%0", editors="%E", book_title="%B", publisher="%I", issn="%@",
        place_published="%C", urls="%U", notes="%Z", language="%G", author_address="%+",
    ),
)  # fmt: skip
_REFWORKS = Dialect(
    "RefWorks", r"RT [A-Z][A-Za-z ,/]+", WEB_OF_SCIENCE.tag,
    _by_tag(
        reference_id="ID", title="T1", abstract="AB", authors="A1", year="YR", doi="DO",
        keywords="K1", journal_name="JF", volume="VO", number="IS", start_page="SP", end_page="OP",
        reference_type="RT", editors="A2", book_title="T2", publisher="PB", issn="SN",
        place_published="PP", urls="UL", notes="NO", language="LA", author_address="AD",
    ),
)  # fmt: skip
_DIALECTS = RIS, PUBMED, WEB_OF_SCIENCE, _ENDNOTE, _REFWORKS
_LISTS = {
    "authors", "first_authors", "secondary_authors", "tertiary_authors", "subsidiary_authors",
    "short_authors", "editors", "keywords", "notes", "urls", "article_ids", "author_address",
    "issn", "file_attachments1", "file_attachments2", "publication_type", "AF",
}  # fmt: skip
_REFUSED = {
    "BibTeX": r"^[ \t]*@[A-Za-z]+ *\{[^\s,]*,\s*[\w-]+ *=",
    "EndNote's XML": r"<xml>\s*<records>",
    "PubMed's XML": r"<PubmedArticle(?:Set)?>",
    "PubMed's text for reading": r"\A\s*1[.:] (?s:.*?)\bPMID: \d+",
    "Ovid's tagged text": r"^<\d+>\s*\n(?:VN|UI|AN|DB)  - ",
    "Scopus's plain text": r"\A\s*Scopus\nEXPORT DATE",
}
_HEAD = 1 << 17  # the first record must start within this many bytes
_FIRST_RECORD = "|".join([*(rf"^{d.start}\n\s*^{d.tag}" for d in _DIALECTS), rf"^ER{_DASH} *$"])
_CLOSING = re.compile(rf" ?ER(?: *-? *|{_DASH}[ \xa0]*|  -.*)(?=\n)")
_CLOSED = RIS, WEB_OF_SCIENCE  # the dialects that end each record with a closing line
# Concatenating files that lack a final line break makes a record start in mid-line. These patterns
# find such records. Each begins with fixed text, which makes the search several times as fast.
_JOINTS = r"TY  - (?<=.{7})[A-Z]+ *\n", r"PMID-(?<=.{6}) ?\d+\nOWN ", r"%0 (?<=.{4})[A-Z][\w ]+\n%"
_NEXT_FILE = r"FN .*\s+VR |Provider: |\d+\.\s+TY  -|<\?xml|" + _REFUSED["BibTeX"]
_TEXT_TAG = r"\s*(?:(?:TI|T1|AB|N2) +\S|%[TX] )"
_BOILERPLATE = r"\s*(?:\d+\.|<\d+>|Record #\d.*|Link to .*|(?:FN|VR|EFFN) .*|E[RF]\b.*)?\s*"


def _record_pattern(dialect: Dialect) -> str:
    """Build a pattern that captures one record, up to its closing line or the next record."""
    start = rf"{dialect.start}\n"
    end = "|".join([*(rf"{other.start}\n" for other in _DIALECTS), _NEXT_FILE])
    if dialect in _CLOSED:  # with a closing line, other formats' starts can be ignored
        end = rf"{_CLOSING.pattern}|{start}|FN .*\s+VR "
    elif dialect is not PUBMED:
        end += f"|T[I1]{_DASH}"  # a RIS record whose TY comes late
    else:
        end += r"|\n(?=\S)(?![A-Z0-9 ]{4}-)"  # a blank line, and then a line with no tag
    body = rf"(?:(?!{end}).*\n)*+"
    if dialect is RIS:
        # A RIS record's TY line may be late or missing. Another tag therefore starts a record if it
        # is a title or abstract, or if more tags follow. That excludes Ovid's search strategy.
        tag = f"[A-Z][A-Z0-9]{_DASH}"
        start += rf"|(?=(?:TI|T1|AB|N2){_DASH}|(?!ER){tag}.*(?:\n.+)*?\n+{tag}){body}(?:{start})?"
    return f"^((?:{start}){body})"


def parse_references(data: bytes, finder: HeaderFinder, notes: Notes) -> pd.DataFrame | None:
    """Return a table with a row for each reference, or None if the text holds no references."""
    head = data[:_HEAD].decode(errors="ignore")
    is_table = finder.hits(re.split(r"[,;|\t]", head.lstrip().partition("\n")[0]))
    first = re.search(_FIRST_RECORD, head, re.MULTILINE)
    if is_table and (not first or head.count('"', 0, first.start()) % 2):  # within a quoted cell
        return None
    _refuse_other_formats(head)
    if not first:
        return None
    if is_table:
        raise InputError("holds a table, and then tagged records. Save each in its own file.")
    text = data.decode() + "\n"
    for joint in _JOINTS:
        text = re.sub(joint, r"\n\g<0>", text)
    # The split gives each gap between records, then one group per format, of which one matched.
    parts = re.split("|".join(map(_record_pattern, _DIALECTS)), text, flags=re.MULTILINE)
    gaps, *columns = (parts[n :: len(_DIALECTS) + 1] for n in range(len(_DIALECTS) + 1))
    notes.add_count("skipped {} above the first record", _count_strays(gaps[0]), "line")
    strays = _count_strays("\n".join(gaps[1:]))
    notes.add_count("skipped {} outside any record", strays, "line", risky=True)
    tables = []
    for dialect, column in zip(_DIALECTS, columns, strict=True):
        records = {row: record for row, record in enumerate(column, 1) if record}
        if dialect in _CLOSED and not all(_CLOSING.match(gaps[row]) for row in records):
            raise InputError("a record lacks its closing line, 'ER'. Export the file again.")
        if any(map(_has_two_titles, records.values())):
            raise InputError("two records are run together. Export the file again.")
        if records:
            tables.append(_cells(dialect, list(records.values())).set_axis(list(records)))
            notes.add_count("found {}", len(records), f"{dialect.name} record")
    return pd.concat(tables).sort_index().fillna("") if tables else None


def _refuse_other_formats(text: str) -> None:
    for name, pattern in _REFUSED.items():
        if re.search(pattern, text, re.MULTILINE):
            raise InputError(f"holds {name}, which trisim does not read. Export as RIS instead.")


def _count_strays(text: str) -> int:
    """Count the lines that belong to no record. Refuse the file if one is a title or abstract."""
    _refuse_other_formats(text)
    lines = Counter(text.splitlines())
    for line in filter(re.compile(_TEXT_TAG).match, lines):
        raise InputError(f"the line {line[:60]!r} belongs to no record. Export the file again.")
    return sum(times for line, times in lines.items() if not re.fullmatch(_BOILERPLATE, line))


def _has_two_titles(record: str) -> bool:
    """Whether a record repeats its title or id tag. A record that starts with TY is not checked."""
    tags = [] if "TY" in record[:4] else re.findall(r"\n(TI|T1|ID)  ?-", "\n" + record)
    return len(tags) > len(set(tags))


def _cells(dialect: Dialect, records: list[str]) -> pd.DataFrame:
    """Parse records into columns. Lists become JSON, and other repeats are joined by spaces."""
    split = re.compile(rf"\n(?:{dialect.tag})?", re.MULTILINE).split
    pieces = pa.array([split("\n" + r.strip())[1:] for r in records], pa.list_(pa.large_string()))
    codes, tags = pd.Series(pieces.values[::2], dtype=str).factorize()
    lines = pd.DataFrame({"record": pc.list_parent_indices(pieces)[::2]})
    names = pd.Categorical([dialect.fields.get(tag, tag) for tag in tags])
    lines["name"] = pd.Series(names.take(codes, allow_fill=True)).ffill()
    lines["value"] = pd.Series(pieces.values[1::2], dtype=str).str.strip()
    # In a list, a line with no tag is a further item, unless the dialect wraps long items.
    wrapped = {PUBMED.name: _LISTS, WEB_OF_SCIENCE.name: {"keywords"}}.get(dialect.name, set())
    lines["item"] = ((codes >= 0) | lines["name"].isin(_LISTS - wrapped)).cumsum()
    items = _joined(lines[lines["value"] != ""], "item", " ")

    blank = pd.Series(index=range(len(records)), dtype=str)
    cells = {"title": blank, "abstract": blank}
    for name, some in items.groupby("name", sort=False):
        if name in _LISTS:
            escaped = some["value"].str.replace("\\", "\\\\").str.replace('"', '\\"')
            some = _joined(some.assign(value=escaped.str.replace("\t", " ")), "record", '", "')
            some["value"] = '["' + some["value"] + '"]'
        elif not some["record"].is_unique:  # AB and N2 often hold the same abstract
            some = _joined(some.drop_duplicates(["record", "value"]), "record", " ")
        cells[str(name)] = some.set_index("record")["value"].reindex(blank.index)
    for other in "book_title", "translated_title":
        cells["title"] = cells["title"].fillna(cells.get(other, blank))
    if dialect is RIS:
        cells[ORIGINAL] = pd.Series(records, dtype=str)
    if dialect is PUBMED:  # PubMed has authors' full names only since 2002
        cells["authors"] = cells.get("authors", blank).fillna(cells.pop("short_authors", blank))
        cells["doi"] = cells.get("article_ids", blank).str.extract(r'"([^"]+) \[doi\]"')[0]
        cells.update(pmid=cells["reference_id"], year=cells.get("date", blank).str[:4])
    return pd.DataFrame(cells)


def _joined(lines: pd.DataFrame, key: str, separator: str) -> pd.DataFrame:
    """Merge consecutive lines that have the same `key` into one row, joining their values."""
    starts = np.flatnonzero(np.diff(lines[key], prepend=-1))
    values = pa.chunked_array(pa.array(lines["value"])).combine_chunks()
    runs = pa.LargeListArray.from_arrays(np.append(starts, len(lines)), values)
    joined = pc.binary_join(runs, pa.scalar(separator, pa.large_string()))
    return lines[["record", "name"]].iloc[starts].assign(value=pd.array(joined, dtype=str))
