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
from trisim.studies.ratings.published import BEST_FIVE, WINNER
from trisim.studies.ratings.results import PRODUCT, RatingResults, SliceScores, in_paper, label
from trisim.studies.verdicts import (
    ERROR,
    POINTS,
    Check,
    Comparison,
    OurCheck,
    Outcome,
    Verdict,
    best_elsewhere,
    otherwise,
    require,
)

_SMALL_SPREAD = 0.02


def _all_125(results: RatingResults) -> pd.DataFrame:
    """Return the MAE of the paper's 125 combinations (columns, best first) in each repeat."""
    ranking = list(filter(in_paper, results.sweep.combinations))
    require(len(ranking) == len(PAPER_COMBINERS) ** len(ROLES), "all of the paper's combinations")
    return results.sweep.mae[ranking]


def worker_matters_most(results: RatingResults) -> Outcome:
    mae = _all_125(results).T
    effects = {r: mae.groupby(mae.index.str[i]).mean().var(ddof=0) for i, r in enumerate(ROLES)}
    shares = 100 * pd.DataFrame(effects).div(mae.var(ddof=0), axis=0).fillna(0)
    leads = [
        Comparison(f"Worker minus {role}", paired_interval(shares["worker"], shares[role]))
        for role in ROLES[1:]
    ]
    explained = text.listing(f"{role} {share:.0f}%" for role, share in shares.mean().items())
    return POINTS.judge(leads, f" The shares are: {explained}.")


def one_beats_four(results: RatingResults) -> Outcome:
    mae = _all_125(results)
    one, four = (mae.filter(regex=f"^{digit}").mean(axis=1) for digit in "14")
    best, worst = (text.listing(ends.str[0]) for ends in (mae.columns[:5], mae.columns[-5:]))
    more = f" The best five use worker combiners {best}; the worst five use {worst}."
    return ERROR.judge([Comparison("Gain in MAE", paired_interval(four, one))], more)


def argued_is_among_the_best(results: RatingResults) -> Outcome:
    mae, argued = _all_125(results), published.ARGUED_FOR_REVIEWS
    gain = paired_interval(mae.mean(axis=1), mae[argued])
    rank = f" {results.sweep.marked(argued)} ranks {list(mae).index(argued) + 1} of {mae.shape[1]}."
    return ERROR.judge([Comparison("Gain in MAE", gain)], rank)


def combinations_differ_little(results: RatingResults) -> Outcome:
    mae = _all_125(results).to_numpy().T
    best, worst = -best_elsewhere(-mae), best_elsewhere(mae)
    allowed = _SMALL_SPREAD * best.mean()
    name = f"The {allowed:.4f} allowed, minus the worst one's lag"
    return ERROR.judge([Comparison(name, paired_interval(best + allowed, worst))])


def _on_the_best_five(decide: Callable[..., Outcome], results: RatingResults) -> Outcome:
    """Judge a claim by calling `decide` on the five combinations that the paper ranks best.

    The evidence also says what the verdict would be with the best combinations on this data.
    """
    require(results.ran(*BEST_FIVE), "the paper's five best combinations, run on every slice")
    verdict, evidence = decide(results, BEST_FIVE)
    choice = "the combinations that rank best on this data"
    return verdict, evidence + otherwise(choice, decide, results, results.finalists)


def trade_places(results: RatingResults, entries: list[str]) -> Outcome:
    require(min(len(results.trials), len(entries)) > 1, "two combinations on two slices")
    beaten, always_ahead = 0, False
    for entry in entries:
        lags = [t.difference(entry, e) for t in results.trials for e in entries if e != entry]
        sides = {ERROR.side(lag) for lag in lags}
        beaten, always_ahead = beaten + (1 in sides), always_ahead or sides == {-1}
    fallback = Verdict.CONTRADICTED if always_ahead else Verdict.CANNOT_TELL
    best = (
        f"{t.marked(min(entries, key=t.mean.__getitem__))} on {t.slice}" for t in results.trials
    )
    return (
        Verdict.SUPPORTED if beaten == len(entries) else fallback,
        f"The best is {text.listing(best)}. Beaten beyond noise on some slice: {beaten} of "
        f"{len(entries)}.",
    )


def beat(baseline: str, results: RatingResults, entries: list[str]) -> Outcome:
    # Our slices are filled differently from the paper's, so expect only its smallest gain of each.
    share = min(published.GAIN.values()) * (baseline == "pearson")
    comparisons = [
        Comparison(f"Gain on {t.slice}", _gain([t], baseline, entries), share * t.mean[baseline])
        for t in results.trials
    ]
    return ERROR.judge(comparisons, most=len(comparisons))


