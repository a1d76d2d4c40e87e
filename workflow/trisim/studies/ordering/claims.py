"""Paper 2's claims, and ours, each with the comparisons that test it."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from trisim.core.statistics import Interval, paired_interval, wilson
from trisim.report import text
from trisim.studies.ordering.published import PRECISION
from trisim.studies.ordering.results import OrderingResults, label
from trisim.studies.verdicts import (
    POINTS,
    Check,
    Comparison,
    OurCheck,
    Outcome,
    best_elsewhere,
    require,
)

_LEARNERS = ("ml", "ml_pca")
_PAPERS = ("sfselect", *_LEARNERS)
_EARLY = 1000
_LEFT_OPEN = "The paper leaves this open in section 10."


def describe_corpus(results: OrderingResults) -> str:
    keywords = "It has no keywords."
    if len(results.quality):
        keywords = (
            f"Of its {len(results.quality):,} keywords, {len(results.keywords):,} match a "
            f"document. Collecting them is taken to cost {results.keyword_tasks:,} tasks."
        )
    return (
        f"{results.title} has {results.documents:,} documents, of which {results.positives:,} "
        f"({results.positives / results.documents:.1%}) are positive. {keywords}"
    )


def _keywords_are_noisy(results: OrderingResults) -> Outcome:
    _require_runs(results)
    precision = results.keywords["precision"]
    poor, good = (_share(matches) for matches in (precision <= 0.1, precision > 0.5))
    most = Interval(poor.mean - 50, poor.low - 50, poor.high - 50)
    # "A few" is taken to mean more than none and less than a quarter.
    few = Interval(
        min(good.mean, 25 - good.mean), min(good.low, 25 - good.high), min(good.high, 25 - good.low)
    )
    verdict, _ = POINTS.judge([Comparison("", most), Comparison("", few)])
    return verdict, (
        f"Of {len(precision):,} keywords that match a document, {poor.mean:.0f}% "
        f"[{poor.low:.0f}, {poor.high:.0f}] have a precision of 10% or less, and {good.mean:.0f}% "
        f"[{good.low:.0f}, {good.high:.0f}] of more than 50%."
    )


def _share(flags: "pd.Series[bool]") -> Interval:
    low, high = wilson(flags.sum(), len(flags))
    return Interval(100 * flags.mean(), 100 * float(low), 100 * float(high))


def _leads(
    methods: Sequence[str], rivals: Sequence[str], results: OrderingResults, last: float = _EARLY
) -> Outcome:
    """Judge the claim that `methods` have higher precision than `rivals`.

    They are compared after each number of documents in `results.precision_at`, up to `last`.
    """
    _require_runs(results, *methods, *rivals)
    depths = [n for n in results.precision_at if n <= last and n < results.documents]
    require(depths, "more documents")
    comparisons = []
    for method, rival, n in product(methods, rivals, depths):
        is_printed = {method, rival} <= PRECISION.keys() and n in PRECISION[method]
        claimed = PRECISION[method][n] - PRECISION[rival][n] if is_printed else 0
        gain = paired_interval(
            100 * results.precision(method, n), 100 * results.precision(rival, n)
        )
        name = f"{label(method)} minus {label(rival)} at {n:,}"
        comparisons.append(Comparison(name, gain, claimed))
    return POINTS.judge(comparisons)


def _found_early(results: OrderingResults) -> str:
    tasks = min(100, results.documents)
    ours, random = (results.found(method, tasks).mean() for method in ("sfselect", "random"))
    return (
        f"In {tasks} documents read, the paper's main method finds {ours:.0f} of those sought, "
        f"and random order finds {random:.0f}. This leaves out the cost of collecting the "
        f"keywords, put at {results.keyword_tasks:,} documents."
    )


def _leads_later(methods: Sequence[str], results: OrderingResults) -> Outcome:
    _require_runs(results, "sfselect", *methods)
    require(results.documents > _EARLY, "more documents")
    *ours, theirs = (results.mean_recall(results.ranks[m], _EARLY) for m in (*methods, "sfselect"))
    gain = paired_interval(best_elsewhere(np.array(ours)), theirs)
    return POINTS.judge([Comparison("Gain in mean recall", gain)])


def _a_switch_beats_both(results: OrderingResults) -> Outcome:
    require(sweep := results.sweep, "keywords, and the methods sfselect, ml and switch")
    first, *points, last = sweep
    recall = np.array([sweep[point] for point in points])
    gains = [
        Comparison(f"Gain over {end}", paired_interval(best_elsewhere(recall), sweep[end]))
        for end in (last, first)
    ]
    best = points[recall.mean(axis=1).argmax()]
    return POINTS.judge(gains, f" The best switch is after {best} answers.")


def _leads_despite_noise(
    methods: Sequence[str], rivals: Sequence[str], results: OrderingResults
) -> Outcome:
    require(results.noisy, "noisy runs")
    return _leads(methods, rivals, results.with_noise)


def _require_runs(results: OrderingResults, *methods: str) -> None:
    require(len(results.keywords), "keywords")
    absent = [method for method in methods if method not in results.ranks]
    require(not absent, text.listing(absent))


ON_KEYWORDS = [
    Check(
        "Most of a crowd's keywords match few positives, and a few match mostly positives",
        "Figure 5.",
        "Whether over half of the keywords have a precision of 10% or less, and whether some but "
        "under a quarter exceed 50%. The intervals are Wilson's, over the keywords.",
        _keywords_are_noisy,
    )
]
ON_METHODS = [
    Check(
        "Learning which keywords to trust finds positives sooner than random order",
        "Table 5.",
        "The precision of SFSelect, ML and ML_PCA against random order, at each n of Table 5.",
        partial(_leads, _PAPERS, ["random"], last=np.inf),
        question="Does learning which keywords to trust find rare documents sooner?",
        answer=_found_early,
    ),
    Check(
        "For the first 1,000 documents, dropping poor keywords beats learning a weight for each",
        "Table 5 and Figures 6-7.",
        f"SFSelect's precision against ML's and ML_PCA's, at each n up to {_EARLY:,}.",
        partial(_leads, ["sfselect"], _LEARNERS),
    ),
    Check(
        "After 1,000 documents, learning a weight for each keyword beats dropping poor ones",
        "Figure 6.",
        f"The better of ML and ML_PCA against SFSelect, in mean recall past {_EARLY:,} tasks. Each "
        "repeat's better one is chosen on the other repeats.",
        partial(_leads_later, _LEARNERS),
    ),
    OurCheck(
        "trisim's own method, which also reads the whole text, beats the paper's methods",
        "The paper does not have the text model.",
        f"Its precision against SFSelect's, ML's and ML_PCA's, at each n up to {_EARLY:,}.",
        partial(_leads, ["text"], _PAPERS),
    ),
]
ON_SWITCHING = [
    OurCheck(
        "Switching from dropping keywords to weighting them after 1,000 answers is a gain",
        _LEFT_OPEN,
        f"The switch of Table 5 against SFSelect, in mean recall past {_EARLY:,} tasks.",
        partial(_leads_later, ["switch"]),
    ),
    OurCheck(
        "A well-timed switch from dropping keywords to weighting them beats either alone",
        _LEFT_OPEN,
        "Mean recall over the whole run, with each repeat's switch chosen on the other repeats.",
        _a_switch_beats_both,
    ),
]
ON_BANDITS = [
    OurCheck(
        "Bandit algorithms, which keep trying every keyword, beat dropping poor keywords",
        _LEFT_OPEN,
        f"UCB1's and Thompson sampling's precision against SFSelect's, at each n up to {_EARLY:,}.",
        partial(_leads, ["ucb1", "thompson"], ["sfselect"]),
    ),
]
ON_NOISE = [
    OurCheck(
        f"When labellers make mistakes, {claim}",
        "The paper's simulation has no noise.",
        "Precision by the true labels, at each n that the noisy runs reach.",
        partial(_leads_despite_noise, methods, rivals),
        stand_in="simulated mistakes",
    )
    for claim, methods, rivals in [
        ("the paper's methods beat random order", _PAPERS, ["random"]),
        ("trisim's own method beats the paper's methods", ["text"], _PAPERS),
    ]
]
