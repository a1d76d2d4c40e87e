"""Keywords, records and batches out of a queue and back in."""

import csv
import html
import json
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import rispy

import trisim
from trisim.io.keywords import split_keywords
from trisim.labelling.api import LabellingQueue
from trisim.labelling.recording import same_text

CASES = Path(__file__).parents[1] / "cases/queue"
AWKWARD = {"007": '=1+1 "ship"\n<b>x</b> &amp; 😀', "7": "船\tが座礁", "=a&b": "@ann, C:\\new"}


@pytest.fixture
def cases(order):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


def table(name, **options):
    return pd.read_csv(name, dtype=str, keep_default_na=False, **options)


def suggested(queue):
    keywords = queue.status().keywords.query("suggestions > 0")
    return dict(zip(keywords["keyword"], keywords["suggested_by"], strict=True))


def test_suggestions_are_merged_counted_and_withdrawn(queue, order, cases):
    assert trisim.read_keywords("keywords-mturk.csv").keywords == ["tanker", "port", "cargo"]
    assert "left out 1 rejected answer" in order("add --keywords keywords-mturk.csv")
    for _ in range(2):
        assert "0 new keywords" in order("add --keywords keywords-sheet.csv")
    assert suggested(queue) == {"tanker": "A1XYZ, ann", "port": "A2XYZ, bob", "cargo": "A2XYZ"}
    reviewed = Path("keywords-mturk.csv").read_text().replace("A2XYZ,Approved", "A2XYZ,Rejected")
    Path("reviewed.csv").write_text(reviewed)
    assert "Withdrew 1 keyword" in order("add --keywords reviewed.csv")
    order("remove --keyword TANKER")
    order("add --keywords keywords-mturk.csv")
    assert suggested(queue) == {"port": "bob"}
    assert "no keyword 'tanker'" in order("remove --keyword tanker", 2)
    order("add --keyword tanker")
    assert "tanker" in order("status")
    assert "add --keywords" in order("record keywords-mturk.csv", 2)


def text_area(*texts):
    return [{"completed_by": 4, "result": [{"from_name": "words", "value": {"text": texts}}]}]


@pytest.mark.parametrize(
    "results",
    [
        "INPUT:id\tOUTPUT:words\tASSIGNMENT:worker_id\tASSIGNMENT:status\n"
        "ask-1\ttug; cargo ship\ta\tAPPROVED\nask-2\tspam\tb\tREJECTED\n",
        json.dumps(
            [{"id": 1, "data": {"id": "ask-1"}, "annotations": text_area("tug", "cargo ship")}]
        ),
        "WorkerId,Answer.keyword1,Answer.keyword2,Answer.comment\na,tug,cargo ship,nice task\n",
        '[{"worker": "a", "keywords": ["tug", "cargo ship"]}]',
        "Round one;;\nRater;Keywords;Rejected\na;tug, cargo ship;\nb;spam;yes\n",
        'Timestamp,Name,Keywords\n2020-01-01,a,"tug, cargo ship"\n',
    ],
    ids=["toloka", "label studio", "turk", "json", "sheet", "form"],
)
def test_suggestions_as_they_come(tmp_path, results):
    (tmp_path / "results").write_text(results)
    assert sorted(trisim.read_keywords(tmp_path / "results").keywords) == ["cargo ship", "tug"]


def test_a_sheet_whose_keywords_are_unclear_is_refused(tmp_path):
    (tmp_path / "results").write_text("WorkerId,first,second\na,tug,nice task\n")
    with pytest.raises(trisim.InputError, match="cannot tell which holds the keywords"):
        trisim.read_keywords(tmp_path / "results")


def test_free_text_is_split_at_separators_and_not_at_spaces():
    typed = '"cargo  ship",C++;船\u3000港、ship*\0\n*\n-'
    assert split_keywords(typed) == ["cargo ship", "C++", "船", "港", "ship*"]


