"""Columns that only look like the task, the answer or a worker stop the reading. Others do not."""

import numpy as np
import pandas as pd
import pytest

from trisim.core.errors import InputError
from trisim.io.corpus import read_corpus
from trisim.io.triplets import read_triplets

pytestmark = pytest.mark.filterwarnings("ignore::trisim.InputWarning")

TASK, WORKER = np.divmod(np.arange(90), 3)
ROW = np.arange(30)


def votes(tasks, seed):
    """Scores from 1 to 3, of which four in five follow the task."""
    random = np.random.default_rng(seed)
    noise = random.integers(3, size=len(tasks))
    return 1 + np.where(random.random(len(tasks)) < 0.8, tasks % 3, noise)


def long(**columns):
    return pd.DataFrame({"user": WORKER, "item": TASK} | columns)


def wide(*raters, seed=0, **columns):
    return pd.DataFrame(columns | {name: votes(ROW, [seed, n]) for n, name in enumerate(raters)})


@pytest.fixture
def read(save):
    return lambda frame, **options: read_triplets(save(frame.to_csv(index=False)), **options)


@pytest.mark.parametrize(
    "fixed",
    [{"response": [f"reply {t}" for t in TASK]}, {"category": TASK % 2}, {"class": WORKER % 2}],
)
def test_an_answer_that_only_describes_the_task_or_the_worker(read, fixed):
    (name,) = fixed
    frame = long(**fixed, quality=votes(TASK, 0))
    with pytest.raises(InputError, match=f"Choose one with `answer`: 'quality', '{name}'"):
        read(frame)
    assert read(frame, answer="quality")["answer"].tolist() == frame["quality"].tolist()
    assert len(read(frame, answer=name)) == 90


def test_unanimous_answers_are_read(read):
    frame = long(label=TASK % 3, seconds=votes(TASK, 0), team=WORKER % 2, source=TASK % 2)
    assert read(frame)["answer"].tolist() == frame["label"].tolist()


@pytest.mark.parametrize("name", ["timestamp_ms", "click_time", "session_id", "price", "category"])
def test_a_logs_other_numbers_are_not_taken_for_ratings(read, name):
    frame = long(**{name: TASK % 7})
    assert read(frame, ratings=True).attrs["has_ratings"] is False
    assert read(frame, ratings=True, answer=name)["answer"].max() == 6
    assert set(read(long(), ratings=True)["answer"]) == {1}


def test_people_may_rate_an_item_again_on_another_day(read):
    days = [long(rating=votes(TASK, day), day=day) for day in (1, 2)]
    assert read(pd.concat(days), ratings=True)["task"].nunique() == 30


def test_a_kind_of_question_is_not_the_task_in_a_large_crowd(read):
    frame = pd.DataFrame(
        {"id": TASK, "question": TASK % 2, "annotator": range(90), "label": votes(TASK, 0)}
    )
    with pytest.raises(InputError, match="Tell the tasks apart with `task='id'`"):
        read(frame)
    assert read(frame, task="id")["task"].nunique() == 30
    assert read(frame.assign(id=range(90)))["task"].nunique() == 2  # only the rows' numbers


@pytest.mark.parametrize(
    "columns",
    [
        ["rater1_joy", "rater1_fear", "rater2_joy", "rater2_fear"],
        ["joy_coder1", "joy_coder2", "fear_coder1", "fear_coder2"],
        ["annotator1", "label1", "annotator2", "label2"],
    ],
)
def test_several_columns_for_each_worker(read, columns):
    with pytest.raises(InputError, match="seem to belong to one worker"):
        read(wide(*columns, id=ROW))
    assert read(wide(*[c for c in columns if "fear" in c or "label" in c], id=ROW)).shape == (60, 3)


