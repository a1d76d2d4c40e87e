from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from made_up_corpus import KEYWORDS, made_up_corpus
from trisim.core.errors import InputError
from trisim.data.corpus import as_corpus
from trisim.ordering.estimator import TaskOrder
from trisim.ordering.features import build_features
from trisim.ordering.text_model import TextModel
from trisim.ordering.tuning import TUNED

CORPUS = made_up_corpus()


def dense(features):
    indptr, indices, data = features.vectors.rows
    return csr_array((data, indices, indptr)).toarray().astype(float)


@pytest.mark.parametrize("keywords", [KEYWORDS, []])
def test_the_scores_follow_the_documented_equations(keywords):
    features = build_features(as_corpus(CORPUS), keywords)
    vectors, prior = dense(features), features.vectors.prior
    tasks = np.arange(80)
    positive = CORPUS["label"].to_numpy()[tasks]
    negative_cost = TUNED.negative_cost + TUNED.negative_growth * 80 / len(CORPUS)
    totals = 80 * np.where(positive, TUNED.positive_cost, negative_cost)
    totals += TUNED.prior_cost if keywords else 0
    costs = totals / np.where(positive, sum(positive), sum(~positive))

    def objective(weights):
        scores = prior[tasks] + vectors[tasks] @ weights
        shortfall = np.where(positive, 1 - scores, scores + 1).clip(0)
        return weights @ weights / 2 + costs @ shortfall**2

    # The minimum lies in the span of the answered documents, which keeps the search small.
    basis = np.linalg.qr(vectors[tasks].T).Q
    best = basis @ minimize(lambda mix: objective(basis @ mix), np.zeros(len(tasks))).x
    power = TUNED.feedback_power
    direction = vectors[tasks[positive]].mean(axis=0) ** power - vectors.mean(axis=0) ** power
    feedback = TUNED.feedback + TUNED.feedback_growth * 80 / len(CORPUS)
    best += feedback * np.linalg.norm(best[:-1]) * direction / np.linalg.norm(direction)
    model = TextModel(features)
    model.tell(tasks, positive)
    np.testing.assert_allclose(model.scores(), prior + vectors @ best, atol=0.01)


def test_the_vectors_follow_the_documented_equations():
    texts = [*CORPUS["text"], "market unique"]
    words, pairs = (CountVectorizer(ngram_range=(n, n)).fit_transform(texts) for n in (1, 2))
    lengths, parts = words.toarray().sum(axis=1, keepdims=True), []
    for counts, share, fewest in (words.toarray(), 0.75, 2), (pairs.toarray(), 0.25, 3):
        holders = np.count_nonzero(counts, axis=0)
        kept = holders >= fewest
        part = counts / (counts + 1 + lengths / lengths.mean())
        part *= (1 + np.log((1 + len(texts)) / (1 + np.where(kept, holders, 1)))) ** 0.75
        part *= np.where(kept, (counts.sum(axis=0) + 10) / (holders + 10), 1) ** 0.35
        parts.append(share**0.5 * (part / np.linalg.norm(part, axis=1, keepdims=True))[:, kept])
    peer = np.hstack(parts)
    ours = dense(build_features(as_corpus({"text": texts}), (), replace(TUNED, stem=99)))[:, :-1]
    np.testing.assert_allclose(ours @ ours.T, peer @ peer.T, atol=1e-6)


def test_it_starts_from_the_keywords_and_finds_positives_that_have_none():
    order = TaskOrder(keywords=["harbour", "tanker"]).simulate(CORPUS, "label", budget=45)
    assert order["label"][:5].all()
    assert order["label"].sum() == CORPUS["label"].sum()
    assert not CORPUS["text"][CORPUS["label"]].str.contains("harbour|tanker").all()


def test_it_recovers_from_keywords_that_are_no_good():
    order = TaskOrder(keywords=["market", "price"]).simulate(CORPUS, "label", budget=100)
    assert order["label"].sum() >= 27


def test_without_keywords_it_is_random_until_the_first_positive():
    text, random = (TaskOrder(method).simulate(CORPUS, "label") for method in ("text", "random"))
    first = random["label"].argmax() + 1
    assert first > 1 and text[:first].equals(random[:first])
    assert text["label"][: first + 50].sum() >= 27


@pytest.mark.parametrize(
    "texts",
    [
        ["大地震で津波が来た", "株価が上がる", "沿岸に津波警報", "円安と株価", "選挙の結果"],
        ["भूकंप आया", "बाज़ार गिरा", "तेज़ भूकंप", "बाज़ार चढ़ा", "चुनाव"],
    ],
)
def test_it_learns_from_other_scripts(texts):
    model = TaskOrder().fit(pd.DataFrame({"text": texts}), [1, 0, None, None, None])
    assert model.next(3)["id"].tolist() == [2, 4, 3]


def positions(corpus, **settings):
    order = TaskOrder(**settings).simulate(corpus, "label")
    return order["rank"][order["label"] == 1].to_numpy()


def test_the_question_gives_the_start_and_then_has_no_say():
    asked = TaskOrder(question="Is it about a tanker in a harbour?")
    assert positions(CORPUS, question=asked.question)[0] == 1 < positions(CORPUS)[0]
    some = CORPUS["label"].where(CORPUS.index < 50)
    assert asked.fit(CORPUS, some).next(99).equals(TaskOrder().fit(CORPUS, some).next(99))


