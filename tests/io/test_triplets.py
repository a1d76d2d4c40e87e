"""Files as people save and type them give the same triplets, or a message that says why not."""

import bz2
import gzip
import io
import json
import lzma
import sys
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from trisim.cli import main
from trisim.core.errors import InputError, InputWarning
from trisim.data.triplets import Triplets
from trisim.io import source
from trisim.io.triplets import load_answers, read_gold, read_triplets
from trisim.io.workers import read_pairs

pytestmark = pytest.mark.filterwarnings("ignore::trisim.InputWarning")

TEXT = "worker,task,answer\nJosé,007,cat\nJosé,7,None\nZoë,007,big dog\n"
ROWS = [["José", "007", "cat"], ["José", "7", "None"], ["Zoë", "007", "big dog"]]
FRAME = pd.DataFrame(ROWS, columns=["worker", "task", "answer"])


def read(path, **options):
    return read_triplets(path, **options).to_numpy().tolist()


def zipped(data, names=("a.csv",)):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return file.getvalue()


SAVED = {
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces after commas": TEXT.replace(",", ", ").replace("big dog", '"big dog"'),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.strip(),
    "blank lines": "\n" + TEXT.replace("\n", "\n\n"),
    "empty rows and columns": ",,,,\n," + TEXT.replace("\n", ",\n,,,,\n,"),
    "a title": "Pets, spring\n\n" + TEXT,
    "a padded title": "Pets,,\nAnnotator:,all,\n,,\n" + TEXT,
    "a title with a stray quote": '"Pets\n' + TEXT,
    "Excel's hint": "sep=;\n" + TEXT.replace(",", ";"),
    "other names": TEXT.replace("worker,task,answer", " Annotator ID,ITEM,Label"),
    "a row number": "id,user,picture_id,item,label\n"
    + "".join(f"{n},{w},p,{t},{a}\n" for n, (w, t, a) in enumerate(ROWS)),
    "two files joined": "\ufeff" + TEXT + "\ufeff" + TEXT,
    "a footer": TEXT + "3 rows\n",
    "detached accents": TEXT.replace("é", "e\u0301", 1),
    "a no-break space": TEXT.replace(" ", "\xa0"),
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
    "a JSON array": FRAME.to_json(orient="records", indent=1),
    "JSON by column": FRAME.to_json(),
    "JSON of lists": json.dumps(FRAME.to_dict("list")),
    "Parquet": FRAME.to_parquet(),
    "Parquet with an index": FRAME.astype("category").set_index("worker").to_parquet(),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zstd": pa.compress(TEXT.encode(), "zstd", asbytes=True),
    "zip": zipped(TEXT, ["a.csv", "__MACOSX/._a.csv"]),
    **{name: TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_is_saved(save, monkeypatch, how):
    path = save(SAVED[how], "no extension")
    assert read(path) == ROWS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert read("-") == ROWS


def test_a_workbook_is_searched_for_its_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this study"])
    sheet = book.create_sheet("data")
    for row in (["Ratings"], [], [None, "User", "Item", "Rating"], [None, 1, "007", 4.5]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    answers = load_answers(tmp_path / "a.xlsx")
    assert answers.triplets.to_numpy().tolist() == [["1", "007", 4.5]]
    assert "only the sheet 'data'" in answers.summary
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="any of the sheets 'data', 'data Copy'"):
        read(tmp_path / "a.xlsx")


def test_a_cell_merged_down_counts_in_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["worker", "task", "answer"], ["v", "t", "x"], ["w", None, "y"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [["v", "t", "x"], ["w", "t", "y"]]


def test_long_whole_ids_keep_every_digit_beside_a_missing_one(save):
    ids = pa.table({"user": [2**60 + 1, None], "item": [1, 2], "rating": [3, 4]})
    frame = ids.to_pandas(types_mapper=pd.ArrowDtype)
    for content in frame.to_parquet(), '{"user": 1152921504606846977, "item": 1, "rating": 3}\n{}':
        assert read(save(content)) == [[str(2**60 + 1), "1", 3]]


def test_an_encoding_can_be_named_and_lost_bytes_are_counted(save):
    path = save("worker,task,answer\nw,t,кошка\n", encoding="cp1251")
    assert read(path, encoding="cp1251") == [["w", "t", "кошка"]]
    assert "cp1251 (if 'кошка' is garbled, pass `encoding`" in load_answers(path).summary
    assert "replaced 5 undecodable bytes" in load_answers(path, encoding="utf-8").summary
    with pytest.warns(UserWarning, match="5 undecodable bytes"):
        read(path, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding is called 'klingon'"):
        read(path, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (TEXT.encode("cp1252"), "decoded as cp125"),
        (TEXT + ",7,cat\n", "skipped 1 row with no worker or task"),
        ("task,v,w,mean\na,1,1,1\nb,2,1,1.5\n", "ignored the columns mean"),
        ("rater1,rater2\nx,x\ny,x\ny,\n3 rows\n", "ignored the rows 3 rows"),
        ("task,v,w\na,1,1\nb,2,1\nTotal,3,2\n", "ignored the rows Total"),
    ],
)
def test_a_note_that_could_mean_a_wrong_result_is_a_warning(save, content, note):
    with pytest.warns(InputWarning, match=f"file.csv: {note}") as caught:
        triplets = read_triplets(save(content))
    assert [warning.filename for warning in caught] == [__file__]
    assert any(text.startswith(note) for text in triplets.attrs["notes"])


def test_other_notes_can_only_be_looked_up(save):
    with warnings.catch_warnings(action="error"):
        triplets = read_triplets(save(TEXT + "Zoë,007,big dog\n", encoding="utf-16"))
        named = read_triplets(save(TEXT, encoding="cp1252"), encoding="cp1252")
        gold = read_gold(save("task,answer\n007,cat\n99,cat\n"), triplets)
    assert triplets.attrs["notes"][-1] == "merged 1 repeated row"
    assert named.attrs["notes"][0].startswith("decoded as cp1252")
    assert gold.attrs["notes"] == ["skipped 1 task that nobody answered"]


def test_a_gold_label_that_no_worker_used_is_a_warning(save):
    with pytest.warns(InputWarning, match="1 gold answer with a label that no worker used"):
        read_gold(save("task,answer\n007,cat\n7,fox\n"), FRAME)


def test_an_accent_far_into_a_file_is_decoded(save):
    text = "worker,task,answer\n" + "w,t,cat\n" * 40_000 + "Françoise,t,café\n"
    for encoding in "utf-8", "cp1252":
        assert read(save(text, encoding=encoding))[-1] == ["Françoise", "t", "café"]


def test_columns_are_chosen_by_name_or_position(save):
    assert read(save("Survey\ns,d,y\n1,2,3\n"), worker="S", task="d") == [["1", "2", 3]]
    assert read(save("t,w,cat\n"), worker="2", task="1", answer="3") == [["w", "t", "cat"]]
    assert read(save("t,w,cat\n"), worker=2, task=1, answer=3) == [["w", "t", "cat"]]
    assert read(save("userId,movieId,rating,timestamp\n1,2,3.5,964982703\n")) == [["1", "2", 3.5]]
    assert read(save("user,item,label\n1,2,3\n"), task="label", answer="item") == [["1", "3", 2]]


@pytest.mark.parametrize(
    "sheet",
    [
        "task,w1,w2\na,cat,cat\nb,dog,\n",
        ",w1,w2\na,cat,cat\nb,dog,\n",
        "Round 1\nimage;notes;w1;w2;gold\na;hard;cat;cat;cat\nb;;dog;;\n",
        "id,prompt,w1,w2\na,What is it?,cat,cat\nb,And this?,dog\n",
        "task,w1,w2,Agree?,Final label\na,cat,cat,yes,cat\nb,dog,,,dog\nTotal,2,1,1,2\n",
        "Pets,2024\nNo.,#,task,w1,w2\n1,1,a,cat,cat\n2,2,b,dog,\n",
        "annotator,Score,a,b\nw1,1 / 2,cat,dog\nw2,1 / 2,cat,\n",
        "Timestamp,annotator,a,b\n9:00,w1,cat,dog\n9:05,w2,cat,\n",
    ],
)
def test_a_wide_sheet_has_only_its_workers_read(save, sheet):
    assert sorted(read(save(sheet))) == [["w1", "a", "cat"], ["w1", "b", "dog"], ["w2", "a", "cat"]]


@pytest.mark.parametrize("corner", ["task", ""])
def test_labels_that_look_like_column_names_are_not_a_header(save, corner):
    assert len(read(save(f"{corner},w1,w2\na,business,product\nb,product,business\n"))) == 4


@pytest.mark.parametrize("like_a_header", ["1,2,3", "7,1,2", "user,product,4"])
def test_a_file_read_by_position_loses_no_row(save, like_a_header):
    path = save(f"5,8,4\n6,8,5\n{like_a_header}\n")
    assert len(read(path, worker="1", task="2", answer="3")) == 3


def test_a_wide_sheets_constant_column_is_no_worker(save):
    answers = load_answers(save("task,project,v,w\na,zoo,x,x\nb,zoo,y,x\nc,zoo,y,x\n"))
    assert "each column as a worker (v, w); ignored the columns project" in answers.summary


def test_a_sparse_sheets_header_is_found_under_a_title(save):
    assert len(read(save("Pets,2024\nitem,u,v,w\n1,x,,\n2,y,,\n3,y,y,\n"))) == 4


def test_a_missing_column_is_explained_with_the_sheet_that_was_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"item": [1], "v": "x", "w": "x"}).to_excel(book, sheet_name="votes")
        pd.DataFrame({"item": [1], "label": "x"}).to_excel(book, sheet_name="final")
    with pytest.raises(InputError, match="used only the sheet 'final'"):
        read(tmp_path / "a.xlsx")


def test_a_rating_matrix_must_say_what_its_rows_are(save):
    matrix = ",1,2\n1,4,5\n2,3,\n"
    with pytest.raises(InputError, match="whether each row is a user or an item"):
        read(save(matrix), ratings=True)
    assert ["1", "2", 5] in read(save("user" + matrix), ratings=True)


def test_questions_with_answers_of_their_own_and_measurements_are_kept(save):
    assert len(read(save("user,q1,q2,q3\nu,a,a,red\nv,a,b,red\nw,b,b,blue\n"))) == 9
    assert len(read(save("task;v;w\na;1,5;-2.25\nb;3;4\n"))) == 4


def test_a_gold_column_is_gold_and_a_broken_one_is_set_aside(save):
    for text in "task,w1,w2,truth\na,x,x,X\n", "worker,task,answer,gold\nw,a,x,X\nw,b,y,\n":
        assert load_answers(save(text)).gold.to_numpy().tolist() == [["a", "x"]]
    answers = load_answers(save("worker,task,answer,gold\nv,a,x,x\nw,a,x,y\n"))
    assert answers.gold is None
    assert "ignored its gold answers" in answers.summary


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no rows"),
        ("\n,,\n", "has no rows"),
        ("[]", "has no rows"),
        ("sep=;\n", "has no rows"),
        ("worker,task,answer\nw,t,\n", "no row has a worker, a task and an answer"),
        ("user,rater,item,label\n1,2,3,4\n", "`worker`: 'user', 'rater'"),
        ("worker,task,label,rating\n1,2,3,4\n", "`answer`: 'label', 'rating'"),
        ("worker,task,label,label\n1,2,3,4\n", r"`answer`: 'label', 'label \(column 4\)'"),
        ("task,who,said\na,v,x\na,w,x\n", "no worker column.*`worker`: 'task', 'who', 'said'"),
        ("task,who,said\na,v,x\nb,w,y\n", "no worker column"),
        ("id,user,pic,label\n1,v,a,x\n2,w,a,x\n", "no task column"),
        ("user,item,timestamp\n1,2,3\n", "which column is the answer"),
        ("item,uid,stars\n1,1,4\n2,1,3\n", "no worker column"),
        ("photo,v,w\na,x,x\n", "if each has one, pass `layout='wide'`"),
        ("B01,A7,5.0,1400000000\n", "no header"),
        ("user,item,rating\nu,1.23457E+17,4\n", "was rounded as a number"),
        ('{"user": 1.23456789012345e17, "item": 1, "rating": 3}', "was rounded as a number"),
        ("1,2,3\n4,5,6\n", "no header.*`worker='1', task='2', answer='3'`"),
        ("user,item,rating\n\nu,m,4\nu,n,4,5\n", "row 4: there are more cells"),
        ('user,item,rating\nu,"m\nn",4\nshort\n\nu,n,4,5\n', "row 5: there are more cells"),
        ('user,item,rating\nu,m,"1,250"\n', "'1,250' could mark decimals or thousands"),
        ('{"worker": 1}\n{"worker": }\n', "line 2 is not JSON"),
        (gzip.compress(TEXT.encode())[:-9], "cannot be unpacked"),
        (zipped(zipped(TEXT), ["a.zip", "b.zip"]), "holds another zip"),
        (zipped("", ["[Content_Types].xml"]), "not a readable workbook"),
        (FRAME.to_parquet()[:-20], "damaged Parquet"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not text"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_explained(save, content, message):
    with pytest.raises(InputError, match=f"file.csv.*{message}"):
        read(save(content))


def test_a_missing_file_or_column_is_named(save, tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: cannot be read"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a DataFrame"):
        read(FRAME)
    with pytest.raises(InputError, match="no column is called 'who'"):
        read(save(TEXT), worker="who")
    with pytest.raises(InputError, match="three different columns"):
        read(save(TEXT), worker="task", task="task")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zipped])
