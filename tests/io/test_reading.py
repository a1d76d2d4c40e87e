"""Every part of a reading can be shown, given back as options, and overruled."""

import json
import shlex
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trisim
from trisim.cli import main
from trisim.cli.inspect import inspect
from trisim.core.errors import InputError
from trisim.io.triplets import load_answers, load_questions
from trisim.studies.config import RatingDataset
from trisim.studies.ratings.ingest import ingest
from trisim.studies.settings import AnswersDataset

pytestmark = pytest.mark.filterwarnings("ignore::trisim.InputWarning")

CASES = Path(__file__).parents[1] / "cases"
EXPORTS = CASES / "exports"


def load(name, **options):
    return load_answers(EXPORTS / name, **options).data


def size(triplets):
    return len(triplets), triplets.n_workers, triplets.n_tasks


def majority(triplets):
    return trisim.Consensus("majority").fit_predict(triplets)["answer"].tolist()


@pytest.fixture
def look(capsys):
    """Run `trisim inspect`, and give its status and what it printed."""

    def look(*arguments):
        status = main(["inspect", *map(str, arguments)])
        return status, capsys.readouterr().out

    return look


def test_each_option_is_in_the_command_and_in_the_config():
    options = {field.name for field in fields(trisim.Reading)} - {"orders", "proposed"}
    assert {parameter.name for parameter in inspect.params} == options | {"files"}
    assert AnswersDataset().reading.keys() == options - {"keep", "ratings"}


def test_the_config_passes_its_options_on(save):
    path = save("pic,v,w\na,low,high\nb,high,?\n")
    options = {"layout": "wide", "task": "pic", "levels": ["low", "high"], "missing": "?"}
    assert ingest(RatingDataset(source=str(path), **options), path)["answer"].tolist() == [1, 2, 2]


READ = {
    "backups": (120, 3, 40),
    "batches": (120, 3, 40),
    "doccano_idle_member.zip": (15, 2, 10),
    "doccano_unlabelled.zip": (24, 3, 12),
    "earlier_output": (160, 4, 40),
    "label_studio_nothing_ticked.json": (24, 3, 8),
    "poor_raters.csv": (180, 3, 60),
    "prodigy_shuffled_options.jsonl": (24, 3, 8),
    "quoted_lines.csv": (4, 2, 2),
    "r_wide_na.csv": (80, 5, 40),
    "argilla_flat.json": (2, 1, 2),
    "argilla_flat_columns.json": (2, 1, 2),
}
LOGS = {  # the workers, and whether there are ratings and times
    "amazon.jsonl": (60, True, True),
    "clicks_position.csv": (60, False, False),
    "event_log.csv": (40, False, True),
    "recbole_header.inter": (40, True, True),
    "usual_item_names.dat": (40, True, False),
}


@pytest.mark.parametrize("name", READ)
def test_an_export_is_read_without_options(name):
    assert size(load(name)) == READ[name]


@pytest.mark.parametrize("name", LOGS)
def test_a_log_is_read_without_options(name):
    log = load(name, ratings=True)
    assert (log.n_workers, log.has_ratings, log.times is not None) == LOGS[name]


@pytest.mark.parametrize(
    ("header", "roles"),
    [
        ("User-ID,ISBN,Book-Rating", "User-ID ISBN Book-Rating"),
        ("reviewerName,reviewerID,image,asin,vote,overall", "reviewerID asin overall"),
        ("userID,artistID,tagID,timestamp", "userID artistID timestamp"),
        ("timestamp,visitorid,event,itemid,transactionid", "visitorid itemid timestamp"),
        ("StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID", "CustomerID StockCode InvoiceDate"),
    ],
)
def test_the_columns_of_public_logs(save, header, roles):
    path = save(f"{header}\n{'1,' * header.count(',')}1\n")
    assert load_answers(path, ratings=True).data.reading.columns == roles.split()


@pytest.mark.parametrize(
    "path",
    [
        *(EXPORTS / name for name in [*READ, *LOGS, "joined_sets_fixed_order.csv"]),
        *(CASES / "inputs" / name for name in ("mturk.csv", "toloka.tsv", "u.data", "wide.csv")),
        *(
            CASES / "inputs" / name
            for name in ("label-studio.json", "shift-jis.csv", "ratings.dat")
        ),
        *(CASES / "misreads" / name for name in ("space-separated.txt", "na-among-numbers.csv")),
    ],
    ids=lambda path: path.name,
)
def test_the_options_that_inspect_prints_give_the_same_reading(look, path):
    mode = ["--ratings"] * (path.name in LOGS)
    status, shown = look(path, *mode)
    options = shlex.split(shown.split("the same way:\n")[1].split("\n\n")[0])
    assert status == 0
    assert "--layout" in options
    assert look(path, *mode, *options)[1].split("\n\n")[1:] == shown.split("\n\n")[1:]


