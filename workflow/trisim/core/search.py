"""A simple search for the settings with the lowest loss, which tunes methods in comparisons."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any


def climb(loss: Callable[..., float], ladders: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """Minimise `loss` by changing one setting at a time, and return the best settings.

    `ladders` maps each setting's name to its possible values, in order.
    """

    def settings(place: tuple[int, ...]) -> dict[str, Any]:
        return {name: ladders[name][step] for name, step in zip(ladders, place, strict=True)}

    cost = cache(lambda place: loss(**settings(place)))
    best, before = tuple(len(ladder) // 2 for ladder in ladders.values()), None
    while best != before:
        before = best
        for axis, ladder in enumerate(ladders.values()):
            for move in (1, -1):
                while 0 <= (step := best[axis] + move) < len(ladder):
                    if cost(place := (*best[:axis], step, *best[axis + 1 :])) >= cost(best):
                        break
                    best = place
    return settings(best)
