import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import trisim
from trisim.core.errors import InputError
from trisim.data.corpus import as_corpus
from trisim.labelling import contents
from trisim.labelling.api import LabellingQueue
from trisim.labelling.lending import Lender
from trisim.labelling.session import Session
from trisim.labelling.store import tables
from trisim.ordering.features import build_features
from trisim.ordering.methods import make_orderer
from trisim.ordering.simulation import simulate
from trisim.ordering.stopping import missed_target_p


def rows(*values, columns=("id", "worker", "answer", "rejected")):
    return pd.DataFrame(values, columns=columns[: len(values[0])])


def labels(queue):
    return queue.export().set_index("id")["label"].to_dict()


def work(queue, truth, *sizes):
    for size in sizes:
        batch = queue.next(size)
        queue.record(batch.assign(answer=batch["id"].map(truth)))


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


@pytest.fixture
def sit_down(queue):
    connections = []

    def session(name):
        connections.append(Lender(queue.path))
        return Session(connections[-1], name)

    yield session
    for connection in connections:
        connection.close()


@pytest.mark.parametrize("method", ["text", "random", "ucb1"])
def test_hands_out_what_the_simulation_does(tmp_path, corpus, truth, method):
    keywords = ["ship", "bank"]
    orderer = make_orderer(method, build_features(as_corpus(corpus), keywords), 5)
    list(simulate(orderer, corpus["label"].to_numpy(), budget=15))
    shuffled = corpus.sample(frac=1, random_state=1)
    with LabellingQueue.start(tmp_path / "q", shuffled, keywords, method=method, seed=5) as queue:
        work(queue, truth, *[1] * 15)
        assert list(labels(queue)) == corpus["id"][orderer.tasks].tolist()


def test_batches_never_overlap_and_run_out(queue, corpus):
    batches = [queue.next(250) for _ in range(4)]
    assert [len(batch) for batch in batches] == [250, 250, 100, 0]
    assert [batch.attrs["batch"] for batch in batches] == [1, 2, 3, None]
    assert sorted(pd.concat(batches)["id"]) == corpus["id"].tolist()


def test_unanswered_tasks_return_when_due_or_released(queue, wait):
    first = queue.next(5, hours=1)
    wait(3601)
    assert queue.next(5).equals(first)
    assert queue.release(2) == 5
    assert queue.next(5).equals(first)
    assert queue.record(first.assign(answer=1)).new == 5  # late answers still count
    assert queue.status().out == 0
    with pytest.raises(InputError, match="no batch 9"):
        queue.release(9)


def test_blanks_return_once_and_only_from_their_own_batch(queue):
    sheet = queue.next(4).assign(answer=["yes", "", None, "no"])
    assert queue.record(sheet).returned == 2
    rest = set(queue.next(600)["id"])
    assert set(sheet["id"][1:3]) <= rest
    before = queue.path.read_bytes()
    again = queue.record(sheet)
    assert (again.new, again.repeated, again.returned) == (0, 2, 0)
    assert queue.path.read_bytes() == before
    assert queue.record(sheet.assign(answer=["yes", "no", "", "no"])).returned == 0


def test_a_partial_sheet_keeps_its_blanks(queue):
    queue.record(queue.next(4).assign(answer=[1, None, None, 0]), partial=True)
    assert queue.status().batches["out"].tolist() == [2]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (("7", "a", "yes"), "row 1: the queue has no document '7'"),
        (("", "a", "yes"), "row 1: the id is empty"),
        (("007", "a", "yes?"), "row 1: cannot read the answer 'yes"),
        (("007", "a", 2), "row 1: cannot read the answer '2'"),
        (("001", "a", "no"), "row 1: .* contradicts row 0"),
    ],
)
def test_one_bad_row_refuses_the_table(queue, bad, message):
    with pytest.raises(InputError, match=message):
        queue.record(rows(("001", "a", "yes"), bad))
    assert queue.answers().empty


