from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from scipy.stats import hypergeom

from trisim.ordering.stopping import missed_target_p


@pytest.mark.parametrize(
    ("labels", "documents", "target", "expected"),
    [
        ([1] * 20 + [0, 1] * 10 + [0] * 200, 400, 0.95, 0.19684308263695446),
        ([1, 0, 0] * 15 + [0] * 60 + [1] + [0] * 300, 500, 0.9, 0.05645755027705661),
        ([1, 1, 0, 1] + [0] * 30, 100, 0.8, 0.6875),
    ],
)
def test_gives_what_buscarpy_0_0_2_gave(labels, documents, target, expected):
    assert missed_target_p(labels, documents - len(labels), target) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_matches_the_definition_over_every_run(seed):
    random = np.random.default_rng(seed)
    size, unlabelled, before = random.integers([1, 60, 0], [120, 200, 4]).tolist()
    labels = random.random(size) < np.exp(-np.arange(size) / 20)
    target = ["0.55", "0.8", "0.95", "1"][seed % 4]
    found = int(labels.sum()) + before
    total = next(n for n in count(found + 1) if Fraction(found, n) < Fraction(target))
    runs = np.arange(1, size + 1)
    seen = labels[::-1].cumsum()
    expected = hypergeom.cdf(seen, unlabelled + runs, total - found + seen, runs).min()
    assert missed_target_p(labels, unlabelled, float(target), before) == pytest.approx(expected)


def test_edges():
    assert missed_target_p([], 50, 0.95) == pytest.approx(1)
    assert missed_target_p([1, 0], 0, 0.95) == 0
    assert missed_target_p([1] * 100, 5, 0.95) == 0  # even five more would leave 95%
