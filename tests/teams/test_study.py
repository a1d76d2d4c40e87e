import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from study_outputs import verdict_of
from trisim import InputError
from trisim.consensus.tempered import Workers
from trisim.data.triplets import as_triplets
from trisim.studies.config import CrowdDataset
from trisim.studies.teams import WEIGHTED, claims, figures, published
from trisim.studies.teams.ingest import ingest
from trisim.studies.teams.results import TeamResults
from trisim.studies.teams.tables import team_scores as table5
from trisim.studies.teams.trials import Halving, scores, similarities
from trisim.studies.verdicts import Verdict


def with_gold(answers, gold):
    return answers.merge(gold.rename(columns={"answer": "gold"}), on="task")


def test_an_exam_archive_is_sampled_among_complete_rows(tmp_path):
    with zipfile.ZipFile(tmp_path / "exam.pt", "w") as tensor:
        tensor.writestr("exam/data/0", np.array([0, 1, np.nan, 2, 3, 2], "<f4").tobytes())
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(tmp_path / "exam.pt", "exam.pt")
        archive.writestr("key.txt", "1\n3\n")
    dataset = CrowdDataset(source="all.zip", member="exam.pt", gold_member="key.txt", sample=2)
    found = ingest(dataset, [tmp_path / "all.zip"], 0).to_numpy().tolist()
    assert found == [[0, 0, 0, 0], [2, 0, 3, 0], [0, 1, 1, 2], [2, 1, 2, 2]]


def test_a_crowd_without_gold_is_refused(tmp_path, simulated):
    simulated()[0].to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="gold"):
        ingest(CrowdDataset(source="a.csv"), [tmp_path / "a.csv"], 0)


def test_a_row_does_not_depend_on_the_others(simulated):
    crowd = with_gold(*simulated(workers=11))
    halving = Halving(sizes=[3], repeats=2, seed=0)
    stored = [similarities(crowd, combination, halving, {}) for combination in ("111", "233")]
    alone = scores(crowd, "dealt", halving, stored[:1])
    among = pd.concat(scores(crowd, m, halving, stored) for m in ("random", "dealt", "search"))
    same = among.query("method == 'dealt' and variant == '111'")
    assert same["accuracy"].tolist() == alone["accuracy"].tolist()
    assert set(among["team"]) == {1, 2, 3}
    assert set(among["variant"]) == {"", "111", "233", "no gold", "weighted vote"}


def test_no_way_of_pairing_a_sparse_crowd_gains(simulated):
    crowd, halving = with_gold(*simulated(filled=0.4)), Halving(sizes=[2], repeats=2, seed=0)
    table = pd.concat(scores(crowd, method, halving, []) for method in ("random", "search"))
    assert TeamResults("d", "D", table, None).gain(("search", "")).mean == pytest.approx(
        0, abs=1e-9
    )


def test_a_weighted_vote_does_not_see_the_gold_it_is_scored_on(simulated):
    crowd = as_triplets(*simulated())
    model, misled = Workers.fit(crowd, crowd.share), replace(crowd, gold=(crowd.gold + 1) % 3)
    assert np.array_equal(model.vote(crowd).support, model.vote(misled).support)


def made_up_results(teams):
    rows = [
        (*entry, repeat, team % 3, accuracy + repeat / 100)
        for entry, accuracies in teams.items()
        for team, accuracy in enumerate(accuracies)
        for repeat in (1, 2, 3)
    ]
    table = pd.DataFrame(rows, columns=["method", "variant", "repeat", "team", "accuracy"])
    return TeamResults(
        "d", "D", table.assign(size=3, workers=9, tasks=8, answers=12, capped=False), None
    )


def test_gains_follow_the_scores():
    teams = {
        ("random", ""): [0.7, 0.7, 0.7],
        ("direct", "111"): [0.4, 0.7, 0.7],
        ("dealt", "233"): [0.72, 0.72, 0.72],
        ("one_hot", ""): [0.75, 0.75, 0.75],
    }
    data = pd.DataFrame(table5([made_up_results(teams)]).data)
    assert data["gain_mean"].tolist() == pytest.approx([0, -0.1, 0.02, 0.05])
    assert data["worst_team"].tolist() == pytest.approx([0.72, 0.42, 0.74, 0.77])


@pytest.mark.parametrize(("scale", "verdict"), [(1, Verdict.SUPPORTED), (-1, Verdict.CONTRADICTED)])
def test_every_claim_on_the_papers_gains_and_their_opposite(scale, verdict):
    gains = {entry: [value - 87.83] * 3 for entry, value in published.ACCURACY.items()}
    gains |= {("direct", "111"): [-20, 0, 0], ("snake", ""): [1] * 3, ("search", ""): [3] * 3}
    gains |= {("random", WEIGHTED): [4] * 3, ("search", WEIGHTED): [5] * 3}
    results = made_up_results({e: 0.7 + scale * np.array(g) / 100 for e, g in gains.items()})
    assert {verdict_of(check, results) for check in claims.OF_PAPER + claims.OURS} == {verdict}


@pytest.mark.parametrize(
    ("noise", "verdict"), [(0.0005, Verdict.CONTRADICTED), (0.005, Verdict.CANNOT_TELL)]
)
def test_level_teams_contradict_the_papers_small_gain_only_if_it_would_show(noise, verdict):
    results = made_up_results({("dealt", "331"): [0.7] * 3, ("one_hot", ""): [0.7] * 3})
    results.by_repeat["one_hot", ""] += [-noise, 0, noise]
    assert verdict_of(claims.OF_PAPER[1], results) == verdict
    results.filled = 0.1
    assert verdict_of(claims.OF_PAPER[1], results) == Verdict.CANNOT_TELL


def test_a_claim_without_the_papers_combinations_is_not_tested():
    results = made_up_results({("random", ""): [0.7] * 3, ("dealt", "111"): [0.8] * 3})
    assert {verdict_of(check, results) for check in claims.OF_PAPER} == {Verdict.UNTESTED}


def test_figure_1_shows_every_draw_of_random_teams_and_table_5s_mean():
    results = made_up_results({("random", ""): [0.9] * 3 + [0.5] * 27})
    figure = figures.figure1([results])
    mean, *box = figure.axes[0].lines
    assert mean.get_xdata() == pytest.approx(100 * table5([results]).data[0]["accuracy"])
    drawn = np.concatenate([line.get_xdata() for line in box])
    assert (drawn.min(), drawn.max()) == pytest.approx((51, 93))
    assert "Random" in [text.get_text() for text in figure.legends[0].texts]


def test_a_buying_curve_shows_the_replays_spread_and_ends_with_the_shortest():
    results = made_up_results({("random", ""): [0.7] * 3})
    rows = [("assign", 0, 2, 0.5), ("assign", 0, 3, 0.6), ("assign", 0, 4, 0.6)]
    rows += [("assign", 1, 2, 0.7), ("assign", 1, 3, 0.8), ("ends at once", 0, 1, 0.5)]
    results.buying = pd.DataFrame(rows, columns=["policy", "repeat", "answers", "accuracy"])
    (axes,) = figures.answers_bought([results]).axes
    assert axes.lines[0].get_xydata() == pytest.approx(np.array([[2, 60], [3, 70]]))
    band = axes.collections[0].get_paths()[0]
    assert band.contains_point((2.5, 74)) and not band.contains_point((2.5, 76))
