"""Paper 1's claims about ratings, and ours, each with the comparisons that test it."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from trisim.core.statistics import Interval, paired_interval
from trisim.data.columns import ROLES
from trisim.ratings.methods import DEFAULT
from trisim.report import text
from trisim.similarity.combiners import PAPER_COMBINERS
from trisim.studies.ratings import published
from trisim.studies.ratings.results import PRODUCT, RatingResults, SliceScores, in_paper, label
from trisim.studies.report.content import Verdict
from trisim.studies.verdicts import (
    LEAST_ERROR,
    LEAST_POINTS,
    Check,
    Comparison,
    Outcome,
    best_elsewhere,
    judge,
    tally,
    untested,
)

Decision = Callable[[RatingResults, list[str]], Outcome]  # given some combinations

_SMALL_SPREAD = 0.02
_THINNED = "thinned data"


def _on_the_125(decide: Decision, results: RatingResults) -> Outcome:
    """`decide` is given the paper's combinations, best first."""
    ranking = list(filter(in_paper, results.sweep.combinations))
    if len(ranking) < len(PAPER_COMBINERS) ** len(ROLES):
        return untested("all of the paper's combinations")
    return decide(results, ranking)


def _on_the_best_five(decide: Decision, results: RatingResults) -> Outcome:
    """Judge under the paper's best five, then say what this data's own would give."""
    if not results.ran(*published.BEST_FIVE):
        return untested("the paper's best five among the combinations run on every slice")
    verdict, evidence = decide(results, published.BEST_FIVE)
    own, _ = decide(results, results.finalists)
    aside = f" With the combinations that rank best on this data, the verdict would be: {own}."
    return verdict, evidence + aside * (Verdict.UNTESTED not in (verdict, own))


def worker_matters_most(results: RatingResults, ranking: list[str]) -> Outcome:
    mae = results.sweep.mae[ranking].T
    effects = {r: mae.groupby(mae.index.str[i]).mean().var(ddof=0) for i, r in enumerate(ROLES)}
    shares = 100 * pd.DataFrame(effects).div(mae.var(ddof=0), axis=0).fillna(0)
    leads = [Comparison(paired_interval(shares["worker"], shares[role])) for role in ROLES[1:]]
    explained = text.listing(f"{role} {share:.0f}%" for role, share in shares.mean().items())
    return judge(leads, LEAST_POINTS, f"The shares are: {explained}.")


def one_beats_four(results: RatingResults, ranking: list[str]) -> Outcome:
    mae = results.sweep.mae[ranking]
    one, four = (mae.filter(regex=f"^{digit}").mean(axis=1) for digit in "14")
    gain = paired_interval(four, one)
    best, worst = (text.listing(e[0] for e in ends) for ends in (ranking[:5], ranking[-5:]))
    return judge(
        [Comparison(gain)],
        LEAST_ERROR,
        f"Combiner 1 gains {text.interval(gain)} in MAE. The best five use worker combiners "
        f"{best}; the worst five use {worst}.",
    )


def argued_is_among_the_best(results: RatingResults, ranking: list[str]) -> Outcome:
    sweep, argued = results.sweep, published.ARGUED_FOR_REVIEWS
    gain = paired_interval(sweep.mae[ranking].mean(axis=1), sweep.mae[argued])
    rank = f"{sweep.marked(argued)} ranks {ranking.index(argued) + 1} of {len(ranking)}"
    return judge([Comparison(gain)], LEAST_ERROR, f"{rank}, and gains {text.interval(gain)}.")


def combinations_differ_little(results: RatingResults, ranking: list[str]) -> Outcome:
    mae = results.sweep.mae[ranking].to_numpy().T
    best, worst = -best_elsewhere(-mae), best_elsewhere(mae)
    allowed = _SMALL_SPREAD * best.mean()
    return judge(
        [Comparison(paired_interval(best + allowed, worst))],
        LEAST_ERROR,
        f"The worst is behind the best by {text.interval(paired_interval(worst, best))}; "
        f"{_SMALL_SPREAD:.0%} is {allowed:.4f}.",
    )


