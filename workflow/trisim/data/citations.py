"""Extract a record's title, authors, year and so on, normalised for comparing records."""

import html
import re
import unicodedata
from typing import Any, NamedTuple, Self

import pandas as pd

from trisim.data import names
from trisim.data.cells import as_text
from trisim.data.corpus import Corpus

# These are the column names that databases use for each part of a citation, in order of preference.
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
# Words keep the symbols that tell titles apart, as in C++, 1.5 and <65, and Indic and Thai vowels.
_WORD = re.compile(r"\d+(?:\.\d+)?|(?:[^\W\d_]+|[\u0900-\u0963\u0981-\u0ece])+|[+#]|[<>≤≥](?= ?\d)")
_PUNCTUATION = bytes(code for code in range(128) if not _WORD.match(chr(code)))
_GREEK = {c: f" {unicodedata.name(chr(c)).split()[-1].lower()} " for c in range(0x3B1, 0x3CA)}
_TO_ASCII = dict.fromkeys(range(0x300, 0x370), "") | _GREEK | str.maketrans("øłđıß", "oldis")
# This matches notes that databases append to a title, such as "[Review] [16 refs] [French]". It
# leaves "[Erratum]" and "[Part 2]", because those mark a different work.
_NOTES = re.compile(
    r"(?i)(?<=.)\[(?:published )?(?:erratum|retraction|comment) (?:appears )?in\b.*"
    r"|(?<=.)(?:\[(?!errat|corr|retract|comment|repl|respon|author|part\b)[^][]*\][ .]*)+$"
)
_COPYRIGHT = re.compile(r"©|\([Cc]\) (?:19|20)\d\d|Copyright\b|\(PsycI")
_INITIALS = re.compile(r"\b[A-Z]{1,3}\b(?<![A-Z]{3},)(?<![A-Z]{2},)")
_PARTICLES = {"and", "et", "al", "van", "von", "der", "den", "de", "del", "la", "le", "da", "di"}
# This matches damaged page ranges, such as "3-10" that a spreadsheet has turned into "3-Oct".
_NO_PAGES = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\d p|^(?:suppl|t)-")
_KINDS = {
    "notice": "errat|correction|retract",
    "conference": "conf|proceedings|cpaper|meeting|^abst",
    "thesis": "thes|dissert",
    "preprint": "preprint|unpb",
    "article": "jour|article",
}