def test_inspect_counts_each_worker_and_label(save, look):
    shown = look(save("worker,task,answer\nann,1,cat\nann,2,cat\nbob,1,dog\n"))[1]
    words = " ".join(shown.split())
    assert "worker task answer ann 1 cat ann 2 cat bob 1 dog" in words
    assert "2 workers: worker answers ann 2 bob 1 2 labels: label answers cat 2 dog 1" in words


@pytest.mark.parametrize(
    ("content", "mode", "remedy", "read"),
    [
        ("who,pic,said\nv,a,x\nw,a,y\nv,b,x\n", "", "--worker who --task pic", "3 answers by 2"),
        ("time,mail,Cat?,Dog?\n1,v,y,n\n2,w,y,y\n", "", "--worker mail", "by 2 workers on 2"),
        ("user,title,said,why\nv,a,x,\nw,a,y,\nv,b,x,\n", "", "--task title", "3 answers by 2"),
        ("user,item,shop,price\n1,1,a,9\n1,2,b,5\n", "--ratings", "--no-ratings", "2 inter"),
        ("pic,v,w\na,x,x\nb,y,x\n", "", "--layout wide", "4 answers by 2"),
        ("u1,i1\nu1,i2\nu1,i3\n", "--ratings", "--task 2 --ratings --no-ratings", "3 interactions"),
        ("A1\tB1\t5.0\t1400000000\n", "--ratings", "--answer 3 --ratings --time 4", "1 rating"),
        (
            "0\t2010-10-19T23:55:27Z\t30.23591\t-97.79514\t22847\n",
            "--ratings",
            "--task 5",
            "1 inter",
        ),
        ("u\t2009-05-04T23:08:57Z\ta\tArtist\n", "--ratings", "--task 3", "1 interaction"),
        ("1 22\n1 23\n2 22\n", "--ratings", "--worker 1 --task 2", "3 interactions by 2"),
        ("headless_time.csv", "--ratings", "--no-ratings --time 3", "360 interactions by 60"),
        ("slider_word.csv", "", "--missing unsure", "499 answers"),
        ("pairwise.csv", "", "--task question_id --task model_a --task model_b", "on 60 tasks"),
        ("label_studio_own_installs", "", "--worker-from-file", "30 answers by 3 workers on 10"),
        ("item,a,b,c\n1,x,NA,x\n2,NA,y,y\n3,y,y,NA\n", "", "--missing NA", "6 answers"),
        (",label,label\nuser,v,w\nitem,,\na,x,x\nb,y,x\n", "", "--header-row 2", "4 answers by 2"),
        (",sum,sum,sum\n,u,v,w\na,1,2,1\nb,2,2,1\n", "", "--header-row 2", "by 3 workers on 2"),
        ("../misreads/two-sheets.xlsx", "", "--sheet 'old draft'", "answers"),
    ],
)
def test_inspect_gives_a_command_that_works(save, look, content, mode, remedy, read):
    status, shown = look(save(content) if "\n" in content else EXPORTS / content, *mode.split())
    command = shown.split("trisim inspect ")[1].strip()
    assert status == 2
    assert remedy in command
    assert "such as" in shown or content.endswith("xlsx")
    status, shown = look(*shlex.split(command))
    assert status == 0
    assert read in shown.split("\n")[0]


@pytest.mark.parametrize("header", ["ann,bob,cy", "rater1,rater2,expert", "A,B,C"])
@pytest.mark.parametrize("labels", [["cat", "dog", "fox"], [1, 2, 3]])
@pytest.mark.parametrize("accuracy", [0, 0.65, 1])
def test_a_sheet_is_read_however_well_its_workers_agree(save, header, labels, accuracy):
    random = np.random.default_rng(0)
    truth, noise = random.choice(labels, (60, 1)), random.choice(labels, (60, 3))
    sheet = pd.DataFrame(np.where(random.random((60, 3)) < accuracy, truth, noise))
    path = save(sheet.to_csv(index=False, header=header.split(",")))
    assert size(load_answers(path).data) == (180, 3, 60)


