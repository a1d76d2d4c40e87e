"""Objects with the same triplets. Such *twins* are alike to any other, so one stands for all."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, hash_rows
from trisim.similarity.engine.lists import Indices


class Twins(NamedTuple):
    pattern: Codes  # per object; numbered in the order of their first objects
    counts: Codes  # per pattern

    @classmethod
    def of(cls, objects: Indices, a: Indices, b: Indices, size: int) -> Self:
        """From distinct triplets, by a 64-bit hash of each object's."""
        pattern = pd.factorize(hash_rows(objects, [a, b], size))[0]
        return cls(pattern, np.bincount(pattern))

    def distinct(self, objects: Indices, a: Indices, b: Indices) -> tuple[Indices, ...]:
        """The triplets of each pattern, in the order that they had."""
        if len(self.counts) == len(self.pattern):
            return objects, a, b
        is_first = np.diff(np.maximum.accumulate(self.pattern), prepend=-1) > 0
        rows = np.flatnonzero(is_first.take(objects))
        return self.pattern.astype(np.uint32).take(objects.take(rows)), a.take(rows), b.take(rows)
