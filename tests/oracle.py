"""The paper's equations, literally: one combiner call for every pair of triplets.

Shares no code with the package. It is the tests' oracle and the benchmarks' baseline.
"""

import numpy as np

ROLES = ["worker", "task", "answer"]
OTHERS = [(1, 2), (0, 2), (0, 1)]


def sigmoid(x):
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def centre(v, mean, L):
    return sigmoid(L / min(mean, 1 - mean) * (v - mean)) - 0.5 if mean < 1 else np.zeros_like(v)


def combine(number, y, z, my, mz, m, p=0.5, steepness=3):
    L = np.log(10**steepness - 1)
    if number == 1:
        return y * z
    if number == 5:
        return p * y + (1 - p) * z
    if number == 6:  # ours
        return y * (1 + z) / 2
    if number == 2:
        f = y * centre(z, mz, L)
    elif number == 3:
        f = z * centre(y, my, L)
    else:
        f = 2 * centre(y, my, L) * centre(z, mz, L)
    b = np.log((1 - m) / m)
    return sigmoid(2 * (L + abs(b)) * f - b)


def encode(triplets):
    unique = triplets[ROLES].drop_duplicates()
    return [np.unique(unique[role].to_numpy(), return_inverse=True)[1] for role in ROLES]


def identities(codes):
    return [np.eye(code.max() + 1) for code in codes]


def step(codes, matrices, combiners, decay=(0.8, 0.8, 0.8), **shape):
    means = [matrix.mean() for matrix in matrices]
    pairs = [matrix[code][:, code] for matrix, code in zip(matrices, codes, strict=True)]
    updated = []
    for role, (y, z) in enumerate(OTHERS):
        if len(matrices[role]) == 1:
            updated.append(np.ones((1, 1)))
            continue
        values = combine(
            combiners[role], pairs[y], pairs[z], means[y], means[z], means[role], **shape
        )
        order, counts = np.argsort(codes[role]), np.bincount(codes[role])
        starts = np.cumsum(counts) - counts
        sums = np.add.reduceat(np.add.reduceat(values[order], starts)[:, order], starts, axis=1)
        matrix = decay[role] * sums / np.outer(counts, counts)
        np.fill_diagonal(matrix, 1)
        updated.append(matrix)
    return updated


def similarities(triplets, combiners, iterations, **settings):
    codes = encode(triplets)
    matrices = identities(codes)
    for _ in range(iterations):
        matrices = step(codes, matrices, combiners, **settings)
    return matrices