@pytest.mark.parametrize(
    "content",
    [
        '{"schema": {"fields": ["a"]}, "data": [{"a": 1}]}',
        "task,answer\na,x\nb,y\n",
    ],
)
def test_inspect_offers_no_sheet_of_one_row_or_column(save, look, content):
    status, shown = look(save(content))
    assert status == 2
    assert "--layout wide" not in shown.partition("Try this")[2].partition("trisim: error")[0]


@pytest.mark.parametrize(
    "content",
    [
        '"worker" "task" "answer"\n"1" "v" 7 "a b"\n"2" "w" 7 "c"\n"3" "x" 7 NA\n',
        '"worker"\t"task"\t"answer"\n"4"\t"v"\t7\t"a b"\n"9"\t"w"\t7\t"c"\n',
        "| worker | task | answer |\n|---|:--|--:|\n| v | 7 | a b |\n| w | 7 | c |\n",
        "worker,task,answer\n------,----,------\nv,7,a b\nw,7,c\n",
    ],
)
def test_rs_row_names_and_a_rule_under_the_header_are_not_data(save, content):
    assert trisim.read_triplets(save(content)).to_numpy().tolist() == [
        ["v", "7", "a b"],
        ["w", "7", "c"],
    ]


@pytest.mark.parametrize("mark", ["NA", "#N/A", "N/A", "-", "NULL", "nan", "\\N"])
def test_a_programs_missing_mark_among_words_is_a_label_with_a_warning(save, mark):
    path = save(f"worker,task,answer\nv,a,cat\nw,a,{mark}\n")
    with pytest.warns(trisim.InputWarning, match="as a label .*missing="):
        assert len(trisim.read_triplets(path)) == 2
    for missing, rows in (mark, 1), ("", 2):
        assert not any(note.risky for note in load_answers(path, missing=missing).data.notes)
        assert len(trisim.read_triplets(path, missing=missing)) == rows


def test_a_folders_readme_is_no_worker(tmp_path):
    (tmp_path / "README.md").write_text("# Labels\n\nOne file for each person.\n")
    for name in "ann", "bob":
        (tmp_path / f"{name}.csv").write_text("task,answer\na,cat\n")
    assert list(load_answers(tmp_path).data.workers) == ["ann", "bob"]


def test_an_empty_answer_has_its_platforms_meaning(save):
    assert majority(load("label_studio_nothing_ticked.json"))[:3] == ["(none)"] * 3
    expected = ["sport", "money + sport", "sport", "law", "money + sport"]
    assert majority(load("doccano_idle_member.zip"))[5:] == expected
    assert "(none)" in load("doccano_idle_member.zip", missing="").answers
    tick = {"from_name": "q", "value": {"choices": ["rude"]}}
    done = [{"completed_by": n, "result": [tick] * (n == 0)} for n in range(3)]
    path = save(json.dumps([{"id": 1, "data": {}, "annotations": done}]))
    with pytest.warns(trisim.InputWarning, match=r"skipped 2 empty.*sets=';'"):
        trisim.read_triplets(path)
    assert majority(load_answers(path, sets=";").data) == ["(none)"]


@pytest.mark.parametrize("name", ["argilla_nested.json", "argilla_nested_columns.json"])
def test_argillas_nested_export_has_no_status(name):
    """Argilla 2.8's serialiser wrote these and the flat files, from the same records."""
    with pytest.raises(InputError, match=r"drafts or discarded.*flatten=True"):
        load(name)


def test_prodigys_shuffled_options_are_one_question_but_other_options_are_not(save):
    assert load("prodigy_shuffled_options.jsonl").tasks[0] == "m0"
    same = {"text": "a", "_input_hash": 1, "answer": "accept", "accept": ["x"], "_session_id": "v"}
    rows = [same | {"_task_hash": n, "options": [*ids]} for n, ids in enumerate(["xy", "yx", "xz"])]
    assert load_answers(save("\n".join(map(json.dumps, rows)))).data.n_tasks == 2


def test_sets_are_proposed_named_or_turned_off():
    assert majority(load("joined_sets_fixed_order.csv"))[:3] == ["ash + elm + oak"] * 2 + ["oak"]
    assert load("joined_sets_fixed_order.csv", sets="").label_sets is None
    assert load("bracket_sets.csv", sets=" ").n_answers == 3