def test_content_too_large_for_memory_is_refused(save, monkeypatch, pack):
    monkeypatch.setattr(source, "available_memory", lambda: 100_000)
    with pytest.raises(InputError, match="free memory"):
        read(save(pack(TEXT.encode() * 1000)))


@pytest.mark.parametrize(
    "gold",
    [
        "task,answer\n007,CAT\n99,dog\n7,\n",
        "Key\n\nQuestion ID;Ground truth\n007; cat\n",
        "item,label,truth\n007,dog,cat\n",
        "picture,species\n007,cat\n",
        "label,picture\ncat,007\n",
        "picture,label,notes\n007,cat,clear\n",
        "007,cat\n8,dog\n",
    ],
)
def test_gold_is_matched_to_the_answers(save, gold):
    assert read_gold(save(gold), FRAME).to_numpy().tolist() == [["007", "cat"]]


def test_pairs_keep_their_order_and_repeats(save):
    pairs, summary = read_pairs(save("movie,user\n2,b\n01,a\n2,b\n"), worker="the ratings' name")
    assert pairs.to_numpy().tolist() == [["b", "2"], ["a", "01"], ["b", "2"]]
    assert summary.startswith("Read 3 pairs")
    assert read_pairs(save("1\t2\t3\t881250949\n"))[0].to_numpy().tolist() == [["1", "2"]]
    with pytest.raises(InputError, match="row 3: the worker or the task is empty"):
        read_pairs(save("user,item\na,1\nb,\n"))