def test_refuses_an_unfilled_batch_and_that_of_another_queue(queue):
    batch = queue.next(5)
    with pytest.raises(InputError, match="no row has an answer"):
        queue.record(batch)
    with pytest.raises(InputError, match=r"row 2: .* another queue"):
        queue.record(batch.assign(answer=1, text=batch["text"].mask(batch.index == 2, "Another")))
    assert queue.record(batch.assign(answer=1, text=batch["text"] + " &amp; ???")).new == 5


def test_majority_decides_and_a_tie_goes_to_someone_else(queue, sit_down):
    one, two = queue.next(2)["id"]
    queue.record(rows((one, "a", 1), (one, "b", 1), (one, "c", 0), (two, "a", 1), (two, "b", 0)))
    assert (labels(queue), queue.status().tied) == ({one: 1}, 1)
    others = queue.next(600)
    queue.record(others[others["id"] != two].assign(answer=0))
    queue.release()
    assert not queue.status().reached
    assert sit_down("a").advance() is None
    assert sit_down("d").advance().id == two


def test_a_correction_must_be_asked_for_and_outlives_the_old_file(queue):
    old, new = rows(("001", "a", 1), ("001", "b", 1)), rows(("001", "a", 0))
    queue.record(old)
    with pytest.raises(InputError, match="opposite answer from 'a'"):
        queue.record(new)
    assert queue.record(new, replace=True).withdrawn == 2
    assert queue.record(new, replace=True).new == 0
    assert queue.record(old).outdated == 2
    assert labels(queue) == {"001": 0}
    queue.record(old, replace=True)
    assert labels(queue) == {"001": 1}


def test_work_rejected_later_is_withdrawn_for_good(queue):
    submitted = rows(("001", "a", 1, False), ("002", "a", 1, False))
    queue.record(submitted)
    assert queue.record(submitted.assign(rejected=[True, False])).withdrawn == 1
    queue.record(submitted)
    assert labels(queue) == {"002": 1}


def test_undo_and_skip(queue, sit_down):
    ann, bob = sit_down("ann"), sit_down("bob")
    first = ann.advance()
    ann.answer(first.loan, "no", "unsure")
    second = ann.advance()
    ann.answer(second.loan, "skip")
    assert ann.advance().id not in (first.id, second.id)
    for task in (second, first):
        assert ann.last().loan == task.loan
        ann.undo(task.loan)
        assert ann.advance().id == task.id
    assert (ann.last(), ann.advance().note, labels(queue), queue.status().out) == (
        None,
        "unsure",
        {},
        1,
    )
    ann.answer(ann.advance().loan, "skip")
    assert bob.advance().id == first.id
    ann.undo(ann.last().loan)
    assert ann.advance().id != first.id


def test_repeating_an_answer_or_an_undo_changes_nothing(queue, sit_down):
    ann, bob = sit_down("ann"), sit_down("bob")
    task = ann.advance()
    assert not bob.answer(task.loan, "no")
    assert [ann.answer(task.loan, outcome) for outcome in ("yes", "yes", "no")] == [
        True,
        True,
        False,
    ]
    bob.undo(task.loan)
    assert labels(queue) == {task.id: 1}
    ann.undo(task.loan)
    assert not ann.answer(task.loan, "yes")  # a late copy of the first request
    ann.answer(ann.advance().loan, "no")
    ann.undo(task.loan)
    assert sql(queue.path, "SELECT answer FROM answers") == [(1,), (None,), (0,)]


def test_a_labeller_keeps_a_task_only_while_alive(queue, sit_down, wait):
    ann, bob, cat = map(sit_down, ("ann", "bob", "cat"))
    task = ann.advance()
    wait(50)
    assert ann.advance() == task
    wait(50)
    assert bob.advance().id != task.id
    wait(50)
    assert cat.advance().id == task.id
    assert ann.advance().id != task.id
    assert ann.answer(task.loan, "yes")  # a late answer counts
    assert labels(queue) == {task.id: 1}


