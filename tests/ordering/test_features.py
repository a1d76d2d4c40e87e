import re
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from made_up_corpus import KEYWORDS, made_up_corpus
from trisim.data.corpus import as_corpus
from trisim.ordering import features as module
from trisim.ordering.features import Features, build_features
from trisim.ordering.tuning import TUNED

CORPUS = made_up_corpus().assign(odd=lambda table: table.index % 2)


def built(table, keywords):
    return build_features(as_corpus(table, features=["odd"]), keywords)


def assert_same(first, second):
    np.testing.assert_equal(first.to_arrays(), second.to_arrays())


def literal_terms(line):
    stems = [word[: TUNED.stem] for word in re.findall("[abé1]+", line)]
    signs = re.findall("(?=([地震がな]{2}))", line) + re.findall("[地震🌊]", line)
    return [*stems, *pairwise(stems), *signs]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("aaabé1 -\n地震がな🌊", max_size=25), max_size=5))
@example(["a " * 300, "aaaaaaaaab aaaaaaaaaa\naaaaaaaaa"])
@example([" ".join(map("".join, product("abé1", repeat=4))) * 2] * 2)  # terms that share a slot
def test_the_counts_are_those_of_the_documented_terms(texts):
    corpus = as_corpus({"text": ["a", *texts]})
    expected = []
    for text in corpus.texts:
        title, more, rest = text.partition("\n")
        terms = literal_terms(title) * (TUNED.title_count if more else 1) + literal_terms(rest)
        expected.append(Counter(terms))
    columns = [[min(row[term], 255) for row in expected] for term in set().union(*expected)]
    counts = build_features(corpus).counts
    assert sorted(counts[:, np.unique(counts.indices)].toarray().T.tolist()) == sorted(columns)


def test_batches_and_chunks_give_the_features_of_the_whole(monkeypatch):
    whole = built(CORPUS, KEYWORDS)
    monkeypatch.setattr(module, "_CHUNK", 64)
    batches = [built(part, KEYWORDS) for part in (CORPUS[:1], CORPUS[1:200], CORPUS[200:])]
    assert_same(Features.stacked([Features.from_arrays(b.to_arrays()) for b in batches]), whole)
    with pytest.raises(ValueError, match="different keywords"):
        Features.stacked([whole, built(CORPUS, [])])


@pytest.mark.parametrize("before", [[], KEYWORDS[:2]])
@pytest.mark.parametrize("after", [[], KEYWORDS[1:], ["mark*", *KEYWORDS[::-1], "zebra"]])
def test_changing_the_keywords_gives_the_features_built_with_them(before, after):
    changed = built(CORPUS, before).with_keywords(after, iter(CORPUS["text"]))
    assert_same(changed, built(CORPUS, after))


def test_removing_a_keyword_reads_no_text():
    fewer = built(CORPUS, KEYWORDS).with_keywords(KEYWORDS[1:], map(pytest.fail, ["read"]))
    assert fewer.names == (*KEYWORDS[1:], "odd")
