"""Merges, reasons and notes, second rounds, and the report. The records are made up."""

import html
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import rispy

import trisim
from trisim.labelling.api import LabellingQueue
from trisim.labelling.session import Session

CASES = Path(__file__).parents[1] / "cases/queue"


@pytest.fixture(autouse=True)
def cases(order):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


def table(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def sheet(order, text, options="", status=0):
    Path("sheet.csv").write_text(text)
    return order(f"record sheet.csv {options}", status)


def exported(column):
    with LabellingQueue("queue.sqlite") as queue:
        found = queue.export(unlabelled=True).set_index("id").get(column, pd.Series())
    return found[found != ""].to_dict()


def reported(order):
    order("report --out report.html")
    lines = re.findall(r"<span>(.*?)</span>([\d,]+)", Path("report.html").read_text())
    return {html.unescape(name): int(number.replace(",", "")) for name, number in lines}


@pytest.mark.parametrize(
    ("name", "documents", "merges"),
    [
        ("missed_duplicates.ris", 6, ["a0 b0", "a1 b1", "a2 b2"]),
        ("same_title_other_work.ris", 6, []),
        ("shared_doi.ris", 6, []),
        ("ris_type_not_first.ris", 6, []),
        ("pubmed_id_without_space.nbib", 2, []),
    ],
)
def test_only_records_of_one_work_are_merged(name, documents, merges):
    with LabellingQueue.start("queue.sqlite", trisim.read_corpus(name)) as queue:
        pairs = queue.duplicates()[["id", "duplicate_of"]].to_numpy()
        assert sorted(" ".join(sorted(pair)) for pair in pairs) == merges
        assert len(queue.next()) == documents


def test_merges_are_listed_parted_and_joined(order):
    order("start missed_duplicates.ris")
    assert order("duplicates").count("\n  = ") == 3
    sheet(order, "id,answer\na0,yes\na1,no\n")
    order("part a0")
    assert "nothing to part" in order("part a0", 2)
    assert "no record 'zz'" in order("join a0 zz", 2)
    assert "opposite labels" in order("join b0 b1", 2)
    assert "Labellers see 'b0'" in order("join a2 b0")
    order("duplicates --out merges.csv")
    assert table("merges.csv")["duplicate_of"].tolist().count("b0") == 2
    assert reported(order)["By hand"] == 1


@pytest.mark.parametrize("name", ["ris_export_year.ris", "missed_duplicates.ris", "duplicates.ris"])
def test_ris_comes_back_as_it_came(order, name):
    order(f"start {name}")
    order("export --all --out out.ris")
    ours = re.sub(
        r"(?m)^(KW  - trisim_|N1  - (trisim |ASReview_)).*\n", "", Path("out.ris").read_text()
    )
    given = Path(name).read_text()
    ours = ours if "ID  - " in given else re.sub(r"ID  - .*\n", "", ours)
    before, after = (sorted(map(str.strip, text.split("ER  -"))) for text in (given, ours))
    assert before == after


@pytest.mark.parametrize("name", ["out.csv", "out.ris"])
def test_an_old_export_does_not_label_a_record_that_was_parted_since(order, name):
    order("start missed_duplicates.ris")
    sheet(order, "id,answer\na0,no\n")
    order(f"export --out {name}")
    order("part a0")
    assert "Recorded 0 new answers" in order(f"record {name}")


def test_opening_a_released_queue_says_what_nobody_has_read(order):
    shutil.copyfile("version2.sqlite", "queue.sqlite")
    assert "had merged 2 works" in order("status")
    assert "Recorded 0 new answers" in order("record version2-labels.csv")


def test_pubmeds_citation_goes_to_its_tags(order):
    order("start ris_export_fields.nbib")
    order("export --all --out out.ris")
    record = next(one for one in rispy.load(Path("out.ris")) if one["id"] == "90000000")
    cited = [record[name] for name in ("volume", "number", "start_page", "end_page")]
    assert cited == ["20", "1", "100", "109"]


def test_a_second_round_leaves_no_label_of_the_first(order):
    order("start earlier-export.ris")
    sheet(order, "id,answer\nk0,yes\nk1,no\nk2,no\n")
    order("export --out out.ris")
    for record, verdict in zip(
        rispy.load(Path("out.ris")), ["relevant", *["irrelevant"] * 2], strict=True
    ):
        assert record["keywords"] == [f"trisim_{verdict}"]
        assert (record["notes"][0], len(record["notes"])) == (f"ASReview_{verdict}", 4)
    order("export --out out.csv")
    assert "trisim_relevant" not in Path("out.csv").read_text()
    for name in "out.ris", "out.csv":
        assert order(f"record {name}").endswith(
            "Recorded 0 new answers; 3 answers already recorded.\n"
        )


def test_a_records_own_id_and_label_are_not_taken_for_ours(order):
    Path("a.ris").write_text("TY  - JOUR\nID  - 1\nTI  - Moss\nLB  - 1\nER  - \n")
    order("start a.ris --prefix a-")
    sheet(order, "id,answer\na-1,no\n")
    order("export --out out.ris")
    assert "1 answer already recorded" in order("record out.ris")


@pytest.mark.parametrize(
    "options", ["--positives --out two.csv", "--positives --out two.ris", "--out two.csv"]
)
def test_a_second_round_shows_each_title_once(order, options):
    order("start missed_duplicates.ris")
    order("next --size 2 --out first.csv")
    first = table("first.csv")
    first.assign(answer="yes").to_csv("first.csv", index=False)
    order("record first.csv")
    order(f"export {options}")
    corpus = trisim.read_corpus(options.split()[-1])
    assert len(corpus) == 2 or "--positives" not in options
    with LabellingQueue.start("two.sqlite", corpus) as queue:
        assert sorted(queue.next()["text"]) == sorted(first["text"])


def test_an_abstract_that_comes_with_a_later_duplicate_is_shown_and_passed_on(order):
    abstract = "Moss grows on the damp north walls of old barns."
    Path("a.csv").write_text("id,title,abstract,doi\na,Moss,[No abstract available],10.5555/a\n")
    Path("b.csv").write_text(f"id,title,abstract,doi\nb,Moss.,{abstract},10.5555/a\n")
    order("start a.csv")
    order("add b.csv")
    with LabellingQueue("queue.sqlite") as queue:
        with closing(Session(queue._lender, "ann")) as session:
            assert abstract in session.advance().text
        batch = queue.next()
        assert batch[["id", "text"]].to_numpy().tolist() == [["a", f"Moss.\n{abstract}"]]
        queue.record(batch.assign(answer=1))
    for name in "two.csv", "two.ris":
        order(f"export --positives --out {name}")
        assert trisim.read_corpus(name).texts.tolist() == batch["text"].tolist()


def test_positives_keep_their_features_and_show_no_other_column():
    given = {
        "id": [*"ab"],
        "note": ["x", "y"],
        "abstract": ["secret", "z"],
        "f": [1, 0],
        "s": [0.5, 2],
    }
    corpus = trisim.Corpus.from_frame(given, text="note", features=["f", "s"])
    with LabellingQueue.start("queue.sqlite", corpus) as queue:
        assert queue.positives().empty
        queue.record({"id": [*"ab"], "answer": [1, 0]})
        assert queue.positives().to_dict("records") == [
            {"id": "a", "text": "x", "f": 1, "s": 0.5, "abstract (corpus)": "secret"}
        ]


def test_reasons_notes_and_maybe_are_kept(order, queue):
    a, b, c, d = queue.next(4)["id"]
    filled = f"id,Decision,Reason,Notes\n{a},no,Animals,see p. 2\n{b},Maybe,,ask Bob\n"
    filled += f"{c},yes,RCT,\n{d},,,\n"
    assert "2 unanswered tasks returned" in sheet(order, filled, "--labeller ann")
    assert "notes" not in sheet(order, filled, "--labeller Ann")
    assert exported("exclusion_reason") == {a: "Animals"}
    assert exported("labeller_notes") == {a: "ann: see p. 2", b: "ann: ask Bob", c: "ann: RCT"}
    assert reported(order)["Skipped, tied or short of answers"] == len(queue.status().skipped)
    order("export --out out.ris")
    assert (
        "trisim reason: Animals\nN1  - trisim notes: ann: see p. 2" in Path("out.ris").read_text()
    )

    sheet(order, f"id,answer,reason\n{a},no,Review\n{b},yes,\n", "--labeller ann")
    sheet(order, filled, "--labeller ann")  # an old file brings nothing back
    assert exported("exclusion_reason") == {a: "Review"}
    assert "Animals" in exported("labeller_notes")[a]
    assert queue.status().labelled == 3
    sheet(order, f"id,answer\n{b},maybe\n", "--labeller ann --replace")
    assert queue.status().labelled == 2


def test_a_sheet_of_maybes_is_taken_and_never_overwritten_unread(order, queue):
    order("next --size 2 --out batch.csv")
    table("batch.csv").assign(answer="maybe").to_csv("batch.csv", index=False)
    assert "may hold work" in order("next --out batch.csv", 2)
    assert "2 unanswered tasks returned" in order("record batch.csv")
    order("next --out batch.csv")


def test_one_reason_counts_and_the_others_are_notes(order, queue):
    sheet(order, "id,worker,answer,reason\n001,a,no,Age\n001,b,no,Design\n001,c,no,design\n")
    assert (exported("exclusion_reason"), exported("labeller_notes")) == (
        {"001": "Design"},
        {"001": "a: Reason: Age"},
    )
    order("export --out out.csv")
    assert "notes" not in order("record out.csv")
    table("out.csv").assign(exclusion_reason="Language").to_csv("out.csv", index=False)
    order("record out.csv --replace")
    assert exported("exclusion_reason") == {"001": "Language"}
    assert len(queue.answers()) == 3


def test_a_text_column_called_comment_is_no_note():
    comments = pd.DataFrame({"id": [*"ab"], "comment": ["Great day", "Bad day"]})
    corpus = trisim.Corpus.from_frame(comments, text="comment")
    with LabellingQueue.start("queue.sqlite", corpus) as queue:
        assert queue.record(comments.assign(answer=[1, 0])).remarks == 0


def test_the_corpuss_own_notes_are_no_labellers(order):
    Path("a.csv").write_text("id,text,notes,answer\n1,Moss,Cited by 3,\n2,Bees,,\n")
    order("start a.csv")
    sheet(order, "id,text,notes,answer\n1,Moss,Cited by 3,1\n2,Bees,too old,0\n", "--labeller a")
    assert exported("labeller_notes") == {"2": "a: too old"}


@pytest.mark.parametrize("together", [True, False])
def test_the_report_accounts_for_every_row_of_every_file(order, together):
    Path("a.csv").write_text("id,text\n1,Moss on walls\n2,Bees\n3,Ferns\n4,Owls\n")
    Path("b.csv").write_text("id,text\n2,Bees\n5,moss on walls\n6,Newts\n7,Oaks\n8,Elms\n")
    order("start a.csv b.csv" if together else "start a.csv")
    assert reported(order)["Records screened"] == 0
    for _ in range(2):
        order("add b.csv")
    sheet(order, "id,answer,reason\n1,yes,\n2,no,<b>Insects\n3,no,\n4,maybe,\n6,no,<b>insects\n")
    assert reported(order) == {
        "Records identified": 9, "a.csv": 4, "b.csv": 5, "Duplicates removed": 2,
        "Records to screen": 7, "Not screened": 3, "Unread": 2,
        "Skipped, tied or short of answers": 1, "Records screened": 4, "Records excluded": 3,
        "<b>Insects": 2, "No reason given": 1, "Records included": 1,
    }  # fmt: skip
    page = Path("report.html").read_text()
    assert "<b>Insects" not in page
    assert "not finished" in page
    assert "We screened 4 of 7 records" in page
    Path("mine.html").write_text("<p>My draft")
    assert "may hold work" in order("report --out mine.html", 2)


def test_adding_a_file_again_gives_an_upgraded_queue_its_records(order):
    order("start ris_export_year.ris")
    order("export --all --out before.ris")
    with closing(sqlite3.connect("queue.sqlite")) as db, db:
        db.execute("UPDATE documents SET source = '', original = ''")
    assert "ris_export_year.ris" not in reported(order)
    order("add ris_export_year.ris")
    order("export --all --out after.ris")
    assert Path("after.ris").read_text() == Path("before.ris").read_text()
    assert reported(order)["ris_export_year.ris"] == 3


def test_asreview_reads_the_labels_of_a_second_round(order):
    reader = pytest.importorskip("asreview.data.ris").RISReader
    Path("dated.ris").write_text("TY  - JOUR\nID  - d\nTI  - Moss\nPY  - 2019/06/02/\nER  - \n")
    order("start earlier-export.ris dated.ris ris_export_fields.nbib")
    sheet(order, "id,answer\nk0,no\nd,yes\n")
    order("export --all --out out.ris")
    records = reader.read_records("out.ris", dataset_id="out")
    assert [one.included for one in records] == [1, 0, *[None] * 5]
    assert (records[0].title, records[0].year) == ("Moss", 2019)


def test_the_report_fits_a_phone_and_draws_the_curve(queue, truth, page):
    batch = queue.next(60)
    queue.record(batch.assign(answer=batch["id"].map(truth), reason=batch["text"] * 3))
    page.set_viewport_size({"width": 360, "height": 700})
    page.set_content(queue.report())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    frame, curve = (page.locator(name).bounding_box() for name in ("#curve", "polyline"))
    assert curve["width"] / frame["width"] == pytest.approx(60 / 600, abs=0.04)
    assert queue.status().verdict in page.inner_text(".alert")


def test_likely_duplicates_are_mentioned_and_listed_until_someone_decides(order):
    title = "Computerised reminders for hand hygiene on three surgical wards"
    rows = {"a": title, "b": "Another paper altogether", "c": title.upper(), "d": f"{title}."}
    corpus = pd.DataFrame({"id": list(rows), "title": list(rows.values()), "year": 2019})
    corpus[:3].to_csv("first.csv", index=False)
    corpus[3:].to_csv("second.csv", index=False)
    assert "Kept 1 likely duplicate apart" in order("start first.csv")
    assert "Kept 2 likely duplicates apart" in order("add second.csv")
    assert "likely" not in order("add --keyword wards")
    with LabellingQueue("queue.sqlite") as queue:
        likely = queue.duplicates(likely=True)
        assert likely[["id", "duplicate_of"]].to_numpy().tolist() == [["c", "a"], ["d", "a"]]
        queue.join("a", "c")
        assert "The queue has 1 likely duplicate." in order("duplicates --likely")
        queue.join("a", "d")
        queue.part("c")
        assert queue.duplicates(likely=True).empty
    Path("queue.sqlite").unlink()
    assert "likely" not in order("start first.csv --keep-duplicates")


@pytest.mark.parametrize(("added", "records"), [("two/found.csv", 6), ("{}/one/found.csv", 3)])
def test_a_file_of_the_same_name_counts_only_if_it_is_another(order, tmp_path, added, records):
    for folder, first in ("one", 0), ("two", 1):
        (tmp_path / folder).mkdir()
        lines = (f"p{n},Paper on subject {n}\n" for n in range(first, first + 3))
        (tmp_path / folder / "found.csv").write_text("id,text\n" + "".join(lines))
    order("start one/found.csv")
    order(f"add {added.format(tmp_path)}")
    order("report --out report.html")
    assert f"gave {records} records" in (tmp_path / "report.html").read_text()


def test_a_corrected_export_needs_replace(queue, order):
    queue.record(queue.next(2, labeller="ann").assign(answer="no"))
    queue.export().assign(label=[1, 0]).to_csv("corrected.csv", index=False)
    assert "opposite label in the queue" in order("record corrected.csv", status=2)
    assert queue.export()["label"].tolist() == [0, 0]
    order("record corrected.csv --replace")
    assert sorted(queue.export()["label"]) == [0, 1]
