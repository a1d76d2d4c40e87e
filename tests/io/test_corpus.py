import pandas as pd
import pytest

from trisim.core.errors import InputError, InputWarning
from trisim.io.corpus import read_corpus
from trisim.io.keywords import read_keywords


def rows(path, **options):
    return read_corpus(path, **options).documents.to_numpy().tolist()


@pytest.mark.parametrize("separator", [",", "\t", ";"])
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (['"Never closed', "plain"], None),
        (['"Best" practice', 'the "best" one'], None),
        (['"Never closed', '"Quoted, properly"'], ['"Never closed', "Quoted, properly"]),
        (['"He said "no" twice"'], ['He said "no" twice']),
        (['"One, two\nthree, four"', '"a ""b"""'], ["One, two\nthree, four", 'a "b"']),
        (['"Costs\n\n1,000 or 2,000\nin all"'], ["Costs\n\n1,000 or 2,000\nin all"]),
    ],
)
def test_quotes_never_swallow_a_row(save, separator, written, meant):
    lines = [("id", "text", "y"), *((str(n), cell, "1") for n, cell in enumerate(written))]
    path = save("".join(separator.join(line) + "\n" for line in lines))
    assert rows(path, label="y") == [[str(n), text, 1] for n, text in enumerate(meant or written)]


def test_two_stray_quotes_enclose_a_cell_in_csv_but_not_between_tabs(save):
    text = 'id,text\n1,"Opens here\n2,plain\n3,a pipe of 5"\n'
    with pytest.warns(InputWarning, match="took 2 lines as part of a quoted cell"):
        assert len(rows(save(text))) == 1
    assert len(rows(save(text.replace(",", "\t")))) == 3


@pytest.mark.filterwarnings("ignore::trisim.InputWarning")
def test_a_sound_cell_is_not_split_because_its_lines_look_like_rows(save):
    for texts in ["Cost\n1,000 in all"], ["a\nb,c"], ["Sizes\n1,2\n3,4", "One\ntwo"]:
        corpus = pd.DataFrame({"id": ["a", "b"][: len(texts)], "text": texts})
        assert rows(save(corpus.to_csv(index=False))) == corpus.to_numpy().tolist()
    assert rows(save('id\ttext\na\t"One\n\ttwo"\n')) == [["a", "One\n\ttwo"]]


def test_titles_join_abstracts_and_rows_are_numbered(save):
    path = save("Document Title,Abstract,Keep\nA,one,Yes\nB,,FALSE\nC,x,\n,,0.0\n")
    corpus = read_corpus(path, label="keep")
    assert corpus.documents.to_numpy().tolist() == [["1", "A\none", 1], ["2", "B", 0], ["4", "", 0]]
    assert "3 documents (1 positive)" in corpus.summary
    assert "skipped 1 unlabelled row; kept 1 document with no text" in corpus.summary


def test_the_documented_names_win_over_their_synonyms(save):
    assert rows(save("record_id,ID,body,Text\n1,a,x,y\n")) == [["a", "y"]]


def test_a_single_column_keeps_its_commas(save):
    assert rows(save("text\nOne, two\nThree; four\n")) == [["1", "One, two"], ["2", "Three; four"]]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp932", "地震で電車が止まった。"), ("cp1252", "C\u2019est “très” naïve à côté")],
)
def test_older_encodings(save, encoding, text):
    with pytest.warns(InputWarning, match=f"file.csv: decoded as {encoding}"):
        corpus = read_corpus(save(f"id,text\n1,{text}\n", encoding=encoding))
    assert corpus.documents["text"].tolist() == [text]
    assert f"decoded as {encoding}" in corpus.summary


def test_bytes_that_windows_1252_lacks_do_not_spoil_its_quotes(save):
    with pytest.warns(InputWarning, match="undecodable|decoded as"):
        corpus = read_corpus(save(b"id,text\n1,la \x93cr\xe8me\x94 br\xfbl\xe9e\x9d\n"))
    assert corpus.documents["text"][0] == "la “crème” brûlée\ufffd"
    assert "replaced 1 undecodable byte" in corpus.summary


RIS = (
    "Provider: a database\n\nTY  - JOUR\nID  - 7\nTI  - Ships\nAU  - A\nAU  - B\n"
    "AB  - First line\nsecond line\nLB  - yes\nER  - \n\nTY  - BOOK\nT1  - Ports\nLB  - no\nER  -\n"
)