def trade_places(results: RatingResults, entries: list[str]) -> Outcome:
    if min(len(results.trials), len(entries)) < 2:
        return untested("two combinations on two slices")
    beaten, always_ahead = 0, False
    for entry in entries:
        lags = [t.difference(entry, e) for t in results.trials for e in entries if e != entry]
        lost, won = tally(list(map(Comparison, lags)), LEAST_ERROR)
        beaten, always_ahead = beaten + bool(lost), always_ahead or won == len(lags)
    otherwise = Verdict.CONTRADICTED if always_ahead else Verdict.CANNOT_TELL
    leaders = (
        f"{t.marked(min(entries, key=t.mean.__getitem__))} on {t.slice}" for t in results.trials
    )
    return (
        Verdict.SUPPORTED if beaten == len(entries) else otherwise,
        f"The best is {text.listing(leaders)}. Beaten beyond noise on some slice: {beaten} of "
        f"{len(entries)}.",
    )


def beat(baseline: str, results: RatingResults, entries: list[str]) -> Outcome:
    if not results.ran(baseline):
        return untested(f"the baseline “{baseline}”")
    # Our slices are not as full as the paper's, so only its least gain is asked of each.
    claimed = min(published.GAIN.values()) * (baseline == "pearson")
    return _on_each(results.trials, baseline, entries, claimed)


def beat_bipartite_when_sparse(results: RatingResults) -> Outcome:
    if not _ran_thinned(results, "bipartite"):
        return untested("thinned slices, with the paper's best five and bipartite SimRank")
    verdict, evidence = _on_each(results.thinned, "bipartite", published.BEST_FIVE)
    for least in results.whole[:1]:
        if {"bipartite", published.WINNER} <= least.mean.keys():
            gain = text.interval(least.difference("bipartite", published.WINNER))
            evidence += (
                f" Outside this test, on {least.size['ratings']:,} ratings drawn from the whole "
                f"data set, {least.marked(published.WINNER)} gains {gain}."
            )
    return verdict, evidence


def _on_each(
    slices: list[SliceScores], baseline: str, entries: list[str], claimed: float = 0
) -> Outcome:
    """`claimed` is a share of the baseline's MAE."""
    comparisons = {
        each.slice: Comparison(_gain([each], baseline, entries), claimed * each.mean[baseline])
        for each in slices
    }
    gains = "; ".join(f"{name}\xa0{text.interval(c.gain)}" for name, c in comparisons.items())
    return judge(list(comparisons.values()), LEAST_ERROR, f"Gain in MAE, by slice: {gains}.")


def gain_largest_when_sparse(results: RatingResults) -> Outcome:
    sparse, five = results.thinned, published.BEST_FIVE
    dense = [trial for trial in results.trials if trial.slice not in {s.slice for s in sparse}]
    if not (_ran_thinned(results, "pearson") and dense and results.ran(*five)):
        return untested("the paper's best five and Pearson, on thinned slices and on others")
    on_sparse, on_dense = (_gain(slices, "pearson", five) for slices in (sparse, dense))
    # The two have separate repeats, so their margins add as independent errors do.
    extra = on_sparse.mean - on_dense.mean
    margin = float(np.hypot(on_sparse.high - on_sparse.mean, on_dense.high - on_dense.mean))
    gain = Interval(extra, extra - margin, extra + margin)
    # The paper's effect can be expected only if the other slices are as dense as the paper's.
    as_dense = min(results.filled(each.slice) for each in dense) >= published.LEAST_DENSE
    claimed = (_claimed(sparse) - _claimed(dense)) * as_dense
    thin = text.listing(f"{each.slice} ({each.size['filled']:.0%} filled)" for each in sparse)
    full = text.listing(f"{each.slice} ({results.filled(each.slice):.0%})" for each in dense)
    evidence = f"The gain on {thin}, less that on {full}, is {text.interval(gain)}."
    evidence += f" At our level of error, the paper's is {claimed:+.4f}." * as_dense
    return judge([Comparison(gain, claimed)], LEAST_ERROR, evidence)


def _ran_thinned(results: RatingResults, baseline: str) -> bool:
    return any({baseline, *published.BEST_FIVE} <= each.mean.keys() for each in results.thinned)


def _gain(slices: list[SliceScores], baseline: str, entries: list[str]) -> Interval:
    """How far the entries' mean MAE is below the baseline's, averaged over these slices."""
    gains = [each.mae[baseline] - each.mae[entries].mean(axis=1) for each in slices]
    return paired_interval(pd.concat(gains, axis=1).mean(axis=1), 0)


def _claimed(slices: list[SliceScores]) -> float:
    """The paper's gain over Pearson on the slices of these names, at our level of error."""
    return float(np.mean([published.GAIN.get(s.slice, 0) * s.mean["pearson"] for s in slices]))