@pytest.mark.parametrize("positions", [(1, 2, 3), ("1", "2", "3")])
@pytest.mark.parametrize("header", ["", "task,answer\n"])
def test_positions_in_the_answers_do_not_misread_a_gold_file(tmp_path, positions, header):
    (tmp_path / "a.csv").write_text("7,1,2\n7,2,3\n7,3,1\n")
    (tmp_path / "gold.csv").write_text(f"{header}1,2\n2,3\n")
    answers = load_answers(tmp_path / "a.csv", *positions, gold=tmp_path / "gold.csv")
    assert answers.gold.to_numpy().tolist() == [["1", 2], ["2", 3]]


def test_answers_and_gold_cannot_share_standard_input():
    with pytest.raises(InputError, match="cannot both be standard input"):
        load_answers("-", gold="-")


@pytest.mark.parametrize(
    "text",
    [
        "user item rating\n1 11 4\n2 11 2.5\n",
        "Spring ratings\n  user  item  rating \n     1    11  4\n     2    11  2,5\n",
        '"user" "item" "rating"\r\n"1" "11" 4\r\n"2" "11" 2.5\r\n',
        "1 11 4 881250949\n2 11 2.5 881250950\n",
    ],
)
def test_ratings_separated_by_spaces(save, text):
    assert read(save(text), ratings=True) == [["1", "11", 4], ["2", "11", 2.5]]


