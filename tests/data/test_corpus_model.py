import numpy as np
import pandas as pd
import pytest

from trisim.core.errors import InputError
from trisim.data.corpus import Corpus, Keywords, as_corpus, as_keywords

TABLE = pd.DataFrame(
    {
        "year": [1999, 2000, 2001],
        "Abstract": [" wet ", None, "dry"],
        "ID": [3, 1, 2],
        "title": ["Rain", "Wind", None],
        "keep": ["Yes", None, 0],
        "has_sea": [True, False, None],
    }
)


def test_every_column_has_its_place_and_the_table_is_untouched():
    before = TABLE.copy()
    corpus = Corpus.from_frame(TABLE, label="keep", features="has_*")
    assert corpus.to_frame().to_dict("list") == {
        "id": [3, 1, 2],
        "text": ["Rain\nwet", "Wind", "dry"],
        "label": [1, None, 0],
        "has_sea": [1, 0, 0],
        "year": [1999, 2000, 2001],
    }
    assert TABLE.equals(before)
    assert as_corpus(corpus).texts is corpus.texts


def test_labels_follow_their_rows_when_repeats_are_merged():
    table = pd.concat([TABLE[:1], TABLE])
    corpus = as_corpus(table, [1, 1, 0, None])
    np.testing.assert_array_equal(corpus.labels, [1, 0, np.nan])
    with pytest.raises(InputError, match="id '3' is also that of row 0"):
        as_corpus(table, [1, 0, 0, None])


def test_an_index_with_repeats_is_no_id():
    with pytest.raises(InputError, match="reset the index"):
        as_corpus(pd.concat([TABLE, TABLE])[["title"]])


def test_the_levels_of_an_index_are_one_id():
    table = pd.DataFrame({"text": ["a", "b"]}, pd.MultiIndex.from_tuples([(1, "x"), (1, "y")]))
    assert as_corpus(table).ids.tolist() == [(1, "x"), (1, "y")]


def test_a_feature_may_be_called_what_a_text_is():
    corpus = as_corpus({"text": ["a", "b"], "title": [0, 1]}, features=["title"])
    assert (corpus.texts.tolist(), corpus.features["title"].tolist()) == (["a", "b"], [0, 1])


def test_keywords_in_every_form():
    read = Keywords(["ship"], "Read 1 keyword.")
    assert as_keywords(read) == as_keywords("ship") == as_keywords(pd.Series(["ship"])) == ["ship"]
    with pytest.raises(InputError, match="list of words"):
        as_keywords([*read, "port"])


def test_a_field_cannot_take_the_name_of_the_id_text_or_label():
    table = {"key": ["a"], "words": ["ship"], "y": [1], "id": [9], "text": ["x"], "label": ["z"]}
    frame = Corpus.from_frame(table, id="key", text="words", label="y").to_frame()
    assert frame[["id", "text", "label"]].to_numpy().tolist() == [["a", "ship", 1]]
    assert frame.iloc[0, 3:].tolist() == [9, "x", "z"]


def test_a_feature_is_a_flag_or_a_number():
    table = {"flag": ["yes", "", "0"], "score": ["0.5", "NA", "1"], "word": ["0.5", "high", "1"]}
    features = Corpus.from_frame(table, features=["flag", "score"]).features
    assert features.dtypes.tolist() == ["int8", "float64"]
    assert features.fillna(-1).to_numpy().tolist() == [[1, 0.5], [0, -1], [0, 1]]
    with pytest.raises(InputError, match="row 1: 'word' is 'high'"):
        Corpus.from_frame(table, features="word")
