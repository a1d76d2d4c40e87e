"""Made-up records: the same work as two databases give it, and different works that look alike."""

import numpy as np
import pandas as pd
import pytest

from trisim.data.corpus import Corpus
from trisim.data.duplicates import find_duplicates, likely_duplicates, match_keys

TITLE = "Haemolytic anaemia in adult otters of the Tay estuary: a cohort study"
ABSTRACT = (
    "We followed 43 otters for two years, and took their blood in spring and in autumn. Anaemia "
    "was commonest near the outfall, where it was found in a third of the animals, and it had "
    "usually passed by the next visit. We discuss what this means for the survey of wild mammals."
)
PAPER = {
    "title": TITLE, "abstract": ABSTRACT, "authors": "Müller, Anna; Okoye, B.", "year": "2015",
    "journal": "Journal of Wildlife Diseases", "volume": "12", "issue": "3", "pages": "1223-1229",
    "doi": "10.5555/otter",
}  # fmt: skip
UNPLACED = {"doi": "", "pages": "", "volume": "", "issue": ""}
BARE = dict.fromkeys(PAPER.keys() - {"title", "abstract"}, "")


def leaders(*records, **options):
    table = pd.DataFrame(records).fillna("")
    return find_duplicates(Corpus.from_frame(table), **options).tolist()


def are_one(a, b):
    found = leaders(a, b)
    assert len(set(found)) == len(set(leaders(b, a)))
    return len(set(found)) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"title": TITLE.upper() + "."},
        {"title": f"[{TITLE}]. [Review] [16 refs] [French]"},
        {"title": f"{TITLE}.[Erratum appears in J Wildl Dis. 2016;13(1):4]"},
        {"title": TITLE.replace("ae", "e"), **UNPLACED},
        {"title": TITLE.replace("otters", "<i>otters</i>")},
        {"title": TITLE.partition(":")[0]},
        {"abstract": ABSTRACT + " (C) 2016 Example Press. All rights reserved."},
        {"abstract": "NA", "pages": ""},
        {"abstract": "[No abstract available]", "pages": ""},
        {"authors": '["Muller A", "Okoye B"]'},
        {"authors": "Anna Mueller and B. Okoye"},
        {"authors": "Anonymous"},
        {"journal": "J Wildl Dis", **UNPLACED},
        {"pages": "1223-9"},
        {"pages": "Suppl-9"},
        {"pages": "1229"},
        {"doi": "https://doi.org/10.5555/OTTER."},
        {"year": "2014/11/02/"},  # online first
        BARE,
    ],
    ids=lambda change: str(sorted(change.items()))[:80],
)
def test_one_work_as_another_database_gives_it(change):
    assert are_one(PAPER, PAPER | {"doi": ""} | change)


