import json

import numpy as np
import pytest

from trisim.labelling.api import LabellingQueue
from trisim.labelling.session import Session
from trisim.ordering.stopping import judge_stop


def answer(queue, truth, size, **terms):
    batch = queue.next(size, **terms)
    queue.record(batch.assign(answer=batch["id"].map(truth)))
    return batch["id"].map(truth).tolist()


@pytest.mark.parametrize("way", ["on a screen", "blank rows", "a lost batch"])
def test_the_target_is_not_reached_while_documents_are_skipped(queue, truth, way):
    if way == "on a screen":
        session, ids = Session(queue._lender, "ann"), []
        for _ in range(6):
            ids.append((task := session.advance()).id)
            session.answer(task.loan, "skip")
    else:
        ids = queue.next(6)["id"].tolist()
        if way == "blank rows":
            queue.release()
    while not queue.status().test_passes:
        answer(queue, truth.drop(ids), 30)
    queue.release()
    status = queue.status()
    assert status.test_passes and not status.reached and sorted(status.skipped) == sorted(ids)
    assert "first answer the 6 skipped documents" in status.verdict
    assert status.left_high >= truth[ids].sum() == 6
    assert answer(queue, truth, 50, skipped=True) == [True] * 6
    assert not queue.status().pending and queue.next(skipped=True).empty


def test_blank_last_rows_are_skips_but_tasks_given_back_at_the_end_are_not(queue, truth):
    while not queue.status().test_passes:
        answer(queue, truth, 30)
    queue.next(10)
    queue.release()
    assert queue.status().reached
    batch = queue.next(10)
    queue.record(batch.assign(answer=[0] * 8 + [None] * 2))
    assert queue.status().skipped == batch["id"].tolist()[8:]


def test_the_command_gives_the_calibrated_stop_and_the_positives_left(queue, truth, order):
    draws = []
    while not queue.status().reached:
        draws += answer(queue, truth, 20)
    stop = judge_stop(draws, 600 - len(draws))
    assert stop.rule_passes and not stop.test_passes and stop.positives == 60
    assert f"{stop.estimate}\n{stop.verdict}" in order("status")
    assert vars(stop).items() <= json.loads(order("status --json")).items()
    assert "Every skipped document is labelled" in order("next --skipped --out skipped.csv")


@pytest.mark.parametrize("queue", [{"method": "sfselect"}], indirect=True)
def test_an_order_by_keywords_alone_has_only_the_published_test(queue, truth):
    answer(queue, truth, 300)
    status = queue.status()
    assert status.left is None and not status.rule_passes and status.estimate == ""


def test_the_question_gives_the_start_even_if_it_is_asked_later(tmp_path, corpus, truth):
    with LabellingQueue.start(tmp_path / "q", corpus) as queue:
        assert queue.next(10)["id"].map(truth).sum() < 5
        queue.question = "Is it about a tanker?"
        assert queue.next(10)["id"].map(truth).all()


def test_a_queue_learns_to_trust_a_score(tmp_path, corpus, truth):
    score = np.random.default_rng(0).normal(size=600) - 4 * corpus["label"]
    items = corpus[["id"]].assign(score=score)
    with LabellingQueue.start(tmp_path / "q", items, features=["score"]) as queue:
        assert sum(sum(answer(queue, truth, 10)) for _ in range(8)) > 55
