"""The registry of combiners, and how combinations are written."""

import subprocess
import sys

import numpy as np
import pytest

import oracle
from samples import SHAPES
from trisim import InputError, SimilarityReport, TripletSimRank
from trisim.similarity.combiners import (
    COMBINERS,
    Combiner,
    expand_combinations,
    format_combination,
    parse_combination,
)


@pytest.mark.parametrize("text", ["131", "1,3,1", " (1, 3, 1) ", "[1 3 1]"])
def test_every_spelling_is_read(text):
    assert parse_combination(text) == (1, 3, 1)
    assert format_combination(parse_combination(text)) == "131"


@pytest.mark.parametrize("text", ["", "13", "1311", "1,0,1", "1x1", "1.3.1"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="give three of 1, 2"):
        parse_combination(text)


def test_a_new_combiner_is_one_entry(monkeypatch):
    def literal(number, y, z, my, mz, m, **shape):
        b = np.log((1 - m) / m)
        return oracle.sigmoid(2 * (np.log(999) + abs(b)) * y * z - b) if number == 9 else y * z

    monkeypatch.setitem(COMBINERS, 9, Combiner("a squashed product", gain=1))
    monkeypatch.setattr(oracle, "combine", literal)
    assert expand_combinations("9x1") == [(9, number, 1) for number in range(1, 6)]
    triplets = SHAPES["sparse"](0)
    model = TripletSimRank(parse_combination("919"), iterations=3).fit(triplets)
    workers, _, answers = oracle.similarities(triplets, (9, 1, 9), 3)
    np.testing.assert_allclose(model.workers_, workers, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(model.answers_, answers, rtol=1e-4, atol=1e-6)
    assert "a squashed product" in SimilarityReport(model, triplets).html()


def test_the_registries_load_without_numpy():
    program = "import sys, trisim.similarity.combiners, trisim.ratings.methods; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", program], text=True)
