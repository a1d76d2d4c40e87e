"""What a record says about the work that it cites, in a form that databases agree on."""

import html
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple, Self

import pandas as pd

from trisim.data import names
from trisim.data.cells import as_text

# What databases and reference managers call each part of a citation, best first.
COLUMNS = {
    "authors": "authors author firstauthors authorfullnames authorsprimary authornames au 著者",
    "year": "year publicationyear pubyear publishedyear py date publicationdate 出版年",
    "journal": "journal journalname publicationtitle sourcetitle secondarytitle alternatetitle3 "
    "alternatetitle2 alternatetitle1 journalbook periodicalfull booktitle",
    "volume": "volume vl vi",
    "issue": "issue number ip is",
    "pages": "pages page pagination startpage pagestart sp bp pg",
    "last_page": "endpage pageend ep",
    "doi": "doi di do doilink doiurl",
    "pmid": "pmid pubmedid",
    "kind": "typeofwork documenttype publicationtype typeofreference entrytype itemtype "
    "referencetype",
}
_PLACEHOLDER = (
    r"[-\[( .?]*(?:n/?a|nan|null|none|unknown|anon(?:ymous)?|no authors?\b.{0,20}|not available"
    r"|(?:no abstract|abstract (?:not |un)available)\b.{0,30})?[\]),.]*"
)
_MARKUP = re.compile(r"</?(?:i|b|em|su[bp]|inf|p|scp|italic|bold)>|\\[a-z]+(?=\{)|[{}]")
# C++ is not C#, nor 1.5 15, nor <65 >65. The ranges add the vowel signs of Indic scripts and Thai.
_WORD = re.compile(r"\d+(?:\.\d+)?|(?:[^\W\d_]+|[\u0900-\u0963\u0981-\u0ece])+|[+#]|[<>≤≥](?= ?\d)")
_SYMBOL = re.compile(r"[^\x00-\x7f\w]")
_PUNCTUATION = bytes(code for code in range(128) if not _WORD.match(chr(code)))
_GREEK = {
    code: f" {unicodedata.name(chr(code)).split()[-1].lower()} " for code in range(0x3B1, 0x3CA)
}
_FOLDED = dict.fromkeys(range(0x300, 0x370), "") | _GREEK | str.maketrans("øłđıß", "oldis")
# Databases append notes such as "[Review] [16 refs] [French]", "[Erratum appears in ...]" or the
# title in its own language. "[Erratum]" and "[Part 2]" are no such notes.
_NOTES = re.compile(
    r"(?<=.)\[(?:published )?(?:erratum|retraction|comment) (?:appears )?in\b.*"
    r"|(?<=.)(?:\[(?!errat|corr|retract|comment|repl|respon|author|part\b)[^][]*\][ .]*)+$",
    re.IGNORECASE,
)
_COPYRIGHT = re.compile(r"©|\([Cc]\) (?:19|20)\d\d|Copyright\b|\(PsycI")
_INITIALS = re.compile(r"\b[A-Z]{1,3}\b(?<![A-Z]{3},)(?<![A-Z]{2},)")
_PARTICLES = {"and", "et", "al", "van", "von", "der", "den", "de", "del", "la", "le", "da", "di"}
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]*\w")
# A spreadsheet turns "3-10" into a date, and an import can cut "Suppl 1:S22-9" to "Suppl-9".
_NO_PAGES = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\d p|^(?:suppl|t)-")
_KINDS = {
    "notice": "errat|correction|retract",
    "conference": "conf|proceedings|cpaper|meeting|^abst",
    "thesis": "thes|dissert",
    "preprint": "preprint|unpb",
    "article": "jour|article",
}


