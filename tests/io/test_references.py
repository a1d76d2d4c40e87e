"""Made-up records, laid out as each database and reference manager exports them."""

import json

import pytest

from trisim.core.errors import InputError, InputWarning
from trisim.io.corpus import read_corpus

# Each holds one record, whose key is 7.
EXPORTS = {
    "RIS": "TY  - JOUR\nID  - 7\nT1  - Moss on\nwalls\nAB  - It is\nAB  - damp.\n"
    "DO  - 10.1/a\nER  - \n",
    "PubMed": "PMID- 7\nOWN - NLM\nTI  - Moss on\n      walls\nLID - 10.1/a [doi]\nAB  - It is\n"
    "      damp.\nPT  - Journal Article\n",
    "Web of Science": "FN Web of Science\nVR 1.0\nPT J\nAU A\n   B\nTI Moss on\n   walls\n"
    "ID GREEN\nAB It is damp.\nDI 10.1/a\nUT 7\nER\n\nEF\n",
    "EndNote": "%0 Journal Article\n%T Moss on walls\n%M 7\n%R 10.1/a\n%X It is\ndamp.\n",
    "RefWorks": "RT Journal Article\nID 7\nT1 Moss on walls\nAB It is damp.\nDO 10.1/a\n",
}
TABLES = [
    "PT\tTI\tID\tAB\tUT\nJ\tMoss on walls\tGREEN\tIt is damp.\t7\t\n",
    "Reference Id\tTitle Primary\tAbstract\n7\tMoss on walls\tIt is damp.\n",
    "Key,Title,Abstract Note\n7,Moss on walls,It is damp.\n",
    "PMID,title,primary_title,abstract,notes_abstract\n7,,Moss on walls,,It is damp.\n",
]
TEXT = "Moss on walls\nIt is damp."


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
def test_tagged_records(save, name, end):
    corpus = read_corpus(save("Searched in May\n\n" + EXPORTS[name].replace("\n", end)))
    assert corpus.documents.to_numpy().tolist() == [["7", TEXT]]
    assert (corpus.titles[0], corpus.fields["doi"][0]) == ("Moss on walls", "10.1/a")
    assert f"found 1 {name} record" in corpus.summary


@pytest.mark.parametrize("first", EXPORTS)
@pytest.mark.parametrize("second", EXPORTS)
def test_any_two_exports_can_be_joined(save, first, second):
    corpus = read_corpus(save(EXPORTS[first] + "\ufeff" + EXPORTS[second].replace("7", "8")))
    assert corpus.documents.to_numpy().tolist() == [["7", TEXT], ["8", TEXT]]


def test_files_of_every_kind_are_one_corpus_with_their_own_keys(save):
    texts = enumerate([*EXPORTS.values(), *TABLES])
    files = [save(text.replace("7", f"7{n}"), str(n)) for n, text in texts]
    rows = read_corpus(files).documents.to_numpy().tolist()
    assert rows == [[f"7{n}", TEXT] for n in range(len(files))]


def test_a_key_serves_only_if_it_tells_records_apart(save):
    ris = EXPORTS["RIS"]
    assert read_corpus(save(ris * 2)).ids.tolist() == ["7"]
    assert read_corpus(save(ris + ris.replace("Moss", "Ivy"))).ids.tolist() == ["1", "2"]


def test_a_record_quoted_in_a_table_is_text(save):
    assert len(read_corpus(save(f'id,text\n1,"See\n{EXPORTS["RIS"]}"\n2,b\n'))) == 2


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f"title,gist\nMoss,{'damp ' * 50}\n", "left out the column 'gist'"),
        ("Paper title,abstract\nMoss on walls,damp\n", "left out the column 'Paper title'"),
        (EXPORTS["RIS"] + "Bees in towns\n", "skipped 1 line outside any record"),
    ],
)
def test_what_could_be_a_title_or_an_abstract_is_not_dropped_unannounced(save, content, said):
    with pytest.warns(InputWarning, match=said):
        read_corpus(save(content))


@pytest.mark.parametrize(
    "record",
    [
        "DB  - a search\nTI  - Moss on\nwalls\nTY  - BOOK\nID  - 7\nAB  - It is damp.\nER  - \n",
        "ID  - 7\nTI  - Moss on walls\nAB  - It is damp.\nTY  - BOOK\nER  - \n",
        "ID  - 7\nTY  - BOOK\nTI  - Moss on walls\nAB  - It is damp.\nER  - \n",
        "ID  - 7\nTI  - Moss on walls\nAB  - It is damp.\nER  - \n",
        "PMID-7\nTI  - Moss on walls\nAB  - It is damp.\n",
    ],
)
def test_a_type_that_comes_late_or_never_and_a_pmid_without_its_space(save, record):
    corpus = read_corpus(save(record + "\n" + record.replace("7", "8")))
    assert corpus.documents.to_numpy().tolist() == [["7", TEXT], ["8", TEXT]]


@pytest.mark.parametrize("second", ["TY  - JOUR\nTI  - Ivy\n", "TI  - Ivy\n"])
def test_two_records_with_one_closing_line_are_not_run_together(save, second):
    with pytest.raises(InputError):
        read_corpus(save(f"{EXPORTS['RIS']}\nTI  - Ferns\nAB  - Green.\n\n{second}ER  - \n"))


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("rest", ["TY  - BOOK\nER  - \n", "ER  - \n"])
def test_a_record_with_a_late_type_is_not_swallowed_by_the_one_before(save, name, rest):
    path = save(f"{EXPORTS[name]}\nTI  - Ivy\n{rest}")
    if name == "PubMed":  # its tags look like those of RIS
        with pytest.raises(InputError, match="run together"):
            read_corpus(path)
    else:
        assert read_corpus(path).texts.tolist() == [TEXT, "Ivy"]


def test_another_dialect_does_not_close_a_record(save):
    with pytest.raises(InputError, match="lacks its closing line"):
        read_corpus(save("TY  - JOUR\nTI  - Ivy\n" + EXPORTS["Web of Science"]))


def test_a_stray_tag_and_a_search_strategy_belong_to_no_record(save):
    with pytest.warns(InputWarning, match="skipped 2 lines outside any record"):
        corpus = read_corpus(save(EXPORTS["RIS"] + "NL  - x\n\n1 moss.mp.\n\n" + EXPORTS["RIS"]))
    assert corpus.originals[0] == EXPORTS["RIS"].removesuffix("ER  - \n")


def test_tags_that_a_word_processor_changed(save):
    text = EXPORTS["RIS"].replace("  - ", "\xa0 \N{EN DASH}\xa0")
    assert read_corpus(save(text)).documents.to_numpy().tolist() == [["7", TEXT]]


def test_a_list_is_json(save):
    corpus = read_corpus(save('TY  - JOUR\nTI  - Ivy\nAU  - "A" \\\tB\nC\nAU  - D\nER  - \n'))
    assert json.loads(corpus.fields["authors"][0]) == ['"A" \\ B', "C", "D"]


def test_each_record_keeps_its_file_and_its_own_lines(save):
    lines = "TY  - BOOK\nTI  - Moss\xa0on\nwalls\nA2  - A, B\nA2  - C, D\nZZ  - odd\n"
    files = [save(lines + "ER  - \n", "a.ris"), save(EXPORTS["PubMed"], "b.nbib")]
    corpus = read_corpus(files)
    assert corpus.originals.tolist() == [lines, ""]
    assert corpus.sources.tolist() == list(map(str, files))