def _errors_beside(baseline: str, name: str, results: RatingResults) -> str:
    ours, theirs = (
        np.mean([trial.mean[entry] for trial in results.trials for entry in entries])
        for entries in (published.BEST_FIVE, [baseline])
    )
    return f"A predicted rating is off by {ours:.3f} on average, against {theirs:.3f} {name}."


def neighbours_most_alike(results: RatingResults) -> Outcome:
    runs = results.answer_runs[results.answer_runs["combination"] == published.WINNER]
    by_pair = runs.pivot(index="repeat", columns=["a", "b"], values="similarity")
    levels = sorted({*runs["a"], *runs["b"]})
    if len(levels) < 3:
        return untested(f"{label(published.WINNER)} and three rating levels")
    means, leads = by_pair.mean(), []
    apart = np.array([levels.index(b) - levels.index(a) for a, b in means.index])
    for level in levels:
        has_it = np.array([level in pair for pair in means.index])
        sides = means[has_it & (apart == 1)], means[has_it & (apart > 1)]
        if all(len(side) for side in sides):  # the middle of three ratings has only neighbours
            near, far = (100 * by_pair[side.idxmax()] / (means.mean() or 1) for side in sides)
            leads.append(Comparison(paired_interval(near, far)))
    ahead = sum(lead.gain.mean > 0 for lead in leads)
    evidence = f"In the mean, a neighbour is the most alike for {ahead} of {len(leads)} ratings."
    if set(means.index) == set(published.ANSWERS) and means.nunique() > 1:
        correlation = text.number(
            means.corr(pd.Series(published.ANSWERS).rename_axis(["a", "b"])), ".2f"
        )
        evidence += f" The correlation with the paper's ten values is {correlation}."
    return judge(leads, LEAST_POINTS, evidence)


def beats_on_whole(entry: str, rival: str, results: RatingResults) -> Outcome:
    if not (results.whole and {entry, rival} <= results.whole[-1].mean.keys()):
        return untested(f"{label(entry)} and “{rival}” on the whole data set")
    *smaller, whole = results.whole
    gain = whole.difference(rival, entry)
    share = text.number(gain.mean / (whole.mean[rival] or 1), ".1%")
    evidence = f"{whole.marked(entry)} gains {text.interval(gain)} in MAE, or {share}." + "".join(
        f" From {each.size['ratings']:,} ratings it gains "
        f"{text.interval(each.difference(rival, entry))}."
        for each in smaller
    )
    return judge([Comparison(gain)], LEAST_ERROR, evidence)


def default_beats(rival: str, results: RatingResults) -> Outcome:
    def gain(metric: str) -> Interval:
        return paired_interval(results.pooled(metric)[rival], results.pooled(metric)[DEFAULT])

    if not results.ran(rival):
        return untested(label(rival))
    lower = [s.rmse[DEFAULT].mean() < s.rmse[rival].mean() for s in results.every_slice]
    return judge(
        [Comparison(gain("rmse"))],
        LEAST_ERROR,
        f"Gain in RMSE {text.interval(gain('rmse'))}, and in MAE {text.interval(gain('mae'))}. "
        f"RMSE is lower on {sum(lower)} of {len(lower)} slices.",
    )


def describe_ranking(results: RatingResults) -> str:
    sweep, (winner, *others) = results.sweep, results.ranking
    ahead, _ = tally([Comparison(sweep.difference(e, winner)) for e in others], LEAST_ERROR)
    return (
        f"On {results.title}, {sweep.marked(winner)} ranks first. It is ahead of {ahead} of the "
        f"other {len(others)} combinations beyond noise."
    )


def describe_capped_runs(results: RatingResults) -> str:
    counts = []
    for number, slices in enumerate(([results.sweep], results.trials), 1):
        capped = sum(sum(scores.capped.values()) for scores in slices)
        runs = sum(scores.summary["repeats"].sum() for scores in slices)
        counts.append(f"{capped} of {runs} runs in experiment {number}")
    return f"On {results.title}, {text.listing(counts)} stopped at the step cap without converging."


