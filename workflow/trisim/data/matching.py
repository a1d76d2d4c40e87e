"""Decide whether two citations describe the same work. In doubt, they are kept apart.

Comparing a part, such as the year, gives True if it agrees, False if it conflicts, and None if it
is unknown. A match needs enough parts that agree, and none that seriously conflicts.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, LCSseq

from trisim.data.citations import Citation

CONFLICT = -1

# These lengths are in bytes of UTF-8, so that one Chinese character counts as three letters.
SPECIFIC_TITLE = 25  # "Editorial" and "Letter to the editor" are shorter
_UNIQUE_TITLE = 50  # different authors seldom choose the same title of this length
_UNIQUE_ABSTRACT = 200
_EARLY_PAGES = 20  # a journal's recurring columns, such as editorials, start by this page
_ARTICLE_PAGES = range(2, 50)  # meeting abstracts span fewer pages, and whole supplements more
_FILLERS = frozenset("a an the of and in on for to with de der die la le s".split())  # noqa: SIM905
# If only one of two titles has one of these words, they belong to different works.
_OTHER_WORK = re.compile(
    r"part|errat\w+|corrigend\w+|correction|retract\w+|withdrawn|addendum|re|repl(?:y|ies)"
    r"|rejoinder|comment\w*"
)
# These words also tell two works apart, unless one title only adds words and the pages are equal.
_TELLING = re.compile(
    r"[\d.]+|[ivx]+|[b-h+#<>≤≥]|one|two|three|first|second|third|not?|non|respon\w+|discussion"
    r"|editorial|letter|protocol|updated?|revisited|reprint\w*|supplement\w*"
)


class Title(IntEnum):
    DIFFERENT = 0
    CLOSE = 1  # one title is missing, or has extra words such as a subtitle
    RESPELT = 2
    SAME = 3


def evidence(a: Citation, b: Citation) -> int:
    """Score a possible match: CONFLICT, 0 if too little agrees, or more as more parts agree."""
    same_text = a.text_key == b.text_key
    if not (a.is_cited or b.is_cited):
        return int(same_text)
    doi, pmid = _equal(a.doi, b.doi), _equal(a.pmid, b.pmid)
    volume, year = _equal(a.volume, b.volume), _equal(a.year, b.year)
    authors, issue = _same_authors(a.authors, b.authors), _equal(a.issue, b.issue)
    if False in (doi, pmid, authors) or (year is False and abs(a.year - b.year) > 1):
        return CONFLICT
    key, pages = doi or pmid, _same_pages(a.pages, b.pages)
    journal = _same_journal(a.journal, b.journal)
    length = min(len("".join(one.bare_title).encode()) for one in (a, b))
    specific = length >= SPECIFIC_TITLE
    # A journal's recurring column has the same title, author and early page in every issue.
    one_off = issue or length >= _UNIQUE_TITLE or a.pages[0] > _EARLY_PAGES
    same_place = key or (pages and one_off and (volume or (year and a.pages[0] > 1)))
    same_article = same_place and a.pages == b.pages and a.pages[1] - a.pages[0] in _ARTICLE_PAGES
    title = _compare_titles(a, b, bool(same_article))
    abstract = _same_abstract(a.abstract, b.abstract)
    if same_place and min(len(a.abstract), len(b.abstract)) < _UNIQUE_TITLE:
        abstract = abstract or None  # a short "abstract" is often just a remark such as "Letter"
    same_abstract = abstract and _is_copy(a.abstract, b.abstract)
    # Similar abstracts may be different passages of a paper, or reports that share a template.
    edited = abstract and a.abstract != b.abstract and not (same_abstract or same_place or journal)
    if title == Title.DIFFERENT or abstract is False or edited:
        return CONFLICT

    # Databases often disagree on a paper's year, journal name, issue or type. Allow that if the
    # DOI, the PMID or the pages show that both records appeared in the same place.
    if journal is False and volume and issue and year:
        journal = None
    forgivable = (year, journal, issue, _equal(a.kind, b.kind))
    if False in forgivable and not (same_place and (specific or (key and issue is not False))):
        return CONFLICT
    # Pages or volumes may differ only if more than the DOI agrees, as meeting abstracts share DOIs.
    if False in (pages, volume) and not (key and authors and specific and title >= Title.RESPELT):
        return CONFLICT

    # Title, authors and year are not enough, since a talk, its paper and an erratum can share them.
    # The records must also agree on where the work appeared, or on the abstract.
    one_meeting = year and a.kind == b.kind == "conference"
    same_volume = a.journal and b.journal and ((volume and one_off) or one_meeting)
    if not length:
        enough = key and (same_abstract or (authors and same_article))
    elif title == Title.CLOSE:
        enough = (authors and (same_article or same_abstract)) or (same_place and same_abstract)
    elif specific:
        enough = same_place or (authors and (same_volume or same_abstract))
    else:
        enough = key or (same_place and (authors or (journal and volume)))
    copied = title == Title.SAME and (same_abstract or (specific and a.abstract == b.abstract))
    has_abstract = max(len(one.abstract.encode()) for one in (a, b)) >= SPECIFIC_TITLE
    if not (enough or (has_abstract and (same_text or copied))):
        return 0
    return 1 + title + sum(map(bool, (key, authors, year, journal, volume, pages, abstract)))


def _equal(a: object, b: object) -> bool | None:
    return a == b if a and b else None


def _same_authors(a: Sequence[str], b: Sequence[str]) -> bool | None:
    """Whether either author list has the other's first author, or None if that is inconclusive.

    Whole lists are not compared, because bibliographic databases shorten and reorder them.
    """
    if not a or not b:
        return None
    for one, other in (a, b), (b, a):
        is_long = len(one[0].encode()) > 4
        if one[0] in other or (is_long and fuzz.partial_ratio(one[0], "".join(other[:3])) >= 85):
            return True
    # One database may have taken the first author's given name for the surname.
    return None if 2 * len(set(a) & set(b)) > min(len(set(a)), len(set(b))) else False


def _same_pages(a: tuple[int, int], b: tuple[int, int]) -> bool | None:
    if not a[0] or not b[0]:
        return None
    if a[0] == b[0] or (a[1] == b[1] and a[0] != a[1] and b[0] != b[1]):
        return True
    return None if a[0] < b[0] <= b[1] <= a[1] or b[0] < a[0] <= a[1] <= b[1] else False


def _same_journal(a: Sequence[str], b: Sequence[str]) -> bool | None:
    """Whether one name is the other, or abbreviates it as in "N Engl J Med" or "NEJM"."""
    if not a or not b:
        return None
    names = sorted([word for word in one if word not in _FILLERS] for one in (a, b))
    short, full = sorted(names, key=lambda name: len("".join(name)))
    if "".join(short) in ("".join(full), "".join(word[0] for word in full)):
        return True
    rest = iter(full)
    in_order = all(
        any(word[0] == other[0] and LCSseq.similarity(word, other) == len(word) for other in rest)
        for word in short
    )
    return None if in_order and len(short) < len(full) else in_order


def _same_abstract(a: str, b: str) -> bool | None:
    """Whether two abstracts agree. Long ones may differ in headings, or one may be cut short."""
    if not a or not b:
        return None
    shared = min(len(a), len(b), 3000)
    if shared < _UNIQUE_ABSTRACT:
        return a == b or (shared > _UNIQUE_TITLE and a[:shared] == b[:shared])
    return fuzz.ratio(a[:shared], b[:shared]) >= 60


def _is_copy(a: str, b: str) -> bool:
    """Whether one long abstract contains the other exactly.

    Similarity is not enough here, since an edited abstract may be from a later version of the work.
    """
    short, full = sorted((a, b), key=len)
    return len(short.encode()) >= _UNIQUE_ABSTRACT and short in full


def _compare_titles(a: Citation, b: Citation, same_article: bool) -> Title:
    if not a.title or not b.title:
        return Title.CLOSE
    if "".join(a.title) == "".join(b.title):
        return Title.SAME
    ours, theirs = ([w for w in one.bare_title if w not in _FILLERS] for one in (a, b))
    if "".join(ours) == "".join(theirs):
        return Title.RESPELT
    if fuzz.partial_ratio("".join(ours), "".join(theirs)) < 80:
        return Title.DIFFERENT
    only_ours = [word for word in ours if word not in theirs]
    only_theirs = [word for word in theirs if word not in ours]
    if any(map(_OTHER_WORK.fullmatch, only_ours + only_theirs)):
        return Title.DIFFERENT
    telling = [list(filter(_TELLING.fullmatch, one)) for one in (ours, theirs)]
    only_added = bool(only_ours) != bool(only_theirs)
    if telling[0] != telling[1] and not (same_article and only_added):
        return Title.DIFFERENT
    if len(ours) == len(theirs) and all(map(_respelt, ours, theirs)):
        return Title.RESPELT
    # Titles that each have a word of their own ("adults", "children") are of different works,
    # unless they share a range of several pages, which no two articles do.
    return Title.CLOSE if same_article or not (only_ours and only_theirs) else Title.DIFFERENT


def _respelt(a: str, b: str) -> bool:
    """Whether two words are spellings of one word, such as "tumour" and "tumor".

    Long words may differ by one edit, but not in the first three letters: "atypical" is not
    "typical".
    """
    a, b = (re.sub("[ao]e", "e", word) for word in (a, b))
    is_long = len(a + b) > 8 and a.isascii()  # one Chinese character can be a whole word
    return a == b or (is_long and a[:3] == b[:3] and OSA.distance(a, b) == 1)