def test_both_phases_of_the_paper(order, corpus):
    corpus.to_csv("corpus.csv", index=False)
    order("start corpus.csv --method sfselect --question Ships?")
    assert "needs keywords" in order("next --out batch.csv", 2)
    order("ask --size 3 --out ask.csv")
    asked = table("ask.csv")
    assert asked["question"].str.contains("Ships?", regex=False).all()
    asked.assign(keywords=["Tank*, crew", "tank*", ""]).to_csv("ask.csv", index=False)
    assert "may hold work" in order("ask --out ask.csv", 2)
    order("add --keywords ask.csv")
    with LabellingQueue("queue.sqlite") as queue:
        assert suggested(queue) == {"Tank*": "ask-1, ask-2", "crew": "ask-1"}
        assert queue.next(5)["text"].str.contains("tanker|crew").all()
        assert queue.add(keywords=queue.ask(1).assign(keywords="tug, crew", worker="a")) == (0, 1)
    order("ask --size 2 --out ask.tsv")
    assert list(table("ask.tsv", sep="\t")) == ["INPUT:id", "INPUT:question"]


def test_duplicates_are_labelled_once_and_exported_with_their_fields(order, cases):
    assert "Found 1 duplicate" in order("start duplicates.ris")
    Path("more.csv").write_text(
        "id,title,DOI,year,label\nx,Bees in Towns.,https://doi.org/10.5555/B,2001,secret\n"
        'y,"SNAIL  pace\nGarden snails move mostly at night.",,,\nz,Lichen,NA,,\nw,Ferns,NA,,\n'
    )
    assert "Found 2 duplicates" in order("add more.csv")
    order("next --out batch.csv")
    batch = table("batch.csv")
    assert (sorted(batch["id"]), list(batch)) == ([*"124wz"], ["id", "text", "answer"])
    batch.assign(answer=batch["text"].str.contains("ees")).to_csv("batch.csv", index=False)
    order("record batch.csv")
    assert json.loads(order("status --json"))["duplicates"] == 3
    order("export --out labels.csv")
    labels = table("labels.csv").set_index("id")
    assert labels["duplicate_of"][["3", "x", "y"]].tolist() == ["1", "2", "4"]
    assert labels.loc["x", ["label", "year", "label (corpus)"]].tolist() == ["1", "2001", "secret"]
    order("export --out labels.ris")
    records = {record["id"]: record for record in rispy.load(Path("labels.ris"))}
    assert {id: record["label"] for id, record in records.items()} == labels["label"].to_dict()
    moss = [records["3"][name] for name in ("title", "abstract", "doi", "keywords")]
    assert moss == [
        "Moss on walls",
        "Moss grows on damp north walls.",
        "10.5555/a",
        ["trisim_irrelevant"],
    ]
    assert "Recorded 0 new" in order("record labels.ris")
    Path("clash.csv").write_text("id,answer,worker\n1,yes,a\n3,no,a\n")
    assert "its duplicate '1'" in order("record clash.csv", 2)


@pytest.mark.parametrize("seed", range(3))
def test_the_fullest_of_linked_records_is_shown_whatever_the_order(tmp_path, seed):
    title = "Moss grows on the damp north walls of old barns"
    texts = [title, f"{title}\nIts abstract.", title.upper(), "x.org/Ab", "x.org/ab", "", ""]
    records = pd.DataFrame({"id": [*"pqrstuv"], "text": texts, "doi": ["10.1000/1"] * 3 + [""] * 4})
    with LabellingQueue.start(tmp_path / "q", records.sample(frac=1, random_state=seed)) as queue:
        assert sorted(queue.next()["id"]) == [*"qstuv"]


def test_ris_keeps_lists_and_no_text_becomes_a_tag(order):
    Path("a.ris").write_text(
        "TY  - BOOK\nTI  - Moss\nAU  - A, B\nAU  - C, D\nKW  - k\nLB  - x\nER  - \n"
    )
    Path("b.csv").write_text('id,text,Authors,shelf\nb,"one\nER  - \nTY  - JOUR","E, F; G, H",7\n')
    order("start a.ris")
    order("add b.csv")
    order("export --all --out all.ris")
    book, other = sorted(rispy.load(Path("all.ris")), key=lambda record: record["id"])
    assert (book["type_of_reference"], book["authors"]) == ("BOOK", ["A, B", "C, D"])
    assert (book["keywords"], book["label"]) == (["k", "trisim_unlabelled"], "x")
    assert (other["authors"], other["notes"][0]) == (["E, F", "G, H"], "shelf: 7")