def test_a_log_with_no_ratings_is_all_ones(save):
    assert read(save("user,item,timestamp\n1,2,964982703\n"), ratings=True) == [["1", "2", 1]]


@pytest.mark.parametrize(
    ("sheet", "tasks"),
    [
        ("Ann,Bob\nx,x\ny,x\ny,y\n", "123"),
        ("sentence,Coder A,Coder B,rater1_comment\na,x,x,\nb,y,x,hm\nc,y,y,\n", "abc"),
        ("text,Ann,Bob\na,x,x\nb,y,x\nc,y,y\n", "abc"),
        ("text,rater1,rater2\na,x,x\na,y,x\nc,y,y\n", "123"),
    ],
)
def test_a_rater_matrix_needs_no_task_column(save, sheet, tasks):
    assert [task for _, task, _ in read(save(sheet))] == [*tasks, *tasks]


def test_a_sheet_that_could_be_read_two_ways_stops(save):
    ratings = "u,m,r\n" + "".join(f"{n % 5},{n // 5},{n * 7 % 4}\n" for n in range(25))
    agreeing = "\nx,x\ny,y\nx,x\n"
    for sheet in ratings, "Q1,Q2" + agreeing, "Cat?,Dog?" + agreeing, "x,y" + agreeing:
        with pytest.raises(InputError, match=r"no worker column|no header"):
            read(save(sheet))
    rows = "".join(f"t{n},{n % 5},{n % 4},{n}\n" for n in range(40))
    with pytest.raises(InputError, match="the column 'length'"):
        read(save("item,Ann,Bob,length\n" + rows))


