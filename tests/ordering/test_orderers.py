"""What holds for every method, through the estimator and the orderer."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from made_up_corpus import KEYWORDS, made_up_corpus
from trisim.core.errors import InputError, InputWarning
from trisim.data.corpus import as_corpus
from trisim.ordering.estimator import TaskOrder
from trisim.ordering.features import Features, build_features
from trisim.ordering.methods import ORDERING_METHODS, make_orderer

CORPUS = made_up_corpus()
every_method = pytest.mark.parametrize("method", ORDERING_METHODS)


@every_method
def test_the_order_is_whole_and_ignores_the_order_of_the_rows(method):
    model = TaskOrder(method, KEYWORDS, seed=3)
    order = model.simulate(CORPUS, "label")
    assert sorted(order["id"]) == sorted(CORPUS["id"])
    assert order["label"].tolist() == CORPUS.set_index("id")["label"][order["id"]].tolist()
    assert (order["label"][:100].sum() > 16) == (method != "random")
    shuffled = CORPUS.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(clone(model).simulate(shuffled, "label"), order)


@every_method
def test_stored_features_and_answers_told_at_once_give_the_same_scores(method):
    model = TaskOrder(method, KEYWORDS)
    model.simulate(CORPUS, "label", budget=60)
    arrays = {
        name: np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)
        for name, array in model.features_.to_arrays().items()
    }
    fresh = make_orderer(method, Features.from_arrays(arrays))
    fresh.tell(model.orderer_.tasks, model.orderer_.labels)
    np.testing.assert_allclose(fresh.scores(), model.orderer_.scores(), atol=0.01)


@every_method
def test_next_skips_the_answered_and_the_excluded(method):
    orderer = make_orderer(method, build_features(as_corpus(CORPUS), KEYWORDS))
    orderer.tell([0, 1], [True, False])
    everything = orderer.next(10**6).tolist()
    assert sorted(everything) == list(range(2, len(CORPUS)))
    assert orderer.next(1, everything[:3]).tolist() == everything[3:4]
    assert orderer.next(7, everything[:3]).tolist() == everything[3:10]
    assert not len(orderer.next(1, everything)) and not len(orderer.next(0))
    with pytest.raises(ValueError, match="only once"):
        orderer.tell(1, True)


@every_method
def test_items_need_not_be_text(method):
    items = pd.DataFrame({word: CORPUS["text"].str.contains(word) for word in KEYWORDS})
    order = TaskOrder(method, features=KEYWORDS).simulate(items, CORPUS["label"], budget=100)
    assert (order["label"].sum() > 16) == (method != "random")


@every_method
@pytest.mark.parametrize("texts", [["ship"], ["ship", "ship"], ["ship", "", None, "!"]])
def test_tiny_and_blank_corpora(method, texts):
    corpus = pd.DataFrame({"text": texts, "label": np.arange(len(texts)) % 2})
    assert len(TaskOrder(method, ["ship"]).simulate(corpus, "label")) == len(texts)


@every_method
def test_a_model_goes_on_learning_from_a_read_only_file(method, tmp_path):
    model = TaskOrder(method, KEYWORDS).fit(CORPUS).tell(CORPUS[:30])
    model.next()
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    assert loaded.tell(CORPUS[30:60]).next(9).equals(model.tell(CORPUS[30:60]).next(9))


def test_a_corpus_brings_its_labels_and_features():
    table = CORPUS.rename(columns={"label": "keep"}).assign(odd=CORPUS.index % 2)
    expected = TaskOrder("ml", features="odd").simulate(table, "keep", 30)
    corpus = as_corpus(table, "keep", "odd")
    for y in None, "keep", "label", table["keep"]:
        assert TaskOrder("ml").simulate(corpus, y, 30).equals(expected)
    assert TaskOrder("ml", features="o*").simulate(as_corpus(table), "keep", 30).equals(expected)


def test_keywords_that_match_nothing_are_a_warning():
    with pytest.warns(InputWarning, match="no keyword matches"):
        assert TaskOrder(keywords="zebra").fit(CORPUS).notes_ == ["no keyword matches any document"]


def test_the_seed_settles_ties():
    first, second = (TaskOrder(seed=seed).fit(CORPUS).next(20) for seed in (0, 1))
    assert first["id"].tolist() != second["id"].tolist()


def test_labels_given_to_fit_or_told_later_are_the_same():
    known = CORPUS["label"].astype(object).where(CORPUS.index < 100)
    fitted = TaskOrder().fit(CORPUS, known).next(5)
    told = TaskOrder().fit(CORPUS).tell(CORPUS[:99]).tell({"d99": CORPUS["label"][99]}).next(5)
    assert set(fitted["id"]) == set(told["id"]) <= set(CORPUS["id"][100:][CORPUS["label"]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TaskOrder("best").fit(CORPUS), "no method 'best'"),
        (lambda: TaskOrder("ml", ["zebra"]).fit(CORPUS), "needs keywords"),
        (lambda: TaskOrder().fit(CORPUS[["id"]]), "no text column"),
        (lambda: TaskOrder().fit(CORPUS[:0]), "at least one row"),
        (lambda: TaskOrder().fit(CORPUS.assign(id=1)), "id '1' is also that of row 0"),
        (lambda: TaskOrder(features=["n"]).fit(CORPUS.assign(n="x")), "'n' is 'x'. Use"),
        (lambda: TaskOrder().fit(CORPUS, "text"), "row 0: 'text' is .* Use 1 or 0"),
        (lambda: TaskOrder().fit(CORPUS, [1, 0]), "2 labels for 300"),
        (lambda: TaskOrder().simulate(CORPUS.assign(label=None), "label"), "has no label"),
        (lambda: TaskOrder().fit(CORPUS).tell({"x": 1}), "no document with the id 'x'"),
        (lambda: TaskOrder().fit(CORPUS, "label").tell({"d1": 1}), "has an answer"),
        (lambda: TaskOrder().fit(CORPUS).next(0), "`n` must be"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
