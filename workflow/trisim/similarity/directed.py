"""SimRank on a plain directed graph, where one matrix is both the x and the y matrix."""

from collections.abc import Iterator

import numpy as np

from trisim.similarity.combiners import COMBINERS
from trisim.similarity.engine import Engine
from trisim.similarity.expansion import expand
from trisim.similarity.matrices import StreamedMatrix
from trisim.similarity.simd import zeros
from trisim.similarity.solver import Stored


def directed_steps(engine: Engine, decay: float) -> Iterator[tuple[Stored, float]]:
    """The matrix and residual after each step, for a layout of (target, source, 0)."""
    nodes, unit = Stored.identity(engine.n_y), Stored.identity(1)
    product = expand(COMBINERS[1], nodes.summary, unit.summary, a_is_y=True, mean=0, p=0)
    while True:
        x = engine.stream(product, nodes.matrix, unit.matrix, decay)
        matrix = zeros(*nodes.matrix.shape)
        matrix[:, : engine.n_y] = StreamedMatrix(engine, x).whole()
        change = float(np.abs(matrix - nodes.matrix).max())
        largest = float(matrix.max(where=matrix < 1, initial=0))
        nodes = Stored.of(matrix, x.own[engine.layout.rank], largest)
        yield nodes, change / largest if largest else 0.0