@pytest.mark.parametrize("options", ["", "--prefix a-"])
def test_record_takes_the_file_that_start_took(order, cases, options):
    order(f"start partly-labelled.csv {options}")
    table("partly-labelled.csv")[::-1].to_csv("sorted.csv", index=False)
    assert "Recorded 2 new answers" in order("record partly-labelled.csv")
    assert "2 answers already recorded" in order("record sorted.csv")
    order("export --out labels.csv")
    labels = table("labels.csv").set_index("title")["label"].to_dict()
    assert labels == {"Moss on walls": "1", "Bees in towns": "0"}
    Path("other.csv").write_text("title,included\nFerns,1\n")
    assert "no document has this text" in order("record other.csv", 2)


def test_record_knows_the_columns_that_start_was_given(order):
    Path("a.csv").write_text("title,summary,included\nMoss,On walls,1\nBees,In towns,0\n")
    order("start a.csv --text summary")
    assert "Recorded 2 new answers" in order("record a.csv")
    Path("b.csv").write_text("id,text,included\n1,Ferns,1\n")
    order("add b.csv --prefix b-")
    order("record b.csv", 2)
    assert "Recorded 1 new answer" in order("record b.csv --prefix b-")


def test_record_knows_items_without_text_by_their_rows(order):
    Path("a.csv").write_text("x,y,included\n0,1,yes\n1,0,no\n")
    Path("sorted.csv").write_text("x,y,included\n1,0,no\n0,1,yes\n")
    order("start a.csv --features x y")
    order("record sorted.csv", 2)
    assert "Recorded 2 new answers" in order("record a.csv")


@pytest.fixture
def awkward(order):
    LabellingQueue.start("queue.sqlite", {"id": [*AWKWARD], "text": [*AWKWARD.values()]}).close()


def test_toloka(order, awkward):
    order("next --out batch.tsv")
    header, *rows = Path("batch.tsv").read_text().splitlines()
    assert (header, len(rows)) == ("INPUT:id\tINPUT:text", 3)
    assert '007\t"\'=1+1 ""ship"" <b>x</b> &amp; 😀"' in rows
    results = table("batch.tsv", sep="\t").assign(
        **{"OUTPUT:ok": "true", "ASSIGNMENT:worker_id": "a"}
    )
    results.to_csv("results.tsv", sep="\t", index=False)
    assert "Recorded 3 new" in order("record results.tsv")


def test_label_studio(order, awkward):
    order("next --out batch.json")
    data = [task["data"] for task in json.loads(Path("batch.json").read_text())]
    assert {task["id"]: task["text"] for task in data} == AWKWARD
    results = pd.DataFrame(data).assign(annotator=1, annotation_id=[1, 2, 3], lead_time=2, ok="Yes")
    results.assign(id=7)[results["id"] == "007"].to_csv("old.csv", index=False)
    assert "Export as JSON" in order("record old.csv", 2)  # old versions put their own id
    results.assign(id=[1, 2, 3]).to_json("min.json", orient="records")
    assert "JSON-MIN" in order("record min.json", 2)
    results.sort_index(axis=1).to_csv("results.csv", index=False, quoting=csv.QUOTE_NONNUMERIC)
    assert "Recorded 3 new" in order("record results.csv")
    choice = [{"completed_by": 2, "result": [{"from_name": "ok", "value": {"choices": ["Yes"]}}]}]
    tasks = [{"id": n, "data": task, "annotations": choice} for n, task in enumerate(data)]
    Path("results.json").write_text(json.dumps(tasks))
    assert "Recorded 3 new" in order("record results.json")


