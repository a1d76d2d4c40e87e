"""SimRank on a plain directed graph, where one matrix is both the x and the y matrix."""

from collections.abc import Iterator

import numpy as np

from trisim.similarity.engine import Engine
from trisim.similarity.expansion import PRODUCT
from trisim.similarity.matrices import StreamedMatrix
from trisim.similarity.solver import Stored


def directed_steps(engine: Engine, decay: float) -> Iterator[tuple[Stored, float]]:
    """The matrix and residual after each step, for a layout of (target, source, 0)."""
    nodes, unit = Stored.identity(engine, engine.n_y), Stored.identity(engine, 1)
    while True:
        x = engine.stream(PRODUCT, nodes.matrix, unit.matrix, decay)
        matrix = engine.zeros(*nodes.matrix.shape)
        matrix[:, : engine.n_y] = StreamedMatrix(engine, x).whole()
        change = float(np.abs(matrix - nodes.matrix).max())
        largest = float(matrix.max(where=matrix < 1, initial=0))
        nodes = Stored.of(matrix, x.own[engine.layout.rank], largest)
        yield nodes, change / largest if largest else 0.0
