"""A task's score: a weighted sum of its signals, plus one small hidden layer over them."""

from typing import NamedTuple

import numpy as np

from trisim.core.arrays import Flags, Singles

HIDDEN = 24
STEPS, BATCH, LEARNING_RATE = 500, 64, 0.02
PRIOR_PRECISION = 5  # as many workers' worth of pull towards the priors


class Network(NamedTuple):
    direct: Singles
    hidden: Singles
    biases: Singles
    output: Singles

    def scores(self, signals: Singles) -> Singles:
        active = np.maximum(signals @ self.hidden + self.biases, 0)
        # Unlike a matrix product, these sums do not depend on a task's place among the candidates.
        sums = np.einsum("wts,s->wt", signals, self.direct)
        scores: Singles = sums + np.einsum("wth,h->wt", active, self.output)
        return scores


def train(
    priors: Singles, signals: Singles, real: Flags, hits: Singles, seed: int
) -> tuple[Network, Singles]:
    """The network whose softmax over each worker's `real` candidates picks the weighted `hits`.

    It is found by Adam, starting from the plain sum with the weights `priors`. The second result
    is the score's mean slope in each signal.
    """
    rng, workers, width = np.random.default_rng(seed), len(signals), len(priors)
    start = rng.standard_normal((width, HIDDEN), np.float32) * np.float32(0.5 / width**0.5)
    network = Network(priors.copy(), start, *np.zeros((2, HIDDEN), np.float32))
    if not workers:
        return network, priors
    direct, hidden, biases, output = network
    centre = signals[:1000][real[:1000]].mean(axis=0)
    hits, pull = hits / hits.sum(axis=1).mean(), PRIOR_PRECISION / workers
    barrier = np.where(real, 0, -1e4).astype(np.float32)
    means, squares = ([np.zeros_like(part) for part in network] for _ in range(2))
    steps = min(STEPS, 2 * workers)
    for step in range(1, steps + 1):
        batch = rng.integers(workers, size=BATCH)
        inputs = (signals[batch] - centre).reshape(-1, width)
        active = np.maximum(inputs @ hidden + biases, 0)
        scores = (inputs @ direct + active @ output).reshape(BATCH, -1) + barrier[batch]
        chances = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
        chances *= (hits[batch].sum(axis=1) / chances.sum(axis=1))[:, None]
        errors = (chances - hits[batch]).ravel() / BATCH
        passed = (active > 0) * errors[:, None]
        slopes = (
            errors @ inputs + pull * (direct - priors),
            inputs.T @ passed * output + pull * hidden,
            np.ones_like(errors) @ passed * output,
            errors @ active + pull * output,
        )
        rate = LEARNING_RATE * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for part, slope, mean, square in zip(network, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            part -= rate * mean / (np.sqrt(square) + 1e-8)
    biases -= centre @ hidden
    return network, direct + hidden @ (output * (active[real[batch].ravel()] > 0).mean(axis=0))
