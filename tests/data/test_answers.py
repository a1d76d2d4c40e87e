"""An answer keeps its spelling, a list is a set, and NA among numbers is no answer."""

import numpy as np
import pandas as pd
import pytest

from trisim import InputError, Triplets


def triplets(answers, **options):
    table = pd.DataFrame({"worker": "w", "task": range(len(answers)), "answer": answers})
    return Triplets.from_frame(table, **options)


@pytest.mark.parametrize(
    ("given", "written", "numbers"),
    [
        ("10 9 1.10 1.1", "1.1 1.10 9 10", [1.1, 1.1, 9, 10]),
        ("0110 110 1E3 1000", "0110 110 1000 1E3", [110, 110, 1000, 1000]),
        ("4 4.0 4,0 2,5", "2,5 4", [2.5, 4]),
        ("4.0 3.0", "3.0 4.0", [3, 4]),
        ("1 NA nan #N/A . 2", "1 2", [1, 2]),
        ("1 NA cat", "1 NA cat", None),
        ("NA None", "NA None", None),
    ],
)
def test_numbers_keep_their_spelling_and_sort_by_value(given, written, numbers):
    made = triplets(given.split())
    assert made.answers.astype(str).tolist() == written.split()
    assert (made.numbers is None) if numbers is None else (made.numbers.tolist() == numbers)


def test_missing_numbers_are_counted_in_answers_and_gold():
    made = triplets(["1", "NA", "NA", "2.50"]).with_gold({"task": [0, 3], "answer": ["NA", "2,50"]})
    assert made.notes.texts[0] == "skipped 2 answers marked as missing, such as 'NA'"
    assert made.gold_frame().to_numpy().tolist() == [[3, "2.50"]]


@pytest.mark.parametrize("given", ["1.250 980,5", "1,250 980.5", "1.250,5 3,5", "1,250.5 3"])
def test_a_thousands_separator_is_never_read_as_a_decimal_one(given):
    with pytest.raises(InputError, match="thousands"):
        triplets(given.split(), ratings=True)


def test_ratings_are_their_values():
    assert triplets(["1.10", "1.1", "04"], ratings=True).answers.tolist() == [1.1, 4]


def test_a_list_is_a_set_however_it_is_written():
    same = [["b", "a"], ["a", "b", "a"], {"a", "b"}, np.array(["B", "a"]), "['b' 'a']", '["a","b"]']
    made = triplets([*same, ["c + d"], "a", []])
    assert made.answers.tolist() == ["(none)", "a", "a + b", "c + d"]
    assert made.label_sets == [(), ("a",), ("a", "b"), ("c + d",)]
    assert Triplets.from_frame(made.to_frame()).label_sets == made.label_sets
    gold = made.with_gold({"task": [0, 1], "answer": ["B + a", '["z", "a"]']})
    assert [gold.label_sets[code] for code in gold.gold[:2]] == [("a", "b"), ("a", "z")]


def test_among_single_labels_an_empty_list_is_no_gold_but_the_text_none_is():
    gold = {"task": [0, 1, 2], "answer": ["a", "[]", "(none)"]}
    assert triplets(["a", "b", "b"]).with_gold(gold).gold_frame()["task"].tolist() == [0, 2]


def test_text_that_only_looks_like_a_set_is_one_label():
    assert triplets(["2 + 3", "3 + 2", "[unsure]", ["a"], []]).label_sets is None


def test_joined_labels_are_a_set_if_their_order_varies_and_they_are_no_ranking():
    made = triplets(["a;b", "b; a", "a"]).with_gold({"task": [0], "answer": ["b;a"]})
    assert made.answers.tolist() == ["a", "a + b"]
    assert triplets(["a;b", "b;a", "a;c"]).label_sets is None
    assert triplets(["1,2", "2,1", "3"]).label_sets is None