@pytest.mark.parametrize(
    "labels",
    [
        ["pet|cat", "pet|dog", "pet", "wild|fox"],
        ["Yes, surely", "Yes", "No, never", "No", "Yes, probably"],
        ["Well, it is red", "red, I think, or pink", "Hard to say, really", "red"],
        ["C#", "F#", "C", "Java"],
    ],
)
def test_paths_and_phrases_are_no_sets(labels):
    table = {"worker": "w", "task": range(len(labels)), "answer": labels}
    assert trisim.Triplets.from_frame(table).label_sets is None


def test_missing_values_are_proposed_added_or_turned_off(save):
    path = save("worker,task,answer\nw,a,1\nw,b,NA\nw,c,99.0\nw,d,2\n")
    assert load_answers(path, missing=99).triplets["answer"].tolist() == [1, 2]
    assert len(load_answers(path, missing="").data) == 4
    assert load("slider_word.csv", missing="Unsure").numbers is not None
    assert "NA" in load("r_wide_na.csv", missing="").answers


def test_levels_order_the_answers_and_their_gold(save):
    path = save("worker,task,answer\nu,t,low\nv,t,Mid\nw,t,top\nu,s,low\n")
    gold = save("task,answer\ns,high\nt,low\n", "gold.csv")
    scale = load_answers(path, levels="low, mid,high,top", gold=gold).data
    assert (scale.answers.tolist(), scale.numbers.tolist()) == (
        ["low", "Mid", "high", "top"],
        [1, 2, 3, 4],
    )
    frame = trisim.read_triplets(path, levels=["low", "mid", "top"])
    voted = trisim.Consensus("majority", scale="ordinal").fit_predict(frame)
    assert voted["answer"].tolist() == ["low", "Mid"]
    assert trisim.read_triplets(path, levels="top,mid,low", ratings=True)["answer"][0] == 3
    with pytest.raises(InputError, match="'top' is not among `levels`"):
        load_answers(path, levels="low,mid")


def test_several_columns_name_a_task_in_the_answers_the_gold_and_the_output(save, tmp_path):
    gold = save("model_b,model_a,question_id,winner\nbeta,alpha,0,model_b\n")
    task = ["question_id", "model_a", "model_b"]
    command = ["vote", str(EXPORTS / "pairwise.csv"), "--method=majority", f"--gold={gold}"]
    command += [*(f"--task={name}" for name in task), "--answer=winner"]
    assert main([*command, f"--out={tmp_path / 'out.csv'}"]) == 0
    out = pd.read_csv(tmp_path / "out.csv")
    assert (list(out)[:4], len(out), set(out["votes"])) == ([*task, "answer"], 60, {3})
    assert out.set_index(task)["answer"][0, "alpha", "beta"] == "model_b"
    clash = {"worker": "w", "a": ["x | y", "x"], "b": ["z", "y | z"], "answer": 1}
    assert trisim.Triplets.from_frame(clash, task=["a", "b"]).n_tasks == 2


def test_a_tasks_own_columns_are_kept(save):
    path = save("worker,task,answer,text,seconds\nv,1,x,One,3\nw,1,x,,4\nv,2,y,Two,5\n")
    kept = load_answers(path, keep="text").data.with_task_columns(
        pd.DataFrame({"task": ["2", "1"]})
    )
    assert kept.to_numpy().tolist() == [["2", "Two"], ["1", "One"]]
    with pytest.raises(InputError, match="'seconds' has several values for the task '1'"):
        load_answers(path, keep="seconds")


@pytest.mark.parametrize("gold", ["task,size\n0,q\n", "task,question,answer\n0,size,q\n"])
def test_each_question_has_its_own_answers_levels_and_gold(save, gold):
    path, asked = EXPORTS / "two_questions.csv", {"answer": ["colour", "size"]}
    colour, size = load_questions(path, **asked, levels="q,p", gold=save(gold)).values()
    assert (colour.data.answers.tolist(), size.data.answers.tolist()) == (["x", "y"], ["q", "p"])
    assert (colour.gold, size.gold.to_numpy().tolist()) == (None, [["0", "q"]])
    both = trisim.read_triplets(path, **asked)
    assert trisim.Triplets.from_frame(both[both["question"] == "size"], task="task").n_answers == 2
    with pytest.raises(InputError, match="one question at a time"):
        trisim.TripletSimRank().fit(both)
    with pytest.raises(InputError, match="only a vote takes several questions"):
        load_answers(path, **asked)


