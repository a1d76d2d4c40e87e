"""Builds the kernels that compare workers with workers, and tasks with tasks.

A kernel K is stored as its *factor*: a matrix F with few columns, such that K = F Fᵀ.

Some kernels come from one iteration of triplet similarity with the product formula (combiner 1).
For workers, that iteration is P (S_task ⊗ S_answer) Pᵀ, where each S is a similarity matrix and the
0/1 matrix P marks each worker's (task, answer) pairs. Its factor is P times the Kronecker product
of the factors of the two S, so no square matrix is ever made. See docs/methods/ratings.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.core.jit import compiled_fastmath

MAX_LEVELS = 12  # Ratings with more distinct values are binned to compute the answer similarity.
# With this many ratings, an object's estimated bias and taste are each shrunk by half.
BIAS_EVIDENCE, TASTE_EVIDENCE = 4, 30

# Each kernel has two starting weights: one for its product with the other role's identity matrix,
# and one for its products with the other role's kernels.
PRIORS = {
    "constant": (0.2, 0.55),
    "activity": (0.003, 0.02),
    "overlap": (0.06, 0.12),
    "agreement": (0.012, 0.02),
    "propagated": (0.012, 0.002),
    "taste": (0.003, 0.04),
}
Factors = dict[str, Singles]


@dataclass(frozen=True)
class Side:
    """The ratings as a sparse matrix whose rows are either the workers or the tasks.

    `own` and `other` hold each rating's row and column. An extra last row stands for any unseen id.
    """

    own: Codes
    other: Codes
    shape: tuple[int, int]
    rank: int
    seed: int

    @cached_property
    def counts(self) -> Doubles:
        return np.bincount(self.own, minlength=self.shape[0]).astype(np.float64)

    @cached_property
    def overlap(self) -> Singles:
        """The kernel that compares objects by who rated what, ignoring the ratings' values."""
        return self.normalised(self.compressed(self.matrix(np.ones(len(self.own)))))

    def matrix(self, values: Doubles) -> csr_array:
        return csr_array((values.astype(np.float32), (self.own, self.other)), self.shape)

    def compressed(self, factor: csr_array) -> Singles:
        """Return a narrow matrix F such that F Fᵀ approximates the cosines between `factor`'s rows.

        Rows with more ratings weigh more in the approximation.
        """
        norms = np.sqrt(factor.multiply(factor).sum(axis=1) + 1e-9)
        unit = diags_array(1 / norms) @ factor
        weighted = diags_array(np.sqrt(self.counts, dtype=np.float32)) @ unit
        leading: Singles = unit @ leading_axes(csr_array(weighted), self.rank, self.seed)
        return leading

    def normalised(self, factor: Singles, evidence: float = 0) -> Singles:
        """Centre the rows of `factor` and bring them to about the same norm.

        If `evidence` is given, a row with n ratings is then shrunk by n / (n + evidence).
        """
        shares = (self.counts / len(self.own)).astype(np.float32)
        centred = factor - shares @ factor
        squares = np.einsum("ij,ij->i", centred, centred)
        if shares @ squares < 1e-8:  # All objects are the same, apart from rounding errors.
            return np.zeros_like(factor)
        scale = 1 / np.sqrt(squares + 0.1 * (shares @ squares))
        if evidence:
            scale *= self.counts / (self.counts + evidence)
        scale /= np.sqrt(shares @ (squares * scale**2))
        scaled: Singles = centred * scale[:, None]
        return scaled

    def agreement(self, answers: Sequence[Doubles]) -> Singles:
        """Build the kernel of similar ratings, as between workers who rate the same tasks alike."""
        factor = csr_array(hstack([self.matrix(column) for column in answers]))
        return self.normalised(self.compressed(factor), TASTE_EVIDENCE)

    def propagated(self, answers: Doubles, others: Singles) -> Singles:
        """Build a kernel in which workers are alike if they rate similar tasks alike.

        `others` is the factor of the kernel that says which tasks are similar. If this object's
        rows are tasks, swap the words worker and task.
        """
        means = self.matrix(answers) @ others / (self.counts + 2 * TASTE_EVIDENCE)[:, None]
        size = np.sqrt(np.average((means**2).sum(axis=1), weights=self.counts))
        return np.asarray(means / max(size, 1e-3), np.float32)

    def with_newcomers(self, factors: Factors) -> Factors:
        """Give each object that has no rating the mean features of those that have some.

        Its own features are extreme, so a new film would be predicted as the obscurest of all.
        """
        is_new = self.counts == 0
        for factor in factors.values():
            factor[is_new] = factor[~is_new].mean(axis=0, dtype=np.float64)
        return factors

    def summed(self, values: Doubles, others: Singles) -> Singles:
        damping = np.sqrt(self.counts + BIAS_EVIDENCE, dtype=np.float32)
        sums: Singles = self.matrix(values) @ others / damping[:, None]
        return sums


Sides = tuple[Side, Side]
Kernels = Callable[[Sides, Doubles], list[Factors]]


def identity(sides: Sides, ratings: Doubles) -> list[Factors]:
    """Build the baseline kernels, which compare objects only by their numbers of ratings."""
    factors = []
    for side in sides:
        activity = np.log1p(side.counts)
        activity = (activity - activity[side.own].mean()) / max(activity[side.own].std(), 0.3)
        column = activity.astype(np.float32)[:, None]
        factors.append({"constant": np.ones_like(column), "activity": column})
    return factors