def test_ris(save):
    expected = [["1", "Ships\nFirst line second line", 1], ["2", "Ports", 0]]
    assert rows(save("\ufeff" + RIS.replace("\n", "\r\n")), label="label") == expected
    with pytest.raises(InputError, match="lacks its closing line"):
        rows(save(RIS.removesuffix("ER  -\n")))


def test_features_stand_in_for_text(save):
    path = save("id,has_a,has_b,y\np,1,no,1\nq,,yes,0\np,1,no,1\n")
    corpus = read_corpus(path, label="y", features=["*"])
    assert corpus.features.to_dict("list") == {"has_a": [1, 0], "has_b": [0, 1]}
    assert corpus.documents["id"].tolist() == ["p", "q"]
    with pytest.raises(InputError, match="cannot be a feature"):
        read_corpus(path, label="y", features=["y"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,summary,y\n1,words,1\n", "no text column.*'summary'"),
        ("id,text,y\n1,,1\n2, ,0\n", "no text to rank"),
        ("id,text,y\n1,a,1\n\n2,b,maybe\n", "row 4: 'y' is 'maybe'"),
        ("id,text,y\n1,a,1\n1,b,0\n", "row 3: the id '1' is also that of row 2"),
        ("id,text,y\n1,a,1\n,b,0\n", "row 3: 'id' is empty"),
        ("id,text\n1,a\n", "no column is called 'y'.*`label`"),
    ],
)
def test_a_bad_corpus_is_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_corpus(save(text), label="y")


@pytest.mark.parametrize(
    "content",
    [
        "ship\ncargo ship\nNA\n",
        "\ufeff# suggested\r\n ship \r\n\r\ncargo ship\r\nShip\r\nNA",
        'Keywords\n"ship"\ncargo ship\nNA\n',
        "From the crowd\n\nvotes;keyword\n3;ship\n2;cargo ship\n1;NA\n",
        "ship\t0.9\ncargo ship\t0.5\nNA\t0.1\n",
        "ship, cargo ship, NA\n",
        "ship\ncargo ship\nNA\n".encode("utf-16"),
        pd.DataFrame({"word": ["ship", "cargo ship", "NA"]}).to_parquet(),
        '{"keyword": "ship"}\n{"keyword": "cargo ship"}\n{"keyword": "NA"}\n',
    ],
    ids=range(9),
)
def test_keywords(save, content):
    assert read_keywords(save(content))[0] == ["ship", "cargo ship", "NA"]


def test_keywords_are_merged_as_the_search_compares_them(save):
    text = "Straße\nSTRASSE\ntug crew\nTug  crew\n\uff34\uff35\uff27\ntug\n"
    assert read_keywords(save(text)).keywords == ["Straße", "tug crew", "\uff34\uff35\uff27"]


def test_no_keyword_is_taken_for_a_title(save):
    words = ["ship", "port, harbour", "sea, ocean", "tug, barge"]
    assert read_keywords(save("\n".join(words)))[0][0] == "ship"
    assert read_keywords(save("ship\n\nkeyword\nport\n"))[0][-1] == "port"
    assert read_keywords(save("1999\n2000\n"))[0] == ["1999", "2000"]


@pytest.mark.parametrize(
    "content", ["term,count\nship,3\nport,2\n", "# sea, mostly\n# draft, two\nship,port\n"]
)
def test_headings_counts_and_comments_are_not_keywords(save, content):
    assert read_keywords(save(content))[0] == ["ship", "port"]


def test_a_file_of_comments_has_no_keywords(save):
    with pytest.raises(InputError, match="no keywords"):
        read_keywords(save("# to do\n"))


def test_the_summary_says_when_ids_are_made_up(save):
    corpus = read_corpus(save("year,title,trial\n55,a,1\n"), features="trial")
    assert "with 1 feature" in corpus.summary
    assert "numbered the documents from 1" in corpus.summary


def test_ids_that_a_spreadsheet_rounded_are_refused(save):
    with pytest.raises(InputError, match=r"file\.csv: the document '1,2E\+17'"):
        read_corpus(save("id;text\n1,2E+17;a\n"))