@pytest.mark.parametrize("queue", [{"answers": 3}], indirect=True)
def test_three_people_answer_each_document(queue, sit_down):
    people = list(map(sit_down, "abcd"))
    tasks = [person.advance() for person in people]
    assert tasks[0].id == tasks[1].id == tasks[2].id != tasks[3].id
    for person, task, outcome in zip(people, tasks, ["yes", "yes", "no"], strict=False):
        assert labels(queue) == {}
        person.answer(task.loan, outcome)
    assert queue.export()[["label", "yes", "no"]].to_numpy().tolist() == [[1, 2, 1]]
    people[3].answer(tasks[3].loan, "no")
    assert people[3].advance().id != tasks[3].id == people[0].advance().id
    assert (queue.status().incomplete, queue.status().labelled) == (1, 1)


@pytest.mark.parametrize("queue", [{"answers": 2}], indirect=True)
def test_two_people_get_the_same_sheet_and_a_third_the_ties(queue):
    ann, bob = (queue.next(3, labeller=name) for name in ("ann", "bob"))
    assert ann["id"].equals(bob["id"])
    with pytest.raises(InputError, match="must know who answered"):
        queue.record(ann.drop(columns="worker").assign(answer=1))
    assert queue.record(ann.assign(answer=1)).returned == 0
    assert queue.status().batches["batch"].tolist() == [2]
    queue.record(bob.assign(answer=[1, 1, 0]))
    tied = bob["id"][2]
    assert tied not in queue.next(5, labeller="ann")["id"].tolist()
    assert queue.next(1, labeller="cat")["id"].tolist() == [tied]
    queue.record({"id": [tied], "answer": [0]}, labeller="(lead)")
    assert queue.export()[["label", "yes", "no"]].to_numpy().tolist()[-1] == [0, 1, 1]


def test_agreement_is_that_of_scikit_learn(queue):
    from sklearn.metrics import cohen_kappa_score

    random = np.random.default_rng(0)
    given = pd.DataFrame((random.random((40, 3)) + random.random((40, 1)) > 1.2), columns=[*"abc"])
    long = given.assign(id=[f"{n:03}" for n in range(40)]).melt("id", None, "worker", "answer")
    queue.record(long)
    queue.record({"id": ["000"], "answer": [1]}, labeller="(lead)")
    first, *others = queue.labellers()
    mine, theirs = [*given["a"]] * 2, [*given["b"], *given["c"]]
    assert (len(others), first.pairs, first.agreement) == (2, 80, np.equal(mine, theirs).mean())
    assert first.kappa == pytest.approx(cohen_kappa_score(mine, theirs))


def test_labels_are_the_majority_that_vote_gives(queue):
    random = np.random.default_rng(0)
    given = pd.DataFrame(random.random((50, 5)) < 0.5).assign(task=[f"{n:03}" for n in range(50)])
    long = given.melt("task", None, "worker", "answer").astype({"answer": int})
    queue.record(long.rename(columns={"task": "id"}))
    voted = trisim.Consensus(method="majority").fit(long).answers_
    assert (
        queue.export().set_index("id")["label"].to_dict()
        == voted.set_index("task")["answer"].astype(int).to_dict()
    )


def test_one_queue_serves_many_threads(queue, truth):
    def label(number):
        session = Session(queue._lender, f"w{number}")
        for step in range(6):
            if number % 2:
                work(queue, truth, 1)
            else:
                session.answer(session.advance().loan, "no")
            queue.add(keywords=[f"word{number}"]) if step == 3 else queue.status()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(label, range(6)))
    assert queue.answers()["task"].nunique() == len(queue.answers()) == 36
    assert len(queue.status().keywords) == 9


def test_adding_counts_only_the_new_words_and_gives_the_same_order(tmp_path, corpus, monkeypatch):
    with LabellingQueue.start(tmp_path / "whole", corpus, ["ship", "cre*"]) as whole:
        expected = whole.export(unlabelled=True)
    with LabellingQueue.start(tmp_path / "parts", corpus[:500], ["ship", "bank"]) as queue:
        sizes, build = [], contents.build_features
        monkeypatch.setattr(
            contents, "build_features", lambda c, k: sizes.append(len(c)) or build(c, k)
        )
        queue.add(corpus[400:])
        queue.add(keywords="cre*")
        assert queue.remove("BANK") == 1
        assert queue.export(unlabelled=True).equals(expected)
    assert sizes == [100]