def test_a_question_that_leads_away_takes_turns_with_chance():
    corpus = CORPUS.assign(text=CORPUS["text"].mask(~CORPUS["label"], CORPUS["text"] + " include"))
    for seed in range(5):
        by_chance = positions(corpus, method="random", seed=seed)[0]
        assert positions(corpus, question="Include?", seed=seed)[0] <= 20 + 2 * by_chance


def with_misleading_word(word):
    return CORPUS.assign(text=CORPUS["text"].mask(~CORPUS["label"], CORPUS["text"] + f" {word}"))


@pytest.mark.parametrize("hint", [{"keywords": ["decoy"]}, {"question": "A decoy?"}])
def test_a_hint_that_the_labels_contradict_loses_its_turns(hint):
    corpus = with_misleading_word("decoy")
    tried = corpus["id"].isin(TaskOrder(**hint).fit(corpus).next(60)["id"])
    negatives = corpus["label"].where(tried & ~corpus["label"])
    by_chance = TaskOrder("random").fit(corpus, negatives).next(40)["id"]
    assert TaskOrder(**hint).fit(corpus, negatives).next(40)["id"].isin(by_chance).sum() >= 39
    for seed in range(5):
        without = positions(corpus, seed=seed)[0]
        assert positions(corpus, seed=seed, **hint)[0] <= without + 3 * TUNED.patience


def test_negatives_that_a_keyword_does_not_match_take_none_of_its_turns():
    matching = CORPUS["text"].str.contains("harbour")
    negatives = CORPUS["label"].mask(CORPUS["label"] | matching | (CORPUS.index >= 100))
    batch = TaskOrder(keywords=["harbour"]).fit(CORPUS, negatives).next(5)
    assert batch["id"].isin(CORPUS["id"][matching]).all()


def test_the_opening_hands_out_each_free_task_once():
    model = TextModel(build_features(as_corpus(with_misleading_word("decoy")), ["decoy"]))
    negatives = np.flatnonzero(~CORPUS["label"])
    model.tell(negatives[:15], [False] * 15)
    free = np.delete(np.arange(len(CORPUS)), negatives[:20])
    assert sorted(model.next(10**9, exclude=negatives[15:20])) == free.tolist()


def test_negatives_do_not_lead_from_a_keyword_to_the_blank_documents():
    corpus = CORPUS.assign(text=CORPUS["text"].mask(CORPUS.index >= len(CORPUS) - 20, ""))
    corpus.loc[:2, "text"] += " rarity"
    order = TaskOrder(keywords=["rarity"]).simulate(corpus.assign(label=False), "label", budget=10)
    assert order["id"].isin(corpus["id"][-20:]).sum() <= 2


def test_a_blank_positive_does_not_end_the_opening():
    corpus = CORPUS.assign(text=CORPUS["text"].mask(CORPUS.index == 0, ""))
    labels = [1, 0] + [None] * (len(corpus) - 2)
    text, random = (TaskOrder(method).fit(corpus, labels) for method in ("text", "random"))
    assert text.next(20).equals(random.next(20))


@pytest.mark.parametrize("codes", [(0, 1), (1, 0), (1, 2), (2, 1)])
@pytest.mark.parametrize("share", [0.2, 0.7])
def test_a_column_of_two_values_helps_whichever_the_positives_have(codes, share):
    marked = CORPUS["label"] | (np.random.default_rng(0).random(len(CORPUS)) < share)
    found = positions(CORPUS.assign(mark=np.where(marked, *codes)), features=["mark"])
    assert found[0] < 40 and (found - found[0]).mean() < 20


@pytest.mark.parametrize("rescale", [lambda x: x, lambda x: -x, lambda x: np.exp(9 * x)])
def test_a_useful_score_is_trusted_whatever_its_scale_or_direction(rescale):
    rng = np.random.default_rng(0)
    score = rescale(3 * CORPUS["label"] + rng.normal(size=len(CORPUS)))
    corpus = CORPUS.assign(text=rng.permutation(CORPUS["text"]), score=score.mask(CORPUS.index < 9))
    assert positions(corpus, features=["score"]).mean() < positions(corpus).mean() / 3
    alone = positions(corpus.drop(columns="text"), features=["score"])
    assert alone.mean() < len(CORPUS) / 8


@pytest.mark.parametrize(("columns", "flags"), [(1, False), (20, False), (1, True), (10, True)])
def test_useless_scores_cost_almost_nothing(columns, flags):
    noise = np.random.default_rng(0).normal(size=(len(CORPUS), columns))
    noise = noise > 0.5 if flags else noise
    corpus = CORPUS.join(pd.DataFrame(noise).add_prefix("x")).assign(x_same=2.5, x_empty=np.nan)
    without = positions(corpus, keywords=KEYWORDS).mean()
    assert positions(corpus, keywords=KEYWORDS, features=["x*"]).mean() < without + 2


def test_a_method_that_would_ignore_a_score_refuses_it():
    with pytest.raises(InputError, match="only 0/1 features, and 'score'"):
        TaskOrder("ml", KEYWORDS, ["score"]).fit(CORPUS.assign(score=CORPUS.index / 7))


def test_a_keyword_that_matches_one_document_does_not_inflate_its_score():
    first = CORPUS["label"].idxmax()
    texts = CORPUS["text"].where(CORPUS.index != first, CORPUS["text"] + " rarity")
    model = TextModel(build_features(as_corpus({"text": texts}), ["rarity"]))
    before = model.scores()
    assert before[first] == before.max() == pytest.approx(TUNED.prior)
    model.tell(first, True)
    assert model.scores()[first] > before[first]
