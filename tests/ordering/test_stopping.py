from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import nbinom

from made_up_corpus import made_up_corpus
from trisim.data.corpus import as_corpus
from trisim.ordering.features import build_features
from trisim.ordering.stopping import CALIBRATION, explored_after, first_stops, judge_for, judge_stop


def ranked(seed, documents, positives, separation):
    """Labels in the order of a normal score, which is `separation` higher for a positive."""
    labels = np.arange(documents) < positives
    scores = np.random.default_rng(seed).normal(size=documents) + separation * labels
    return labels[np.argsort(-scores)]


def test_the_estimate_follows_the_documented_equations():
    draws = [1, 1, 0, 1] + [0] * 49 + [1] + [0] * 49  # 99 negatives, of which 1 and 50 came first
    prior, scale, trend, depth, shape, certainty = CALIBRATION
    late, read = prior + 0.01**3 + 0.5**3, 100 / 400
    mean = scale * late * (late / 4) ** trend * (1 - read) / read**depth
    size = shape * late**certainty
    expected = nbinom.ppf([0.5, 0.05, 0.95], size, size / (size + mean))
    stop = judge_stop(draws, 300, confidence=0.9)
    assert [stop.left, stop.left_low, stop.left_high] == expected.tolist()


@pytest.mark.parametrize("separation", [0, 1, 2, 3])
def test_the_stop_and_the_interval_are_calibrated_on_simulated_orders(separation):
    recalls, covered = [], []
    for seed in range(60):
        labels = ranked(seed, 1000, (10, 30, 80)[seed % 3], separation)
        stop, published = first_stops(labels, 1000)
        assert stop.labelled <= published.labelled
        recalls.append(stop.positives / labels.sum())
        half = judge_stop(labels[:500], 500)
        covered.append(half.left_low <= labels[500:].sum() <= half.left_high)
    # Three failures are expected of a rule that is exactly at its level.
    assert np.sum(np.array(recalls) < 0.95) <= 6 and sum(covered) >= 54


def test_a_good_order_stops_sooner_than_by_the_published_test():
    stop, published = first_stops(ranked(0, 2000, 60, 2.5), 2000)
    assert stop.labelled < 0.8 * published.labelled and stop.positives >= 57
    assert "calibrated rule" in stop.verdict and "no guarantee" in stop.verdict
    assert "did not reject" in stop.paragraph and "was met" in stop.paragraph
    assert "at 95% confidence" in published.verdict and " rejected " in published.paragraph


def test_a_lull_before_a_second_subject_is_no_stop():
    labels = np.zeros(3000, bool)
    labels[:40] = labels[700:740] = True
    assert first_stops(labels, 3000)[0].positives == 80


@pytest.mark.parametrize(
    "text", ["", "No title", "ein ganz anderes Thema in einer fremden Sprache"]
)
def test_the_rule_waits_for_a_kind_of_document_that_the_order_puts_last(text):
    usual = made_up_corpus(700).sort_values("label", ascending=False)
    others = pd.DataFrame({"text": text, "label": np.arange(1000) % 20 == 10})
    corpus = pd.concat([usual, others], ignore_index=True)
    features, labels = build_features(as_corpus(corpus[["text"]])), corpus["label"].to_numpy()
    assert first_stops(labels, 1700)[0].positives == 70
    assert explored_after(features, np.arange(1700)) == 901
    assert explored_after(features, np.arange(900)) == 1700
    judge = judge_for("text", features, np.arange(1700))
    assert first_stops(labels, 1700, judge)[0].positives >= 114


def test_titles_that_are_read_do_not_stand_for_documents_without_text():
    texts = [*(f"only{n}" for n in range(50)), *made_up_corpus(100)["text"], *[""] * 50]
    assert explored_after(build_features(as_corpus({"text": texts})), np.arange(200)) == 161


@pytest.mark.parametrize("seed", range(5))
def test_a_replay_finds_the_first_stop(seed):
    labels = ranked(seed, 300, 45, 2)
    stops = [judge_stop(labels[:n], 300 - n) for n in range(301)]
    first = next(s for s in stops if s.reached), next(s for s in stops if s.test_passes)
    assert first_stops(labels, 300) == first
    assert first_stops(labels[:20], 300) == (None, None)


@pytest.mark.parametrize(
    ("draws", "unlabelled", "known"),
    [([], 50, []), ([0] * 500, 100, []), ([1] * 9 + [0] * 20, 900, []), ([], 5, [1, 0])],
)
def test_there_is_no_estimate_without_evidence(draws, unlabelled, known):
    stop = judge_stop(draws, unlabelled, known)
    assert stop.left is None and not stop.reached and "calibrated" not in stop.paragraph


def test_a_target_above_95_per_cent_needs_the_published_test():
    judge = partial(judge_stop, recall=0.99)
    stop, published = first_stops(ranked(0, 2000, 200, 3), 2000, judge)
    assert stop == published


@pytest.mark.parametrize("recall", [0.3, 0.8, 0.95, 1])
def test_a_higher_confidence_never_stops_sooner(recall):
    labels = ranked(0, 1000, 50, 2)
    stops = [
        first_stops(labels, 1000, partial(judge_stop, recall=recall, confidence=c))[0].labelled
        for c in (0.8, 0.95, 0.99)
    ]
    assert stops == sorted(stops)