def test_honest_raters_and_a_few_corrections_never_stop_the_reading(save):
    random = np.random.default_rng(0)
    for _ in range(25):
        tasks, workers, levels = random.integers([3, 2, 2], [60, 8, 11])
        lenience = random.normal(0, 0.08, workers)
        given = random.random((tasks, 1)) + lenience + random.normal(0, 0.15, (tasks, workers))
        sheet = pd.DataFrame(np.rint(given.clip(0, 1) * levels)).add_prefix("w").rename_axis("item")
        sheet = sheet.mask(random.random(sheet.shape) < random.choice([0, 0.3]))
        assert len(read(save(sheet.to_csv()))) == sheet.count().sum()
        long = sheet.rename_axis(columns="user").stack().dropna().rename("label").reset_index()
        again = pd.concat([long, long[: len(long) // 5].assign(label=99)], ignore_index=True)
        assert len(read(save(again.to_csv()))) == len(again)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", "да нет"),
        ("cp1253", "θετικό αρνητικό"),
        ("gbk", "正面 负面 中立"),
        ("cp950", "同意 不同意 無法判斷"),
        ("cp932", "肯定 否定 どちらでもない"),
        ("cp949", "긍정 부정 중립"),
        ("cp1252", "£5 don\u2019t très"),
    ],
)
def test_small_files_in_older_encodings(save, encoding, labels):
    labels = labels.split() * 4
    text = "worker,task,answer\n" + "".join(f"w,t{n},{label}\n" for n, label in enumerate(labels))
    assert [answer for *_, answer in read(save(text, encoding=encoding))] == labels


def test_a_file_with_too_few_accents_to_tell_shows_the_word_and_the_option(save):
    rows = "".join(f"w,t{n},{label}\n" for n, label in enumerate(["£5", "don\u2019t"] * 4))
    path = save("worker,task,answer\n" + rows, encoding="cp1252")
    with pytest.warns(InputWarning, match="if '.' is garbled, pass `encoding`"):
        read(path)
    assert read(path, encoding="cp1252")[0][2] == "£5"


@pytest.mark.parametrize("saved_in", ["utf-8", "utf-16", "cp1251"])
def test_the_answers_encoding_is_not_forced_on_a_gold_file_in_unicode(save, saved_in):
    answers = save("worker,task,answer\nw,t,да\n", encoding="cp1251")
    gold = save("task,answer\nt,да\n", "gold.csv", saved_in)
    assert load_answers(answers, gold=gold, encoding="cp1251").gold["answer"].tolist() == ["да"]


@pytest.mark.parametrize("header", ["task,\x1b[2Jv,w\x07", "user,item,\x9b2J", "a,\x1b]0;b,c"])
def test_escape_codes_in_a_header_never_reach_the_terminal(save, tmp_path, capsys, header):
    path = save(f"{header}\n" + "".join(f"task {n},cat,cat\n" for n in range(99)))
    main(["vote", str(path), "--method", "majority", "--out", str(tmp_path / "out.csv")])
    said = capsys.readouterr().err
    assert "\\x" in said
    assert said.replace("\n", "").isprintable()


def test_gold_is_read_from_the_columns_that_the_answers_were(save):
    path = save("worker,doc,line,fluency,rating\nv,a,1,1,2\nw,a,1,1,2\nv,a,2,2,1\nw,a,2,2,1\n")
    named = {"task": ["doc", "line"], "answer": "fluency"}
    triplets, table = read_triplets(path, **named), pd.read_csv(path)
    gold = save("doc,line,fluency,rating\na,1,1,2\na,2,2,1\n")
    assert read_gold(gold, triplets)["answer"].tolist() == [1, 2]
    in_python = Triplets.from_frame(table, **named).with_gold(pd.read_csv(gold))
    assert in_python.gold_frame()["answer"].tolist() == [1, 2]