class Citation(NamedTuple):
    """Every part is empty, or 0, if it is not known."""

    title: tuple[str, ...]
    bare_title: tuple[str, ...]  # without a database's notes
    abstract: str  # its letters and digits
    authors: tuple[str, ...]  # the words of their names, without initials
    year: int
    journal: tuple[str, ...]
    volume: int
    issue: int
    pages: tuple[int, int]
    doi: str
    pmid: int
    kind: str

    @classmethod
    def of(cls, title: str, abstract: str, cells: Mapping[str, str]) -> Self:
        dated, volume = year(cells["year"]), _number(cells["volume"])
        kind = cells["kind"].lower()
        # A copyright line is cut off only near the end, since an abstract may be about copyright.
        if notice := _COPYRIGHT.search(abstract, max(len(abstract) // 2, len(abstract) - 500)):
            abstract = abstract[: notice.start()]
        return cls(
            words(known(title)),
            words(without_notes(title)),
            letters(known(abstract)),
            authors(cells["authors"]),
            dated,
            words(re.sub(r"\(.*?\)|\[.*?\]", "", cells["journal"])),
            volume if abs(volume - dated) > 1 else 0,  # Scopus fills a missing one with the year
            _number(cells["issue"]),
            pages(f"{cells['pages']}-{cells['last_page']}"),
            doi(cells["doi"]),
            _number(cells["pmid"]),
            next((name for name, signs in _KINDS.items() if kind and re.search(signs, kind)), ""),
        )


def citation_columns(fields: pd.DataFrame) -> pd.DataFrame:
    """A column of text for each of `COLUMNS`. Where files name it differently, each fills gaps."""
    found = pd.DataFrame("", fields.index, list(COLUMNS), dtype=str)
    for part, usual in COLUMNS.items():
        for wanted in usual.split():
            for name in (name for name in fields if names.plain(str(name)) == wanted):
                cells = as_text(fields[name])
                cells = cells.mask(cells.str.fullmatch(_PLACEHOLDER, case=False), "")
                found[part] = found[part].where(found[part] != "", cells)
    return found


def known(text: str) -> str:
    """The text, unless it only says that there is none."""
    return "" if len(text) < 60 and re.fullmatch(_PLACEHOLDER, text.lower()) else text


def words(text: str) -> tuple[str, ...]:
    """Words and numbers, without case, accents, punctuation or markup."""
    return tuple(_WORD.findall(_folded(text)))


def letters(text: str) -> str:
    """`words` run together, but several times as fast."""
    text = _folded(text)
    text = text if text.isascii() else _SYMBOL.sub("", text)
    return text.encode().translate(None, _PUNCTUATION).decode()


def without_notes(title: str) -> str:
    return _NOTES.sub("", title) if "[" in title else known(title)


def authors(cell: str) -> tuple[str, ...]:
    found = words(_INITIALS.sub("", cell[:300])) or words(cell[:300])
    return tuple(w for w in found if w not in _PARTICLES and (len(w) > 1 or not w.isascii()))


def year(cell: str) -> int:
    found = re.search(r"(?<!\d)(?:1[5-9]|20)\d\d", cell)
    return int(found[0]) if found else 0


def pages(cell: str) -> tuple[int, int]:
    numbers = re.findall(r"\d{1,12}", cell)[:2]
    if not numbers or _NO_PAGES.search(cell):
        return 0, 0
    return int(numbers[0]), int(last_page(numbers[0], numbers[-1]))


def last_page(first: str, last: str) -> str:
    """The last page in full, where PubMed writes "1223-9" or "S112-8"."""
    return first[: max(0, len(first) - len(last))] + last if last.isdecimal() else last


def doi(cell: str) -> str:
    found = _DOI.search(cell.lower().replace("%2f", "/").replace("\\", ""))
    return found[0] if found else ""


def _folded(text: str) -> str:
    if "&" in text or "<" in text or "{" in text:
        text = _MARKUP.sub("", html.unescape(text)).replace("&", " and ")
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text.replace("™", "")).lower()
    return re.sub(r"[^\x00-\x7f]+", lambda run: run[0].translate(_FOLDED), text)


def _number(cell: str) -> int:
    found = re.search(r"\d{1,12}", cell)
    return int(found[0]) if found else 0