def beat_bipartite_when_sparse(results: RatingResults) -> Outcome:
    require(results.thinned, "thinned slices")
    gains = [Comparison(f"Gain on {s.slice}", _gain([s], "bipartite")) for s in results.thinned]
    more = "".join(
        f" Outside this test, on {s.size['ratings']:,} ratings drawn from the whole data set, "
        f"{s.marked(WINNER)} gains {text.interval(s.difference('bipartite', WINNER))}."
        for s in results.whole[:1]
        if {"bipartite", WINNER} <= s.mean.keys()
    )
    return ERROR.judge(gains, more)


def gain_largest_when_sparse(results: RatingResults) -> Outcome:
    def claimed_on(slices: list[SliceScores]) -> float:
        """Return the drop in MAE from Pearson's that the paper leads us to expect on `slices`.

        For each slice, this is the paper's relative gain on its slice of the same name, times
        Pearson's MAE on ours. The result is the mean over the slices.
        """
        return float(np.mean([published.GAIN.get(s.slice, 0) * s.mean["pearson"] for s in slices]))

    sparse = results.thinned
    dense = [trial for trial in results.trials if trial.slice not in {s.slice for s in sparse}]
    require(sparse and dense, "both thinned slices and others")
    on_sparse, on_dense = (_gain(slices, "pearson") for slices in (sparse, dense))
    # The two gains come from separate repeats, so their margins add in quadrature.
    extra = on_sparse.mean - on_dense.mean
    margin = float(np.hypot(on_sparse.high - on_sparse.mean, on_dense.high - on_dense.mean))
    gain = Interval(extra, extra - margin, extra + margin)
    # The paper's effect can be expected only if the other slices are as dense as the paper's.
    as_dense = min(results.filled(each.slice) for each in dense) >= published.LEAST_DENSE
    claimed = (claimed_on(sparse) - claimed_on(dense)) * as_dense
    thin = text.listing(f"{each.slice} ({each.size['filled']:.0%} filled)" for each in sparse)
    full = text.listing(f"{each.slice} ({results.filled(each.slice):.0%})" for each in dense)
    return ERROR.judge([Comparison(f"The gain on {thin}, less that on {full}", gain, claimed)])


def _gain(slices: list[SliceScores], baseline: str, entries: list[str] = BEST_FIVE) -> Interval:
    """Return how far the entries' mean MAE is below the baseline's, averaged over the slices."""
    needed = [baseline, *entries]
    require(set(needed) <= slices[0].mean.keys(), text.listing(map(label, needed)))
    gains = [each.mae[baseline] - each.mae[entries].mean(axis=1) for each in slices]
    return paired_interval(pd.concat(gains, axis=1).mean(axis=1), 0)


def _errors_beside(baseline: str, name: str, results: RatingResults) -> str:
    ours, theirs = (
        np.mean([trial.mean[entry] for trial in results.trials for entry in entries])
        for entries in (BEST_FIVE, [baseline])
    )
    return f"A predicted rating is off by {ours:.3f} on average, against {theirs:.3f} {name}."


def neighbours_most_alike(results: RatingResults) -> Outcome:
    runs = results.pair_runs[results.pair_runs["combination"] == WINNER]
    by_pair = runs.pivot(index="repeat", columns=["a", "b"], values="similarity")
    levels = sorted({*runs["a"], *runs["b"]})
    require(len(levels) >= 3, f"{label(WINNER)} and three rating levels")
    means, leads, more = by_pair.mean(), [], ""
    apart = np.array([levels.index(b) - levels.index(a) for a, b in means.index])
    for level in levels:
        has_it = np.array([level in pair for pair in means.index])
        sides = means[has_it & (apart == 1)], means[has_it & (apart > 1)]
        if all(len(side) for side in sides):  # On a three-point scale, the middle has no far side.
            near, far = (100 * by_pair[side.idxmax()] / (means.mean() or 1) for side in sides)
            leads.append(Comparison(f"Rating {level:g}", paired_interval(near, far)))
    if set(means.index) == set(published.ANSWERS) and means.nunique() > 1:
        correlation = means.corr(pd.Series(published.ANSWERS).rename_axis(["a", "b"]))
        more = f" The correlation with the paper's ten values is {text.number(correlation, '.2f')}."
    return POINTS.judge(leads, more)