def test_mechanical_turk(order, awkward):
    assert "ends in .csv" in order("next --platform mturk --out batch.xlsx", 2)
    order("next --platform mturk --out batch.csv")
    batch = table("batch.csv")
    assert not batch.stack().str.contains("^[=@']|<b>").any()
    assert (
        dict(batch.map(lambda cell: html.unescape(cell.replace("<br>", "\n"))).to_numpy())
        == AWKWARD
    )
    results = batch.add_prefix("Input.").assign(**{"WorkerId": "a", "Answer.ok": "yes"})
    results.to_csv("results.csv", index=False)
    assert "Recorded 3 new" in order("record results.csv")
    order("next --platform mturk --out batch.csv")


def test_another_queues_batch_is_refused(order, cases):
    order("start other-queue-corpus.csv")
    assert "another queue's batch" in order("record other-queue-batch.csv", 2)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Судно село на мель в 2020", "Цены на пшеницу упали в 2020"),
        ("貨物船が座礁した。", "小麦の価格が下落した。"),
        ("貨物船が座礁した。", "?????????"),
        (
            "Please look at this picture, which is of a 猫",
            "Please look at this picture, which is of a 犬",
        ),
        ("I feel so very much like this today 😀", "I feel so very much like this today 😡"),
        ("img/12", "img/1"),
        ("", "a text"),
    ],
)
def test_different_texts_are_told_apart(ours, theirs):
    assert not same_text(theirs, ours)


@pytest.mark.parametrize(
    "text", ["The café\u2019s crew left the port\nat dawn", "Судно село на мель", "船が座礁"]
)
def test_a_text_survives_spreadsheets(text):
    garbled = text.encode().decode("cp1252", "replace")
    escaped = text.encode("ascii", "xmlcharrefreplace").decode()
    for given in (garbled, escaped, text.upper(), text.replace("\n", "_x000D_\n"), f"'{text} "):
        assert same_text(given, text)


@pytest.mark.parametrize("command", ["next", "export", "ask"])
def test_only_its_own_files_are_replaced(queue, order, command):
    order("next --out sheets.xlsx")
    book = openpyxl.load_workbook("sheets.xlsx")
    book.create_sheet("notes").append(["keep me"])
    book.save("sheets.xlsx")
    Path("note.csv").write_text("call the harbour master\n")
    Path("titled.csv").write_text("Ask about these\nid,text,answer\n001,,\n")
    Path("theirs.csv").write_text("rank,id,label,yes,no,text\n1,001,1,1,0,Another queue's label\n")
    order("export --all --out edited.csv")
    table("edited.csv").assign(**{"label (corpus)": "typed"}).to_csv("edited.csv", index=False)
    for name in ("sheets.xlsx", "note.csv", "titled.csv", "theirs.csv", "edited.csv"):
        before = Path(name).read_bytes()
        assert "may hold work" in order(f"{command} --out {name}", 2)
        assert Path(name).read_bytes() == before
    for name in ["own.xlsx", "own.ris" if command == "export" else "own.json"] * 2:
        order(f"{command} --out {name}")


@pytest.mark.parametrize("name", ["labels.csv", "labels.ris"])
def test_an_export_that_comes_back_adds_no_votes(order, queue, name):
    queue.record({"id": ["001", "002", "002"], "worker": ["ann", "ann", "bob"], "answer": [1] * 3})
    before = queue.answers()
    order(f"export --out {name}")
    assert "0 new answers; 2 answers already recorded" in order(f"record {name} --replace")
    assert queue.answers().equals(before)
    path = queue.path.with_name(name)
    path.write_text(path.read_text().replace("001,1,", "001,0,").replace("LB  - 1", "LB  - 0", 1))
    assert "Recorded 1 new answer" in order(f"record {name} --replace")
    assert queue.export()[["id", "yes", "no"]].to_numpy().tolist() == [["002", 2, 0], ["001", 0, 1]]
    assert "Recorded 2 new answers" in order(f"record {name} --labeller eve")


def test_a_batch_of_any_size_is_all_there_is(queue):
    assert len(queue.next(10**20)) == 600
