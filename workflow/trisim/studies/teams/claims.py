"""Paper 1's claims about teams, and ours, each with the comparisons that test it."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from trisim.core.statistics import paired_interval
from trisim.report import text
from trisim.studies.teams import WEIGHTED
from trisim.studies.teams.published import ACCURACY, ARGUED, COMBINATIONS, DERIVED, IN_FIGURE
from trisim.studies.teams.results import RANDOM, Entry, TeamResults, label
from trisim.studies.verdicts import POINTS, Check, Comparison, OurCheck, Outcome, otherwise, require

_COMPLETE = 0.9  # A crowd this full is comparable with the paper's, where all did every task.


def dealt_beats_random(results: TeamResults) -> Outcome:
    def under(combinations: Sequence[str]) -> Outcome:
        return _ahead(results, [(("dealt", digits), RANDOM) for digits in combinations])

    others = [variant for _, variant in results.of_method("dealt") if variant not in COMBINATIONS]
    verdict, evidence = under(COMBINATIONS)
    names = text.listing(f"({','.join(digits)})" for digits in others)
    return verdict, evidence + otherwise(names, under, others)


def argued_beats(rivals: list[Entry], results: TeamResults) -> Outcome:
    def under(digits: str) -> Outcome:
        return _ahead(results, [(("dealt", digits), rival) for rival in rivals])

    verdict, evidence = under(ARGUED)
    return verdict, evidence + otherwise(f"({','.join(DERIVED)})", under, DERIVED)


def direct_loses(results: TeamResults) -> Outcome:
    return _ahead(results, [(RANDOM, ("direct", digits)) for digits in COMBINATIONS])


def direct_has_poor_teams(results: TeamResults) -> Outcome:
    require((entry := ("direct", IN_FIGURE)) in results.teams, label(entry))
    worst, middle = (
        100 * (results.ranked_team(RANDOM, q) - results.ranked_team(entry, q)) for q in (0, 0.5)
    )
    on_average = Comparison(f"Random minus {label(entry)}", results.gain(RANDOM, entry))
    at_worst = Comparison("The worst team's further lag", paired_interval(worst, middle))
    return POINTS.judge([on_average, at_worst])


def search_is_best(results: TeamResults) -> Outcome:
    rivals = (results.best_of_paper, ("snake", ""))
    return _ahead(results, [(("search", ""), rival) for rival in rivals if rival])


def weights_help(results: TeamResults) -> Outcome:
    return _ahead(results, [(e, (e[0], "")) for e in results.entries if e[1] == WEIGHTED])


def _ahead(results: TeamResults, pairs: list[tuple[Entry, Entry]]) -> Outcome:
    """Judge the claim that the first entry of each pair is the more accurate."""
    ran = all(entry in results.teams for pair in pairs for entry in pair)
    require(pairs and ran, "methods or combinations that were not run")
    comparisons = []
    for one, other in pairs:
        # Where members seldom vote on the same task, no teams could gain what the paper's did.
        is_comparable = results.filled >= _COMPLETE and {one, other} <= ACCURACY.keys()
        claimed = ACCURACY[one] - ACCURACY[other] if is_comparable else 0
        name = f"{label(one)} minus {label(other)}"
        comparisons.append(Comparison(name, results.gain(one, other), claimed))
    return POINTS.judge(comparisons)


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
        partial(argued_beats, [("one_hot", "")]),
    ),
    Check(
        "The formulas that the paper recommends for labelling make the best teams",
        "Section 8.2 and Table 5.",
        "Dealt teams under (3,3,1), against each of the paper's other four combinations.",
        partial(argued_beats, [("dealt", digits) for digits in COMBINATIONS if digits != ARGUED]),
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
    OurCheck(
        "Given some right answers, trisim's search beats the paper's teams and teams of even skill",
        "The paper's best method is chosen with hindsight.",
        "The search against that method, and against snake order.",
        search_is_best,
    ),
    OurCheck(
        "Weighting each member's vote beats a plain majority of the same team",
        "The weights are learnt on the first half of the tasks.",
        "The two votes, in random and in searched teams.",
        weights_help,
    ),
]
