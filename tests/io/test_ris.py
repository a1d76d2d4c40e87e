"""RIS as it is written, read back by rispy. The records are made up."""

import pytest
import rispy

from trisim.io.corpus import read_corpus
from trisim.io.formats import ris

BOOK = (
    "TY  - CHAP\nT1  - Moss on\nwalls\nA2  - Roe, A.\nA2  - Poe, B.\nY1  - 2019/06//\n"
    "L1  - a.pdf\nL1  - b.pdf\nSN  - 1111-2222\nSN  - 3333-4444\nKW  - moss\nlichen\nZZ  - odd\n"
    "N1  - mine\nN2  - It is damp.\n"
)


def written(record, label, notes=()):
    return ris.labelled(ris.read_lines(record), "7", label, notes)


def converted(save, text):
    corpus = read_corpus(save(text))
    lines = ris.from_fields(corpus.titles[0], "", corpus.fields.iloc[0].to_dict())
    return rispy.loads(ris.labelled(lines, "7", None, ()))[0]


def test_a_record_comes_back_as_it_came(save):
    out = written(read_corpus(save(BOOK + "ER  - \n")).originals[0], 1, [("note", "a\nER  - ")])
    assert out.removeprefix(BOOK) == (
        "ID  - 7\nLB  - 1\nKW  - trisim_relevant\nN1  - ASReview_relevant\n"
        "N1  - trisim note: a ER  -\nER  - \n"
    )
    assert ris.label_in(out) == ("7", "1", "")


@pytest.mark.parametrize("own", ["", "LB  - shelf 3\nID  - theirs\n", "LB  - 1\n"])
@pytest.mark.parametrize("label", [1, 0, None])
def test_a_second_round_replaces_the_label(own, label):
    first = written(BOOK + own, 1, [("rank", 3)]).removesuffix("ER  - \n")
    assert written(first, label, [("rank", 1)]) == written(BOOK + own, label, [("rank", 1)])
    assert written(first, label).startswith(BOOK + own)
    assert ris.label_in(written(first, label)) == ("7", "" if label is None else str(label), "")


@pytest.mark.parametrize("keywords", ["moss\ntrisim_relevant", "trisim_relevant; moss"])
@pytest.mark.parametrize("notes", ["<p>ASReview_relevant</p>", "ASReview_relevant\ntrisim no: 0"])
def test_labels_that_a_reference_manager_saved_again_are_replaced_too(keywords, notes):
    saved = f"TY  - JOUR\nKW  - {keywords}\nN1  - {notes}\n"
    (record,) = rispy.loads(written(saved, 0))
    assert record["keywords"] == ["moss", "trisim_irrelevant"]
    assert record["notes"] == ["ASReview_irrelevant"]


def test_a_label_from_asreview_is_kept_but_no_longer_counts():
    (record,) = rispy.loads(written("TY  - JOUR\nN1  - ASReview_relevant\n", 0))
    assert record["notes"] == ["Earlier label in ASReview: relevant", "ASReview_irrelevant"]


@pytest.mark.parametrize(
    "text",
    [
        "PMID- 7\nTI  - Moss\nFAU - Roe, A\nAU  - Roe A\nFAU - Poe, B\nAU  - Poe B\nVI  - 20\n"
        "IP  - 1\nIS  - 1111-2222\nDP  - 2018 Mar\nPG  - 100-9\nJT  - Walls\n",
        "PT J\nAU Roe, A\n   Poe, B\nTI Moss\nSO Walls\nPY 2018\nVL 20\nIS 1\nBP 100\nEP 109\nER\n",
        "%0 Journal Article\n%T Moss\n%A Roe, A\n%A Poe, B\n%J Walls\n%D 2018\n%V 20\n%N 1\n"
        "%P 100-109\n",
        "RT Journal Article\nT1 Moss\nA1 Roe, A\nA1 Poe, B\nJF Walls\nYR 2018\nVO 20\nIS 1\n"
        "SP 100\nOP 109\n",
        "Title,Author,Publication Title,Publication Year,Volume,Issue,Pages\n"
        'Moss,"Roe, A; Poe, B",Walls,2018-03-01,20,1,100\N{EN DASH}109\n',
        'title,author,journal,year,volume,number,pages\nMoss,"Roe, A and Poe, B",Walls,2018,20,1,'
        "100--109\n",
    ],
)
def test_other_formats_fields_go_to_their_tags(save, text):
    record = converted(save, text)
    names = "type_of_reference", "journal_name", "year", "volume", "number", "start_page"
    assert [record[name] for name in names] == ["JOUR", "Walls", "2018", "20", "1", "100"]
    assert (record["end_page"], record["authors"]) == ("109", ["Roe, A", "Poe, B"])


@pytest.mark.parametrize(
    "names",
    [
        ["Roe A.", "van Poe B.C.", "Ng D."],
        ["Roe A", "Poe BC", "Ng D."],
        ["Roe, A.", "King, M. L., Jr."],
        ["DE LA ROE, A"],
        ["Roe, Ann"],
    ],
)
def test_authors_between_commas_get_a_line_each(save, names):
    assert converted(save, f'Title,Authors\nMoss,"{", ".join(names)}"\n')["authors"] == names


@pytest.mark.parametrize(("pages", "last"), [("S112-8", "S118"), ("S9-S12", "S12"), ("9-12", "12")])
def test_a_shortened_last_page_is_written_in_full(save, pages, last):
    assert converted(save, f"Title,Pages\nMoss,{pages}\n")["end_page"] == last


def test_wrapped_keywords_get_a_line_each(save):
    record = converted(save, "PT J\nTI Moss\nDE damp walls; north\n   side; barns\nER\n")
    assert record["keywords"][:-1] == ["damp walls", "north side", "barns"]


def test_a_book_stays_a_book_with_its_editors(save):
    record = converted(save, "%0 Edited Book\n%T Moss\n%E Roe, A\n%E Poe, B\n%D in press\n")
    assert record["type_of_reference"] == "BOOK"
    assert record["secondary_authors"] == ["Roe, A", "Poe, B"]
    assert "year" not in record
    assert record["date"] == "in press"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("PY  - 2019///\n", "PY  - 2019\n"),
        ("PY  - 2019/06/02/\n", "PY  - 2019\nDA  - 2019/06/02/\n"),
        ("PY  - 2019 Jun\nDA  - June\n", "PY  - 2019\nN1  - year: 2019 Jun\nDA  - June\n"),
        ("PY  - n.d.\n", "DA  - n.d.\n"),
    ],
)
def test_the_year_is_a_number_as_asreview_demands(given, kept):
    assert written(f"TY  - JOUR\n{given}", 1).startswith(f"TY  - JOUR\n{kept}ID  - 7")


@pytest.mark.parametrize(("given", "kind"), [("TY  - BOOK\n", "BOOK"), ("", "GEN")])
def test_the_type_is_written_first(given, kind):
    assert written(f"TI  - Moss\n{given}", 1).startswith(f"TY  - {kind}\nTI  - Moss\nID")


def test_no_field_is_given_twice(save):
    text = 'Title,Authors,Author full names,Date,Year\nMoss,Roe A.,"Roe, Ann",2017-12-01,2018\n'
    record = converted(save, text)
    assert (record["authors"], record["year"], record["date"]) == (["Roe A."], "2018", "2017-12-01")
