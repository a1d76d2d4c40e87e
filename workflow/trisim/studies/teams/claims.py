"""Paper 1's claims about teams, and ours, each with the comparisons that test it."""

from statistics import fmean

from trisim.core.statistics import paired_interval
from trisim.report import text
from trisim.studies.teams import WEIGHTED
from trisim.studies.teams.published import ACCURACY, ARGUED, COMBINATIONS, DERIVED, IN_FIGURE
from trisim.studies.teams.results import RANDOM, Entry, TeamResults, label
from trisim.studies.verdicts import LEAST_POINTS, Check, Comparison, Outcome, judge, untested

Pairs = list[tuple[Entry, Entry]]  # the first of each is claimed to be the better
_COMPLETE = 0.9  # in the paper, every worker answered every task
_UNTESTED = untested("methods or combinations that were not run")


def dealt_beats_random(results: TeamResults) -> Outcome:
    def pairs(digits: list[str]) -> Pairs:
        return [(("dealt", each), RANDOM) for each in digits]

    others = [variant for _, variant in results.of_method("dealt") if variant not in COMBINATIONS]
    return _ahead(results, pairs(list(COMBINATIONS)), pairs(others))


def argued_beats_one_hot(results: TeamResults) -> Outcome:
    printed, derived = ([(("dealt", digits), ("one_hot", ""))] for digits in (ARGUED, DERIVED))
    return _ahead(results, printed, derived)


def argued_is_best(results: TeamResults) -> Outcome:
    printed, derived = (
        [(("dealt", digits), ("dealt", other)) for other in COMBINATIONS if other != ARGUED]
        for digits in (ARGUED, DERIVED)
    )
    return _ahead(results, printed, derived)


def direct_loses(results: TeamResults) -> Outcome:
    return _ahead(results, [(RANDOM, ("direct", digits)) for digits in COMBINATIONS])


def direct_has_poor_teams(results: TeamResults) -> Outcome:
    if (entry := ("direct", IN_FIGURE)) not in results.teams:
        return _UNTESTED
    worst, middle = (
        100 * (results.ranked_team(RANDOM, q) - results.ranked_team(entry, q)) for q in (0, 0.5)
    )
    at_worst, at_middle = (text.number(-lag.mean(), "+.2f") for lag in (worst, middle))
    return judge(
        [Comparison(results.gain(RANDOM, entry)), Comparison(paired_interval(worst, middle))],
        LEAST_POINTS,
        f"{label(entry)} minus random: {text.interval(results.gain(entry), '+.2f')} points on "
        f"average, {at_worst} for the worst team and {at_middle} for the middle one.",
    )


def search_is_best(results: TeamResults) -> Outcome:
    rivals = (results.best_of_paper, ("snake", ""))
    return _ahead(results, [(("search", ""), rival) for rival in rivals if rival])


def weights_help(results: TeamResults) -> Outcome:
    return _ahead(results, [(e, (e[0], "")) for e in results.entries if e[1] == WEIGHTED])


def _ahead(results: TeamResults, pairs: Pairs, others: Pairs | None = None) -> Outcome:
    """The verdict is on `pairs`. What `others` would give is added to the evidence."""
    if not pairs or not all(entry in results.teams for pair in pairs for entry in pair):
        return _UNTESTED
    # Where members seldom vote on the same task, no teams could gain what the paper's did.
    complete = results.filled >= _COMPLETE
    found = {pair: Comparison(results.gain(*pair), _in_paper(*pair) * complete) for pair in pairs}
    ranked = sorted(found, key=lambda pair: found[pair].standing(LEAST_POINTS))
    evidence = "The least and the most favourable: " * (len(pairs) > 2) + " ".join(
        f"{label(one)} minus {label(other)}: {text.interval(gain, '+.2f')}"
        + f", and in the paper {claimed:+.2f}" * bool(claimed)
        + "."
        for one, other in dict.fromkeys([ranked[0], ranked[-1]])
        for gain, claimed in [found[one, other]]
    )
    verdict, evidence = judge(list(found.values()), LEAST_POINTS, evidence)
    if others and (aside := _ahead(results, others)) != _UNTESTED:
        names = text.listing(dict.fromkeys(f"({','.join(one[1])})" for one, _ in others))
        evidence += f" With {names}, the verdict would be: {aside[0]}."
    return verdict, evidence


def _in_paper(one: Entry, other: Entry) -> float:
    return ACCURACY[one] - ACCURACY[other] if {one, other} <= ACCURACY.keys() else 0


def _dealt_beside_random(results: TeamResults) -> str:
    dealt = fmean(results.accuracy(("dealt", digits)) for digits in COMBINATIONS)
    return f"Their vote is {dealt:.1%} right, against {results.accuracy(RANDOM):.1%} at random."


OF_PAPER = [
    Check(
        "Teams drawn from different groups of similar workers vote better than random teams",
        "Section 8.2 and Table 5.",
        "Dealt teams, under each of the paper's five combinations, against random teams.",
        dealt_beats_random,
        question="Do teams vote more accurately when their members are drawn from different groups "
        "of similar workers?",
        answer=_dealt_beside_random,
    ),
    Check(
        "Grouping workers by triplet similarity makes better teams than grouping them by identical "
        "answers",
        "Section 8.2 and Table 5.",
        "Dealt teams under (3,3,1), which section 7.2.4 recommends, against one-hot teams. Section "
        "4.3.2 derives (2,3,3) instead.",
        argued_beats_one_hot,
    ),
    Check(
        "The formulas that the paper recommends for labelling make the best teams",
        "Section 8.2 and Table 5.",
        "Dealt teams under (3,3,1), against each of the paper's other four combinations.",
        argued_is_best,
    ),
    Check(
        "Putting the least similar workers together makes worse teams than random choice",
        "Section 8.1 and Table 5.",
        "Random teams against direct teams, under each of the paper's five combinations.",
        direct_loses,
    ),
    Check(
        "Putting the least similar workers together fails by making a few very poor teams",
        "Section 8.1 and Figure 1.",
        "Random teams against direct teams under Figure 1's (1,1,1), and the lag of the worst "
        "direct team against that of the middle one.",
        direct_has_poor_teams,
    ),
]
OURS = [
    Check(
        "Given some right answers, trisim's search beats the paper's teams and teams of even skill",
        "The paper's best method is chosen with hindsight.",
        "The search against that method, and against snake order.",
        search_is_best,
        ours=True,
    ),
    Check(
        "Weighting each member's vote beats a plain majority of the same team",
        "The weights are learnt on the first half of the tasks.",
        "The two votes, in random and in searched teams.",
        weights_help,
        ours=True,
    ),
]