def test_a_person_beside_headed_raters_is_a_worker_unless_unrelated_to_them(read):
    frame = wide("rater1", "rater2", "Maria", id=ROW)
    assert len(read(frame)) == 90
    unrelated = frame.assign(Maria=1 + ROW // 10)
    with pytest.raises(InputError, match=r"'Maria' .* answer=\['rater1', 'rater2'\]"):
        read(unrelated)
    assert len(read(unrelated, layout="wide")) == 90
    assert len(read(unrelated.rename(columns={"Maria": "expert"}))) == 90


@pytest.mark.parametrize("name", ["difficulty", "Confidence (1-3)", "text_length", "Order"])
def test_a_property_of_the_task_beside_peoples_names_stops(read, name):
    with pytest.raises(InputError, match=r"answer=\['Ann', 'Bob'\]"):
        read(frame := wide("Ann", "Bob", name, id=ROW))
    assert len(read(frame, layout="wide", answer=["Ann", "Bob", name])) == 90
    assert len(read(wide("Ann round 1", "Bob round 1", id=ROW))) == 60


@pytest.mark.parametrize("email", ["anonymous", [f"{n}@example.org" for n in ROW]])
def test_a_forms_numbered_responses_are_not_taken_for_tasks(read, email):
    times = dict.fromkeys(["Start time", "Completion time"], pd.date_range("2024", periods=30))
    frame = wide("Q1", "Q2", ID=ROW, **times, Email=email)
    with pytest.raises(InputError, match="worker='ID'"):
        read(frame)
    assert set(read(frame, layout="wide", worker="ID")["task"]) == {"Q1", "Q2"}


def test_a_property_beside_headed_raters_stops_even_if_it_agrees_with_them(read):
    frame = wide("rater1", "rater2", "difficulty", id=ROW)  # it agrees with them
    with pytest.raises(InputError, match=r"'difficulty' .* answer=\['rater1', 'rater2'\]"):
        read(frame)
    for name, workers in ("rater difficulty", 3), ("notes", 2):
        assert read(frame.rename(columns={"difficulty": name}))["worker"].nunique() == workers
    with pytest.raises(InputError, match="'difficulty'"):
        read(frame, layout="wide")
    assert len(read(frame, layout="wide", answer=["rater1", "rater2", "difficulty"])) == 90
    for name in "expert", "GPT-4":
        assert len(read(frame.rename(columns={"difficulty": name}))) == 90
    sliders = wide(id=ROW, rater1=ROW * 3, rater2=ROW * 3 + 1, length=ROW * 37 % 90)
    with pytest.raises(InputError, match="'length'"):
        read(sliders)
    with pytest.raises(InputError, match="'depth'"):  # on a far narrower scale
        read(wide("depth", id=ROW, Ann=ROW * 3, Bob=ROW * 37 % 90))


@pytest.mark.parametrize("named", [{"answer": ["Ann", "Bob"]}, {"gold_column": "Cy"}])
def test_a_sheet_keeps_its_ids_when_other_columns_are_named(read, named):
    found = read(wide("Ann", "Bob", "Cy", id=ROW + 100), layout="wide", **named)
    assert found["task"][0] == "100"


def test_a_text_that_is_new_in_every_row_is_the_answer_only_if_nothing_else_could_be(read):
    frame = long(response=[f"reply {n}" for n in range(90)])
    assert len(read(frame)) == 90
    with pytest.raises(InputError, match=r"different in every row.*'verdict', 'response'"):
        read(frame.assign(verdict=votes(TASK, 0)))


@pytest.mark.parametrize("answers", [TASK % 3, votes(TASK, 0)], ids=["unanimous", "not"])
def test_a_flat_exports_answer_is_not_chosen_by_agreement(read, answers):
    studio = {"id": TASK, "annotator": WORKER, "annotation_id": range(90), "lead_time": 1}
    appen = {"_unit_id": TASK, "_worker_id": WORKER, "_trust": 1}
    for own in studio, appen:
        frame = pd.DataFrame(own | {"sentence": [f"a b {t}" for t in TASK], "pet": answers})
        assert read(frame)["answer"].tolist() == answers.tolist()
        for other in TASK % 2, votes(TASK, 1):
            with pytest.raises(InputError, match="cannot tell which field"):
                read(frame.assign(size=other))
    marked = frame.assign(size=TASK % 2, pet_gold="")  # Appen gives each question a gold column
    assert read(marked)["answer"].tolist() == answers.tolist()


def test_a_repeated_heading_is_not_two_workers(save):
    path = save(",rater1,,rater2,\nitem,joy,fear,joy,fear\na,1,2,1,2\nb,2,1,2,2\nc,1,1,1,1\n")
    with pytest.raises(InputError, match="several columns are headed 'joy'"):
        read_triplets(path)
    found = read_triplets(path, layout="wide", answer=["joy", "joy (column 4)"])
    assert found["worker"].nunique() == 2


def test_subjects_numbers_and_averages_are_no_workers(read):
    scores = {"Rater1": ROW[::-1], "Rater2": ROW[::-1] + 1, "avg_score": ROW[::-1] + 0.5}
    found = read(wide(Subject=ROW + 5, **scores))
    assert set(found["worker"]) == {"Rater1", "Rater2"}
    assert found["task"][0] == "5"


def test_a_sheet_with_a_final_label(read):
    frame = wide("rater1", "rater2", "label", id=ROW)
    with pytest.raises(InputError, match="layout='wide'"):
        read(frame)
    assert len(read(frame, layout="wide")) == 60


@pytest.mark.parametrize("voters", [1, 5])
def test_counts_of_votes_are_no_workers(read, voters):
    counts = np.random.default_rng(0).multinomial(voters, [0.5, 0.3, 0.2], 30)
    with pytest.raises(InputError, match=f"add up to {voters}, .*layout='wide'"):
        read(pd.DataFrame(counts, columns=["cat", "dog", "owl"]).assign(id=ROW))
    assert len(read(pd.DataFrame(counts).add_prefix("rater").assign(id=ROW))) == 90
    assert len(read(wide(id=ROW, Ann=ROW == 3, Bob=ROW == 4, Cy=ROW < 2).astype(int))) == 90


def test_empty_columns_in_exports(read):
    batch = {"WorkerId": WORKER, "HITId": TASK, "Answer.pet": "cat", "Reject": "NA"}
    assert len(read(pd.DataFrame(batch))) == 90
    prodigy = {"_input_hash": TASK, "_task_hash": TASK, "_annotator_id": "", "_session_id": WORKER}
    assert read(pd.DataFrame(prodigy).assign(answer="accept"))["worker"].nunique() == 3


def test_a_line_of_an_abstract_does_not_close_its_record(save):
    record = "TY  - JOUR\nTI  - Falls\nAB  - Seen in the\nER-based study\nPT Therapy\nER  - \n"
    assert read_corpus(save(record)).texts.tolist() == [
        "Falls\nSeen in the ER-based study PT Therapy"
    ]


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp1254", "hayır")]  # noqa: RUF001
    + [("cp1252", word) for word in ("négatif", "£5", "sì", "très", "Muñoz", "Søren", "não")],
)
@pytest.mark.parametrize("times", [1, 5])
def test_a_file_with_few_accents_keeps_them(save, encoding, label, times):
    rows = "".join(f"w,t{n},{text}\n" for n, text in enumerate([label, "evet"] * times))
    read = read_triplets(save("worker,task,answer\n" + rows, encoding=encoding))
    assert set(read["answer"]) == {label, "evet"}