def beats_on_whole(entry: str, rival: str, results: RatingResults) -> Outcome:
    require(results.whole, "a run on the whole data set")
    *smaller, whole = results.whole
    gain = _gain([whole], rival, [entry])
    share = text.number(gain.mean / (whole.mean[rival] or 1), ".1%")
    more = f" That is {share} of the error." + "".join(
        f" From {each.size['ratings']:,} ratings it gains "
        f"{text.interval(each.difference(rival, entry))}."
        for each in smaller
    )
    return ERROR.judge([Comparison(f"Gain in MAE of {whole.marked(entry)}", gain)], more)


def default_beats(rival: str, results: RatingResults) -> Outcome:
    require(results.ran(rival), label(rival))
    errors = map(results.pooled, ["rmse", "mae"])
    in_rmse, in_mae = (paired_interval(each[rival], each[DEFAULT]) for each in errors)
    lower = [s.rmse[DEFAULT].mean() < s.rmse[rival].mean() for s in results.every_slice]
    more = (
        f" In MAE: {text.interval(in_mae)}. RMSE is lower on {sum(lower)} of {len(lower)} slices."
    )
    return ERROR.judge([Comparison("Gain in RMSE", in_rmse)], more)


def describe_ranking(results: RatingResults) -> str:
    sweep, (winner, *others) = results.sweep, results.ranking
    ahead = sum(ERROR.side(sweep.difference(e, winner)) == 1 for e in others)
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
    OurCheck(
        "Triplet similarity predicts ratings better than giving every rater the same weight",
        "The paper does not run this control.",
        f"{_FIVE} against a constant similarity, on each slice.",
        partial(_on_the_best_five, partial(beat, "constant")),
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
        stand_in="thinned data",
    ),
    Check(
        "Triplet similarity gains most over the correlation between raters where data is sparse",
        "Section 6.2.",
        "The gain over Pearson on the thinned slices, against the gain on the other slices. The "
        "paper's size of effect is asked for only if those are as full as its own A, B and C.",
        gain_largest_when_sparse,
        stand_in="thinned data",
    ),
]
ON_COMBINATIONS = [
    Check(
        "The formula for the raters' similarity matters more than those for items and ratings",
        "Section 6.1.",
        "The worker combiner's share of the variance in MAE between the combinations, against the "
        "task combiner's and the answer combiner's.",
        worker_matters_most,
    ),
    Check(
        "Raters are better matched by “like ratings of like items” than by also counting “unlike "
        "ratings of unlike items”",
        "Table 2, whose best five use worker combiner 1, and whose worst five use 4.",
        "The mean MAE of the 25 combinations with worker combiner 1, against the 25 with 4.",
        one_beats_four,
    ),
    Check(
        "The formulas that the paper recommends for reviews are among the more accurate",
        "Section 6.1, where that combination, (1,3,3), is second of 125.",
        "Its MAE against the mean of all 125.",
        argued_is_among_the_best,
    ),
    Check(
        "The choice of formulas changes the error of predicted ratings only a little",
        "Section 6.1, where the worst MAE is 1.1% above the best.",
        f"Whether the worst combination is within {_SMALL_SPREAD:.0%} of the best. Each repeat's "
        "best and worst are chosen on the other repeats.",
        combinations_differ_little,
    ),
]
ON_ANSWERS = [
    Check(
        "Without being told their order, the method finds neighbouring ratings the most alike",
        "Section 6.3 and Table 4.",
        "For each rating, its similarity under (1,3,1) to the most alike of its neighbours, "
        "against that to the most alike of the others, in per cent of the mean similarity.",
        neighbours_most_alike,
    ),
]
ON_WHOLE = [
    OurCheck(
        f"On a whole data set, triplet similarity with {name} formulas beats {rival_name}",
        "The paper's authors could run only slices.",
        f"The MAE of {label(entry)} against {label(rival)}, from all the training ratings.",
        partial(beats_on_whole, entry, rival),
    )
    for entry, name, rival, rival_name in [
        (PRODUCT, "trisim's default", "constant", "equal weights"),
        (WINNER, "the paper's best", "constant", "equal weights"),
        (WINNER, "the paper's best", "pearson", "the correlation between raters"),
    ]
]
ON_KERNELS = [
    OurCheck(
        f"trisim's own rating predictor beats {name}",
        "The paper does not have this predictor.",
        f"The RMSE of the kernel model against {label(rival)}, averaged over the slices.",
        partial(default_beats, rival),
    )
    for rival, name in [
        (WINNER, "the paper's"),
        ("kernel_identity", "a version that compares neither raters nor items"),
        ("kernel_cosine", "a version that compares them by plain cosines"),
    ]
]
