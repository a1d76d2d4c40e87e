"""Find the header among the first rows of a grid, under any title or notes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trisim.data.names import plain

_LONGEST_NAME = 100

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class HeaderFinder:
    known: frozenset[str]  # column names, as `plain` gives them
    optional: bool = False  # the file is a bare list, unless a known name shows otherwise
    at: int | None = None  # the header's row, from 1, if the user gave it

    @property
    def depth(self) -> int:
        """How many rows to look at, for the header and for evidence of the separator."""
        return (self.at or 0) + 50

    def hits(self, row: Sequence[str]) -> int:
        """How many known column names the row holds."""
        return len(self.known & {plain(cell) for cell in set(row) if len(cell) < _LONGEST_NAME})

    def row(self, rows: Grid) -> int:
        """The position of the first row that belongs to the table."""
        if self.at:
            return min(self.at, len(rows)) - 1
        hits = [self.hits(row) for row in rows]
        filled = [[i for i, cell in enumerate(row) if cell.strip()] for row in rows]
        if self.optional:
            return next((i for i, hit in enumerate(hits) if hit and not (i and filled[i - 1])), 0)
        lengths = [places[-1] + 1 if places else 0 for places in filled]
        tally = Counter(filter(None, lengths))
        width = max(tally, key=lambda length: (tally[length], length), default=0)
        if max(hits) > 1:
            best = hits.index(max(hits))
            # Labels such as "product" can outscore a wide sheet's real header, which is above them.
            for i in range(best):
                corner = not rows[i] or not rows[i][0].strip()
                if (
                    (hits[i] or corner)
                    and len(filled[i]) + corner >= max(width, 3)
                    and filled[i + 1]
                ):
                    return i if hits[best] < len(filled[best]) else best
            return best
        if max(hits) and max(map(len, filled)) == 1:
            return hits.index(1)
        if max(hits) and lengths[first := hits.index(1)] > max(2, *lengths[:first], width):
            return first  # in a sparse sheet, only the header may be full width
        return next(i for i, length in enumerate(lengths) if length >= width)