@pytest.mark.parametrize(
    "change",
    [
        {"title": f"Erratum: {TITLE}"},
        {"title": f"{TITLE} [Erratum]"},
        {"title": f"Correction to: {TITLE}"},
        {"title": f"{TITLE} - Reply"},
        {"title": f"Comment on '{TITLE}'"},
        {"title": f"{TITLE}. Part II"},
        {"title": "Road salt in upland streams"},
        {"authors": "Silva, C."},
        {"year": "2019"},
        {"year": "2016", **UNPLACED},
        {"pages": "88", "doi": ""},
        {"doi": "10.5555/other"},
        {"journal": "Proceedings of the Mammal Society", **UNPLACED},
        {"title": TITLE.replace("adult", "juvenile"), **UNPLACED},
        {"abstract": ABSTRACT.replace("43", "57"), **BARE},
        {"abstract": "", **BARE},
        {"abstract": ABSTRACT.replace("43", "57"), "journal": "", **UNPLACED},
        {"abstract": "Another paragraph of the same paper, which has an answer of its own."},
    ],
    ids=lambda change: str(sorted(change.items()))[:80],
)
def test_another_work_that_looks_alike(change):
    assert not are_one(PAPER, PAPER | change)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("adults", "children"), ("type 1", "type 2"), ("I", "II"), ("typical", "atypical"),
        ("", "in cubs"), ("1.5 mg", "15 mg"), ("aged <5", "aged >5"), ("दिल", "दाल"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("pages", ["S12", "S12-3", "S1-S200"])
def test_abstracts_by_one_team_in_one_supplement(one, other, pages):
    poster = PAPER | {"pages": pages, "abstract": ""}
    assert not are_one(*(poster | {"title": f"{TITLE}, {word}"} for word in (one, other)))


@pytest.mark.parametrize("parts", ["", "year", "authors", "authors year", "authors year journal"])
@pytest.mark.parametrize("abstract", ["", "Peer reviewed"])
def test_a_title_that_is_not_placed_may_be_a_talk_or_its_paper(parts, abstract):
    sparse = {name: PAPER[name] for name in ["title", *parts.split()]} | {"abstract": abstract}
    assert not are_one(sparse, sparse)
    assert not are_one(sparse, PAPER)


def test_records_that_are_too_sparse_to_merge_are_listed_as_likely():
    sparse = {name: PAPER[name] for name in ("title", "authors", "year")}
    column = sparse | {"title": "Editorial"}
    again, other = sparse | {"title": TITLE.upper() + "."}, sparse | {"authors": "Silva, C."}
    corpus = Corpus.from_frame([sparse, other, again, column, column, sparse])
    assert likely_duplicates(corpus) == [(2, 0), (5, 0)]
    assert likely_duplicates(Corpus.from_frame({"text": [TITLE] * 2})) == []


def test_a_meeting_and_its_year_place_a_paper():
    talk = PAPER | UNPLACED | {"abstract": "", "journal": "Otter Days", "item type": "Conference"}
    assert are_one(talk, talk | {"journal": "Fifth Otter Days, Perth"})
    assert not are_one(talk, talk | {"journal": ""})


@pytest.mark.parametrize("title", ["Editorial", "Remarks from the editor of this journal"])
def test_a_column_starts_on_the_same_page_of_each_issue(title):
    column = PAPER | {"title": title, "abstract": "", "doi": "", "pages": "5-8", "issue": ""}
    assert not are_one(column, column)
    assert are_one(column | {"pages": "305-8"}, column | {"pages": "305-308"})


def test_a_generic_title_needs_its_place():
    column = PAPER | {"title": "Editorial", "abstract": "", "doi": "", "pages": "1-2"}
    assert are_one(column, column | {"title": "EDITORIAL."})
    assert not are_one(column, column | {"issue": "4"})
    assert not are_one(column | UNPLACED, column | UNPLACED)
    assert not are_one({"title": "Editorial"}, {"title": "Editorial"})
    stock = {"abstract": "See the publisher's site for the full text of this article."}
    assert not are_one(stock | {"title": "Editorial"}, stock | {"title": "Editorial."})
    assert not are_one({"title": "[Not Available]."}, {"title": "[Not Available]."})


def test_a_sparse_record_does_not_link_two_that_conflict():
    poster = PAPER | {"doi": "", "pages": "88"}
    found = leaders(PAPER, poster, PAPER | UNPLACED)
    assert found[0] != found[1]


@pytest.mark.parametrize("date", ["", "2020-03-01 12:00"])
def test_texts_that_cite_nothing_must_be_the_same(date):
    texts = ["Great day :)", "great  DAY :)", "Great day :(", "x.org/Ab", "x.org/ab", "", ""]
    texts += ["ｶﾒﾗが 好き", "カメラが 好き", "カメラが 嫌い"]
    tweets = [{"text": text, "author": f"user {'ab'[n % 2] * 5}"} for n, text in enumerate(texts)]
    assert leaders(*(tweet | {"date": date} for tweet in tweets)) == [1, 1, 2, 3, 4, 5, 6, 7, 7, 9]


def test_a_text_with_its_author_and_year_is_a_citation():
    column = {"text": "Editorial", "author": "Okoye, B.", "year": "2015"}
    assert not are_one(column, column | {"author": "Silva, C."})
    assert not are_one(column | {"year": 2015.0}, column | {"year": 2016.0})


def test_japanese_references():
    paper = PAPER | {"title": "河口域におけるカワウソの貧血に関する調査", "authors": "山田 太郎"}
    assert are_one(paper, paper | {"authors": "山田太郎", "doi": ""})
    assert not are_one(paper, paper | {"title": paper["title"] + "(第2報)", **UNPLACED})
    assert not are_one(paper, paper | {"title": paper["title"].replace("貧血", "出血"), **UNPLACED})


def test_flags_keep_records_apart_and_scores_do_not():
    table = {"text": ["a b"] * 3, "flag": [1, 1, 0], "score": [0.2, 0.7, 0.2]}
    corpus = Corpus.from_frame(table, features=["flag", "score"])
    assert find_duplicates(corpus).tolist() == [0, 0, 2]


def test_old_groups_stay_as_they_are():
    short, other = PAPER | {"abstract": ""}, {"title": "Road salt"}
    assert leaders(short, short, other, PAPER, placed=np.array([5, 6, 6, -1])) == [0, 1, 1, 0]
    assert leaders(PAPER, PAPER, PAPER, within=np.array([1, 2, 1])) == [0, 1, 0]


def test_many_records_with_one_title_in_any_order():
    rows = [
        PAPER | {"title": "Editorial", "abstract": "", "doi": "", "volume": str(n // 2 + 1)}
        for n in range(400)
    ]
    table = pd.DataFrame(rows).rename_axis("id").sample(frac=1, random_state=0)
    corpus = Corpus.from_frame(table)
    assert (corpus.ids[find_duplicates(corpus)] == corpus.ids // 2 * 2).all()
    assert set(match_keys(corpus)[1]) == set(range(400))