def test_status_tests_the_order_handed_out_not_that_of_the_rows(queue, truth):
    work(queue, truth, 20, 20, 20)
    batch = queue.next(400)
    drawn = [*labels(queue).values(), *batch["id"].map(truth)]
    queue.record(batch.assign(answer=batch["id"].map(truth)).sort_values("answer"))
    status = queue.status()
    assert status.p_value == missed_target_p(drawn, 140, 0.95)
    assert (status.reached, status.positives) == (True, 60)
    keywords = status.keywords.set_index("keyword")
    assert keywords["verdict"].to_dict() == {
        "ship": "earned",
        "bank": "unproven",
        "unicorn": "no match",
    }
    assert keywords.loc["ship", "precision"] == 1
    queue.next(1)
    assert not queue.status().reached


def test_only_tasks_drawn_from_the_whole_corpus_can_show_recall(queue, corpus, truth):
    known = corpus.sort_values("label", ascending=False).head(500)
    queue.record(known.rename(columns={"label": "answer"}))
    assert queue.status().p_value == pytest.approx(1)
    work(queue, truth, 100)
    assert queue.status().reached
    queue.add(pd.DataFrame({"id": range(1000, 1010), "text": [f"ship {n}" for n in range(10)]}))
    assert queue.status().p_value == pytest.approx(1)


def test_positives_that_turn_up_among_the_unread_count_against_the_rule(queue, truth):
    while not queue.status().rule_passes:
        work(queue, truth, 20)
    before = queue.status()
    queue.record(queue.export(unlabelled=True)[["id"]].tail(4).assign(answer="yes"))
    after = queue.status()
    assert after.left_high > before.left_high and not after.rule_passes
    assert f"judged on the {after.labelled - 4} that trisim chose" in after.paragraph


def test_additions_reach_a_session_that_is_running(queue, corpus, sit_down):
    ann = sit_down("ann")
    ann.answer(ann.advance().loan, "yes")
    queue.next(600)
    more = pd.DataFrame({"id": ["new"], "text": ["ship tanker harbour crew unicorn"]})
    assert queue.add(pd.concat([corpus, more]), ["SHIP", "crew"]) == (1, 1)
    assert queue.add(more, "crew") == (0, 0)
    assert ann.advance().id == "new"
    with pytest.raises(InputError, match="two different documents have the id 'new'"):
        queue.add(more.assign(text="other"), ["tanker"])
    assert len(queue.status().keywords) == 4


def test_items_without_text(tmp_path):
    items = pd.DataFrame({"red": np.arange(30) == 17, "round": 0})
    with LabellingQueue.start(tmp_path / "q", items, features=["red", "round"]) as queue:
        assert queue.next(1)["id"].tolist() == ["17"]
        with pytest.raises(InputError, match="no column is called 'red'"):
            queue.add(pd.DataFrame({"id": ["x"]}))
        queue.add(pd.DataFrame({"id": ["x"], "round": [0], "red": [1]}))
        assert queue.next(1)["id"].tolist() == ["x"]


@pytest.mark.parametrize("loss", ["DELETE FROM cache", "UPDATE cache SET version = 0, data = x''"])
def test_the_cache_is_rebuilt_from_the_documents(queue, truth, loss, monkeypatch):
    work(queue, truth, 10)
    expected = queue.export(unlabelled=True)
    sql(queue.path, loss)
    monkeypatch.setattr(tables, "_BLOB_BYTES", 1001)
    for _ in range(2):
        with LabellingQueue(queue.path) as reopened:
            assert reopened.export(unlabelled=True).equals(expected)
        monkeypatch.setattr(contents, "build_features", None)  # the second time it is stored


def test_a_stored_text_with_other_spacing_is_the_same_document(queue, corpus):
    sql(queue.path, "UPDATE documents SET text = text || ' '")
    assert queue.add(corpus) == (0, 0)


