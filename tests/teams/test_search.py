from itertools import combinations, product

import numpy as np
import pytest

from made_up_crowd import crowd_from_matrix
from trisim.consensus.tempered import Workers
from trisim.consensus.votes import majority
from trisim.studies.teams.ingest import simulate_crowd
from trisim.teams.forecast import Forecast, _shared_surprises, right_chances, win_chances
from trisim.teams.methods import form_teams
from trisim.teams.scoring import team_credit
from trisim.teams.search import WEIGHTED_PART, climb
from trisim.teams.trial import Trial


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_tied_vote_scores_its_share():
    answers = np.array([[0, 0, 1, -1], [1, 0, 1, -1], [2, 1, 2, -1], [0, 1, -1, 0]])
    credit = team_credit(crowd_from_matrix(answers, np.zeros(4, int)), np.array([0, 0, 0, 1]))
    np.testing.assert_allclose(credit.T, [[1 / 3, 1, 0, np.nan], [1, 0, np.nan, 1]])


@pytest.mark.parametrize("size", [3, 4])
def test_the_forecast_is_the_sum_over_every_outcome(size, rng):
    forecast = Forecast(crowd_from_matrix(*simulate_crowd(8, 20, 2, rng)), 3, rng)
    right, expected = forecast.right[:size], 0
    for outcome in map(np.array, product([0, 1], repeat=size)):
        chance = np.where(outcome[:, None], right, 1 - right).prod(axis=0).mean()
        expected += chance * np.heaviside(outcome.sum() - size / 2, 0.5)
    accuracy, slope = forecast.of_team(np.arange(size))
    assert accuracy == pytest.approx(expected)
    replaced, _ = forecast.of_team(np.array([7, *range(1, size)]))
    assert replaced == pytest.approx(accuracy + slope[0] @ (forecast.right[7] - right[0]))


def test_scattered_mistakes_are_easier_to_outvote(rng):
    answers = np.array([[1, 1], [1, 2], [1, 3], [1, 4]])
    wins = win_chances(crowd_from_matrix(answers, np.zeros(2, int)), 3, rng)
    assert wins[0].tolist() == [0, 0, 1, 1]
    assert wins[1] == pytest.approx([0, 3 / 4 / 3, 1, 1], abs=0.06)


@pytest.mark.parametrize("part", [0, WEIGHTED_PART])
def test_no_swap_improves_the_result(part, rng):
    forecast = Forecast(crowd_from_matrix(*simulate_crowd(14, 60, 4, rng)), 3, rng)

    def worth(team):
        doubts = [np.prod(1 - forecast.skill[team == n].clip(0) ** 2) for n in range(4)]
        return np.sum(forecast.of_teams(team) + part * 3 / 4 * np.sqrt(1 - np.array(doubts)))

    start = np.arange(14) % 4
    team = climb(start, forecast, part)
    reached = worth(team)
    assert reached > worth(start)
    for one, other in combinations(range(14), 2):
        swapped = team.copy()
        swapped[[one, other]] = team[[other, one]]
        assert worth(swapped) < reached + 2e-5


def test_luck_is_not_taken_for_skill(rng):
    answers = (rng.random((60, 20)) < 0.3).astype(int)
    chances = right_chances(crowd_from_matrix(answers, np.zeros(20, int)), np.ones(20, bool))
    assert chances.mean(axis=1).std() < answers.mean(axis=1).std() / 3


@pytest.mark.parametrize("with_gold", [True, False])
def test_the_search_beats_random_teams_on_new_tasks(with_gold, rng):
    crowd = crowd_from_matrix(*simulate_crowd(30, 3000, 7, rng))
    first = np.arange(3000) < 300
    train, test = crowd.subset(tasks=first), crowd.subset(tasks=~first)
    trial = Trial(train if with_gold else train.without_gold())
    random = [team_credit(test, form_teams("random", trial, 6, rng)).mean() for _ in range(20)]
    assert team_credit(test, form_teams("search", trial, 6, rng)).mean() > np.mean(random) + 0.01


def test_experts_among_guessers_are_shared_out(rng):
    accuracy = np.where(np.arange(30) < 6, 0.9, 0.22)[:, None]
    answers = (rng.random((30, 2000)) > accuracy) * rng.integers(1, 5, (30, 2000))
    truth, first = rng.integers(5, size=2000), np.arange(2000) < 100
    crowd = crowd_from_matrix((answers + truth) % 5, truth)
    train, test = crowd.subset(tasks=first), crowd.subset(tasks=~first)
    team = form_teams("search", Trial(train), 6, rng)
    assert sorted(team[:6]) == list(range(6))
    draws = [rng.permutation(team) for _ in range(10)]
    plain, weighted = (
        team_credit(test, team, vote).mean() - np.mean([team_credit(test, d, vote) for d in draws])
        for vote in (majority, Workers.fit(train, train.share).vote)
    )
    # Here the two votes want opposite teams, and the weighted one has far more to gain.
    assert weighted > max(0.1, -10 * plain)


@pytest.mark.parametrize("shape", [(40, 200), (200, 40)])
def test_shared_mistakes_are_kept_and_noise_is_not(shape, rng):
    even, seen = np.full(shape, 0.5), np.ones(shape)
    planted = 0.3 * np.outer(*(rng.choice([-1, 1], n) for n in shape))
    found = _shared_surprises(seen, rng.random(shape) < even + planted, even)
    assert np.std(found - planted) < 0.1
    assert np.std(_shared_surprises(seen, rng.random(shape) < even, even)) < 0.03


def test_snake_order(rng):
    answers = (np.arange(6) >= np.array([6, 5, 4, 3, 2, 1])[:, None]).astype(int)
    trial = Trial(crowd_from_matrix(answers, np.zeros(6, int)))
    assert form_teams("snake", trial, 2, rng).tolist() == [0, 1, 1, 0, 0, 1]