class Citation(NamedTuple):
    """The parts by which two records are compared. An unknown part is empty, or 0."""

    title: tuple[str, ...] = ()
    bare_title: tuple[str, ...] = ()  # the title's words without a database's notes
    abstract: str = ""  # only its letters and digits
    authors: tuple[str, ...] = ()  # the words of their names, without initials
    year: int = 0
    journal: tuple[str, ...] = ()
    volume: int = 0
    issue: int = 0
    pages: tuple[int, int] = (0, 0)
    doi: str = ""
    pmid: int = 0
    kind: str = ""
    text_key: int = 0  # a hash of the whole text
    is_cited: bool = True  # False for a bare text, of which only `text_key` is known

    @classmethod
    def of(cls, record: Any, text_key: int) -> Self:
        """Parse one of the rows that `raw_citations` gives."""
        if not record.is_cited:
            return cls(text_key=text_key, is_cited=False)
        dated, volume, kind = year(record.year), _number(record.volume), record.kind.lower()
        abstract = record.text[len(record.title) :].strip()
        # A copyright line is cut off only near the end, since an abstract may be about copyright.
        if notice := _COPYRIGHT.search(abstract, max(len(abstract) // 2, len(abstract) - 500)):
            abstract = abstract[: notice.start()]
        return cls(
            _words(known(record.title)),
            _words(without_notes(record.title)),
            letters(known(abstract)),
            authors(record.authors),
            dated,
            _words(re.sub(r"\(.*?\)|\[.*?\]", "", record.journal)),
            volume if abs(volume - dated) > 1 else 0,  # Scopus may give the year as the volume
            _number(record.issue),
            pages(f"{record.pages}-{record.last_page}"),
            doi(record.doi),
            _number(record.pmid),
            next((name for name, signs in _KINDS.items() if kind and re.search(signs, kind)), ""),
            text_key,
        )


def raw_citations(corpus: Corpus) -> list[Any]:
    """Return each record as a named tuple of `text`, `title`, `is_cited` and the `COLUMNS`.

    `is_cited` is False for plain text, such as a comment, even if it has an author and a full date.
    """
    cells = pd.DataFrame("", corpus.texts.index, list(COLUMNS), dtype=str)
    for part, usual in COLUMNS.items():
        for wanted in usual.split():  # joined files may use different columns for the same part
            for name in (name for name in corpus.fields if names.plain(str(name)) == wanted):
                given = as_text(corpus.fields[name])
                given = given.mask(given.str.fullmatch(_PLACEHOLDER, case=False), "")
                cells[part] = cells[part].where(cells[part] != "", given)
    titles = pd.Series(corpus.titles, cells.index, dtype=str).fillna("")
    is_cited = (cells[["doi", "pmid", "journal"]] != "").any(axis=1) | (titles != "")
    is_cited |= (cells["authors"] != "") & cells["year"].str.fullmatch(r"\d{4}")
    untitled = corpus.texts[is_cited & (titles == "")]
    titles[untitled.index] = [text.partition("\n")[0] for text in untitled]
    cells = cells.assign(text=corpus.texts, title=titles, is_cited=is_cited)
    return list(cells.astype(object).itertuples())


def known(text: str) -> str:
    """Return the text, or "" if it is a placeholder such as "NA" or "[No abstract available]"."""
    return "" if len(text) < 60 and re.fullmatch(_PLACEHOLDER, text.lower()) else text


def letters(text: str) -> str:
    """Return the simplified text without spaces or punctuation, faster than joining `_words`."""
    text = _simplified(text)
    text = text if text.isascii() else re.sub(r"[^\x00-\x7f\w]", "", text)
    return text.encode().translate(None, _PUNCTUATION).decode()


def without_notes(title: str) -> str:
    return _NOTES.sub("", title) if "[" in title else known(title)


def authors(cell: str) -> tuple[str, ...]:
    found = _words(_INITIALS.sub("", cell[:300])) or _words(cell[:300])
    return tuple(w for w in found if w not in _PARTICLES and (len(w) > 1 or not w.isascii()))


def year(cell: str) -> int:
    return _number(cell, r"(?<!\d)(?:1[5-9]|20)\d\d")


def pages(cell: str) -> tuple[int, int]:
    numbers = [] if _NO_PAGES.search(cell) else re.findall(r"\d{1,12}", cell)[:2]
    return (int(numbers[0]), int(last_page(numbers[0], numbers[-1]))) if numbers else (0, 0)


def last_page(first: str, last: str) -> str:
    """Expand an abbreviated last page, so that the range "1223-9" ends at 1229."""
    return first[: max(0, len(first) - len(last))] + last if last.isdecimal() else last


def doi(cell: str) -> str:
    found = re.search(
        r'\b10\.\d{4,9}/[^\s"]*\w', cell.lower().replace("%2f", "/").replace("\\", "")
    )
    return found[0] if found else ""


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_simplified(text)))


def _simplified(text: str) -> str:
    """Put text in lower case, remove its accents and markup, and spell out Greek letters."""
    if "&" in text or "<" in text or "{" in text:
        text = _MARKUP.sub("", html.unescape(text)).replace("&", " and ")
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text.replace("™", "")).lower()
    return re.sub(r"[^\x00-\x7f]+", lambda run: run[0].translate(_TO_ASCII), text)


def _number(cell: str, pattern: str = r"\d{1,12}") -> int:
    return int(found[0]) if (found := re.search(pattern, cell)) else 0