def cosine(sides: Sides, ratings: Doubles) -> list[Factors]:
    """Build the baseline kernels, plus cosines of who rated what and of the debiased ratings."""
    residuals = without_biases(sides, ratings)
    return [
        factors | {"overlap": side.overlap, "agreement": side.agreement([residuals])}
        for side, factors in zip(sides, identity(sides, ratings), strict=True)
    ]


def triplet(sides: Sides, ratings: Doubles) -> list[Factors]:
    """Build the baseline kernels, plus those that come from steps of triplet similarity."""
    answers = [without_biases(sides, column) for column in answer_factor(sides, ratings)]
    overlaps = [side.overlap for side in sides]
    agreements = [side.agreement(answers) for side in sides]

    def step(factors: list[Singles]) -> list[Singles]:
        return [side.propagated(answers[0], factors[1 - role]) for role, side in enumerate(sides)]

    kernels = {
        "overlap": overlaps,
        "agreement": agreements,
        "propagated": step(overlaps),
        # Each step favours the leading components, so half of them are enough.
        "taste": step(step([factor[:, : sides[0].rank // 2] for factor in agreements])),
    }
    return [
        factors | {name: pair[role] for name, pair in kernels.items()}
        for role, factors in enumerate(identity(sides, ratings))
    ]


def answer_factor(sides: Sides, ratings: Doubles) -> list[Doubles]:
    """Return one or two features of each rating, whose dot product says how alike two ratings are.

    Two rating values count as alike when a worker gives them to similar tasks, or when a task gets
    them from similar workers. The first feature is the rating itself. The second captures the
    strongest likeness that numeric order does not explain, such as that of 1 star to 5 stars.
    """
    levels = np.unique(ratings)
    if len(levels) > MAX_LEVELS:
        levels = np.quantile(ratings, np.arange(MAX_LEVELS) / MAX_LEVELS)
    _, codes, counts = np.unique(
        np.digitize(ratings, levels), return_inverse=True, return_counts=True
    )
    if len(counts) < 4:
        return [ratings]
    shares = counts / len(ratings)
    similarity = np.zeros((len(counts), len(counts)))
    for side, other in zip(sides, sides[::-1], strict=True):
        others = np.hstack([np.ones_like(other.overlap[:, :1]), 0.5 * other.overlap])
        sums = np.stack(
            [
                side.summed(((codes == code) - share) / np.sqrt(share), others).ravel()
                for code, share in enumerate(shares)
            ]
        )
        similarity += sums @ sums.T
    # Project out the constant and the rating itself, and keep the leading eigenvector of the rest.
    roots = np.sqrt(shares)
    known, _ = np.linalg.qr(np.c_[roots, roots * np.bincount(codes, ratings) / counts], "complete")
    line, rest = known[:, 1], known[:, 2:]
    strengths, axes = np.linalg.eigh(rest.T @ similarity @ rest)
    # Pairing each rating with itself raises every eigenvalue by about the smallest, so subtract it.
    strength = min((strengths[-1] - strengths[0]) / (line @ similarity @ line + 1e-9), 1)
    bend = rest @ axes[:, -1] / roots * np.sqrt(strength) * ratings.std()
    return [ratings, bend[codes]]


def leading_axes(matrix: csr_array, rank: int, seed: int) -> Singles:
    """Return the first `rank` right singular vectors of `matrix`, by a randomised SVD.

    scikit-learn's version takes longer to import than this one takes to run.
    """
    rank = min(rank, *matrix.shape)
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], rank + 10), np.float32)
    for step in [matrix, matrix.T] * 2 + [matrix]:
        basis = _left_vectors(np.asarray(step @ basis))
    return _left_vectors(matrix.T @ basis)[:, :rank]


def _left_vectors(tall: Singles) -> Singles:
    """Return the left singular vectors of a tall matrix, by way of its small Gram matrix."""
    exact = tall.astype(np.float64)
    squares, axes = np.linalg.eigh(exact.T @ exact)
    scale = (squares > 1e-8 * squares[-1]) / np.sqrt(np.maximum(squares, 1e-30))
    return np.asarray(exact @ (axes * scale)[:, ::-1], np.float32)


@compiled_fastmath
def dots(left: Singles, rows: Codes, right: Singles, columns: Codes) -> Singles:
    """Compute `np.take_along_axis(left[rows] @ right.T, columns, 1)` without the full product."""
    found = np.empty(columns.shape, np.float32)
    for line, place in np.ndindex(columns.shape):
        one, other, total = left[rows[line]], right[columns[line, place]], np.float32(0)
        for k in range(len(one)):
            total += one[k] * other[k]
        found[line, place] = total
    return found


def without_biases(sides: Sides, values: Doubles) -> Doubles:
    """Subtract each worker's and each task's mean, shrunk towards 0, from `values`."""
    biases = [np.zeros(len(values)), np.zeros(len(values))]
    for _ in range(5):
        for turn, side in enumerate(sides):
            sums = np.bincount(side.own, values - biases[1 - turn], side.shape[0])
            biases[turn] = (sums / (side.counts + BIAS_EVIDENCE))[side.own]
    return values - biases[0] - biases[1]