_FIVE = "The mean of the paper's five best combinations"
ON_SLICES = [
    Check(
        "Triplet similarity predicts ratings better than the classic correlation between raters",
        "Section 6.2 and Table 3.",
        f"{_FIVE} against Pearson, on each slice. The paper gains at least "
        f"{min(published.GAIN.values()):.1%} of Pearson's error on every slice.",
        partial(_on_the_best_five, partial(beat, "pearson")),
        question="Does triplet similarity predict ratings better than the classic method, which "
        "weights other raters by their correlation?",
        answer=partial(_errors_beside, "pearson", "by correlation"),
    ),
    Check(
        "Triplet similarity predicts ratings better than giving every rater the same weight",
        "The paper does not run this control.",
        f"{_FIVE} against a constant similarity, on each slice.",
        partial(_on_the_best_five, partial(beat, "constant")),
        ours=True,
        question="Does it predict them better than using no similarity at all, and giving every "
        "rater the same weight?",
        answer=partial(_errors_beside, "constant", "with equal weights"),
    ),
    Check(
        "None of the paper's five best choices of formulas wins on every subset of the data",
        "Section 6.1.",
        "The five against one another. The claim is supported if each is beaten beyond noise on "
        "some slice, and contradicted if one leads beyond noise on all of them.",
        partial(_on_the_best_five, trade_places),
    ),
]
ON_SPARSE = [
    Check(
        "On sparse data, triplet similarity predicts ratings better than the older SimRank",
        "Section 3.3, which argues this to motivate the method, and does not measure it.",
        f"{_FIVE} against bipartite SimRank, on each thinned slice.",
        beat_bipartite_when_sparse,
        stand_in=_THINNED,
    ),
    Check(
        "Triplet similarity gains most over the correlation between raters where data is sparse",
        "Section 6.2.",
        "The gain over Pearson on the thinned slices, against the gain on the other slices. The "
        "paper's size of effect is asked for only if those are as full as its own A, B and C.",
        gain_largest_when_sparse,
        stand_in=_THINNED,
    ),
]
ON_COMBINATIONS = [
    Check(
        "The formula for the raters' similarity matters more than those for items and ratings",
        "Section 6.1.",
        "The worker combiner's share of the variance in MAE between the combinations, against the "
        "task combiner's and the answer combiner's.",
        partial(_on_the_125, worker_matters_most),
    ),
    Check(
        "Raters are better matched by “like ratings of like items” than by also counting “unlike "
        "ratings of unlike items”",
        "Table 2, whose best five use worker combiner 1, and whose worst five use 4.",
        "The mean MAE of the 25 combinations with worker combiner 1, against the 25 with 4.",
        partial(_on_the_125, one_beats_four),
    ),
    Check(
        "The formulas that the paper recommends for reviews are among the more accurate",
        "Section 6.1, where that combination, (1,3,3), is second of 125.",
        "Its MAE against the mean of all 125.",
        partial(_on_the_125, argued_is_among_the_best),
    ),
    Check(
        "The choice of formulas changes the error of predicted ratings only a little",
        "Section 6.1, where the worst MAE is 1.1% above the best.",
        f"Whether the worst combination is within {_SMALL_SPREAD:.0%} of the best. Each repeat's "
        "best and worst are chosen on the other repeats.",
        partial(_on_the_125, combinations_differ_little),
    ),
]
ON_ANSWERS = [
    Check(
        "Without being told their order, the method finds neighbouring ratings the most alike",
        "Section 6.3 and Table 4.",
        "For each rating, its similarity under (1,3,1) to the most alike of its neighbours, "
        "against that to the most alike of the others.",
        neighbours_most_alike,
    ),
]
ON_WHOLE = [
    Check(
        f"On a whole data set, triplet similarity with {name} formulas beats {rival_name}",
        "The paper's authors could run only slices.",
        f"The MAE of {label(entry)} against {label(rival)}, from all the training ratings.",
        partial(beats_on_whole, entry, rival),
        ours=True,
    )
    for entry, name, rival, rival_name in [
        (PRODUCT, "trisim's default", "constant", "equal weights"),
        (published.WINNER, "the paper's best", "constant", "equal weights"),
        (published.WINNER, "the paper's best", "pearson", "the correlation between raters"),
    ]
]
ON_KERNELS = [
    Check(
        f"trisim's own rating predictor beats {name}",
        "The paper does not have this predictor.",
        f"The RMSE of the kernel model against {label(rival)}, averaged over the slices.",
        partial(default_beats, rival),
        ours=True,
    )
    for rival, name in [
        (published.WINNER, "the paper's"),
        ("kernel_identity", "a version that compares neither raters nor items"),
        ("kernel_cosine", "a version that compares them by plain cosines"),
    ]
]