def test_a_corpus_with_titles_can_be_recorded(tmp_path, corpus):
    titled = corpus.assign(title=" ".join(f"title{n}" for n in range(30)))
    with LabellingQueue.start(tmp_path / "q", titled) as queue:
        assert queue.record(titled.assign(answer=titled["label"])).new == 600


@pytest.mark.parametrize("answer", [0, 1])
def test_no_keyword_stands_out_when_all_labels_agree(queue, answer):
    for _ in range(25):
        queue.record(queue.next(1).assign(answer=answer))
        assert not queue.status().keywords["verdict"].isin(["earned", "poor"]).any()


def test_errors_name_parameters_and_not_flags(queue, corpus):
    queue.record(rows(("001", "a", 1)))
    with pytest.raises(InputError, match=r"`replace`.*`labeller`"):
        queue.record({"id": ["001"], "answer": [0]}, labeller="a")
    with pytest.raises(InputError, match="`prefix`"):
        queue.add(corpus.assign(text="other"))
    assert queue.add(corpus.assign(text="other"), prefix="b") == (600, 0)


def test_start_leaves_what_exists_and_nothing_of_its_own(queue, corpus, tmp_path):
    before = queue.path.read_bytes()
    with pytest.raises(InputError, match="already exists"):
        LabellingQueue.start(queue.path, corpus)
    with pytest.raises(InputError, match="needs keywords"):
        LabellingQueue.start(tmp_path / "other", corpus, method="sfselect")
    assert (list(tmp_path.iterdir()), queue.path.read_bytes()) == ([queue.path], before)
    (tmp_path / "old-journal").touch()
    with pytest.raises(InputError, match="earlier queue"):
        LabellingQueue.start(tmp_path / "old", corpus)


def test_refuses_files_that_it_cannot_know(queue, tmp_path):
    (tmp_path / "text").write_text("id,text\n" * 100)
    (tmp_path / "cut").write_bytes(queue.path.read_bytes()[:40_000])
    sql(tmp_path / "foreign", "CREATE TABLE settings (name)")
    sql(queue.path, "PRAGMA user_version = 4")
    for name, message in {
        "missing": "no such queue",
        "text": "not a trisim queue",
        "foreign": "not a trisim queue",
        "cut": "damaged",
        "queue.sqlite": "format 4.*Upgrade",
    }.items():
        with pytest.raises(InputError, match=message):
            LabellingQueue(tmp_path / name)
    assert not (tmp_path / "missing").exists()


def test_arguments_of_another_type_are_read_or_refused_by_name(tmp_path):
    corpus = {"id": [1, 2], "text": ["ship", "wheat"]}
    with LabellingQueue.start(tmp_path / "queue.sqlite", corpus) as queue:
        for name, call in {
            "hours": lambda: queue.next(hours="3"),
            "batch": lambda: queue.release("1"),
            "recall": lambda: queue.status("95%"),
            "prefix": lambda: queue.add(corpus, prefix=2),
        }.items():
            with pytest.raises(InputError, match=f"`{name}`"):
                call()
        queue.record({"id": [1], "answer": [1]}, labeller=7)
        assert queue.answers()["worker"].tolist() == ["7"]


@pytest.mark.parametrize("labeller", ["ann", None])
def test_a_withdrawn_answer_counts_when_the_queue_asks_for_it_again(queue, labeller):
    old = queue.next(2, labeller=labeller).assign(answer="no")
    queue.record(old)
    queue.record(old[:1].assign(answer="maybe"), replace=True)
    again = queue.next(skipped=True, labeller=labeller)
    assert queue.record(old).outdated == 1  # the earlier sheet is still out of date
    assert queue.record(again.assign(answer="no")).new == 1
    assert labels(queue) == dict.fromkeys(old["id"], 0)


def test_the_document_on_screen_at_an_undo_is_not_skipped(queue):
    session = Session(queue._lender, "ann")
    session.answer((first := session.advance()).loan, "yes")
    shown = session.advance()
    session.undo(first.loan)
    session.answer(session.advance().loan, "no")
    assert shown.id != first.id and not queue.status().skipped