def test_the_separator_the_header_and_the_gold_column_can_be_given(save):
    path = save("task,answer\nx~y~z~key\nw~t~a~b\nw~s~b~b\n")
    given = {"separator": "~", "header_row": 2, "worker": "x", "task": "y", "answer": "z"}
    assert len(load_answers(path, **given, gold_column="key").gold) == 2
    assert len(trisim.read_triplets(save("user,item,label\nw,t,a\n"), 1, 2, 3, header_row=0)) == 2
    assert load_answers(save("task,v,w,gold\na,x,x,x\n"), gold_column="").gold is None


@pytest.mark.parametrize(
    ("columns", "hours_later"),
    [
        ({"rated_at": ["2024-07-31 09:00", "2024-07-31 11:00"]}, 2),
        ({"reviewTime": ["2024-07-30", "2024-07-31"]}, 24),
        ({"date": ["12/31/99", "1/1/00"]}, 24),
        ({"time": ["09:00", "08:00"], "date": ["2024-07-30", "2024-07-31"]}, 23),
        ({"release_date": ["1999-01-01", "1980-01-01"], "timestamp": [0, 3600]}, 1),
        ({"date": ["2024-07-31", "0000-00-00 00:00:00"]}, np.nan),
        ({"timestamp": [0, 3600], "discount": [0, 5], "status": [1, 2]}, 1),
    ],
)
def test_a_logs_times_are_found_and_its_other_columns_are_no_ratings(columns, hours_later):
    log = trisim.Triplets.from_frame({"user": [1, 1], "item": [1, 2]} | columns, ratings=True)
    np.testing.assert_equal(np.diff(log.times)[0] / 3600, hours_later)
    assert not log.has_ratings


def test_times_and_repeats():
    dates = ["13/01/1970", "02/01/1970", ""]
    log = trisim.Triplets.from_frame({"user": 1, "item": [1, 1, 2], "date": dates}, ratings=True)
    np.testing.assert_array_equal(log.times / 86400, [12, 1, np.nan])
    assert (log.repeats.tolist(), log.has_ratings) == ([2, 1], False)
    assert not trisim.Triplets.from_frame(log.to_frame(), ratings=True).has_ratings
    unclear = {"user": 1, "item": [1, 2], "date": ["01/02/2024", "03/04/2024"]}
    assert trisim.Triplets.from_frame(unclear, ratings=True).times is None
    with pytest.raises(InputError, match="Write dates as 2024-12-31"):
        trisim.Triplets.from_frame(unclear, time="date")
    named = trisim.read_triplets(EXPORTS / "headless_time.csv", 1, 2, time=3)
    assert named["time"][0] == 1700000000


@pytest.mark.parametrize(
    "names",
    [
        "one/ann one/bob two/ann two/bob",
        "ann/one bob/one ann/two bob/two",
        "ann_batch1 bob_batch1 ann_batch2 bob_batch2",
    ],
)
def test_one_persons_batches_are_one_worker(save, tmp_path, names):
    for number, name in enumerate(names.split()):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(f"task,answer\n{number // 2},cat\n", f"{name}.csv")
    assert load_answers(tmp_path).data.workers.tolist() == ["ann", "bob"]


@pytest.mark.parametrize("copy", ["w01 (1).csv", "w01 - Copy.csv", "Copy of w01.csv"])
def test_a_copy_of_a_workers_file_stops_the_reading(tmp_path, copy):
    folder = shutil.copytree(EXPORTS / "backups", tmp_path / "in")
    shutil.copy(folder / "w01.csv", folder / copy)
    with pytest.raises(InputError, match="seem to be one worker's"):
        load_answers(folder)
    assert load_answers(folder, worker_from_file=True).data.n_workers == 4


def test_a_linked_folder_is_read_once(tmp_path):
    (tmp_path / "a").symlink_to(EXPORTS / "batches" / "batch0")
    (tmp_path / "b").symlink_to(EXPORTS / "batches")
    (tmp_path / "loop").symlink_to(tmp_path)
    answers = load_answers(tmp_path)
    assert size(answers.data) == READ["batches"]
    assert "joined 6 files" in answers.summary


@pytest.mark.parametrize("name", ["stray_cell.xlsx", "stray_cell_far.xlsx"])
def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(name):
    with pytest.raises(InputError, match=r"stray cell.*row 1048576"):
        load(name)


def test_a_files_own_replacement_character_is_not_reported():
    assert load("valid_utf8.csv").notes.texts == []
