"""Defines the *combiners*, the numbered formulas that merge two similarities into one.

A *combination*, such as 131, names one combiner each for workers, tasks and answers. `--help` and
the workflow's config read this module, so it must not import NumPy.
"""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

from trisim.core.errors import InputError, parameter
from trisim.core.registry import Registry

Combination = tuple[int, ...]  # the numbers of the combiners for workers, tasks and answers


class Combiner(NamedTuple):
    """A formula that merges two similarities, y and z, into one (Yamakawa and Tajima, section 3.4).

    To compare two workers, for example, y is the similarity of their tasks and z that of their
    answers. The formula takes one of three forms:

    - If `gain` is set, a sigmoid of gain * y * z. Either input, or both, may be centred first.
    - If `adds` is set, a weighted mean of y and z.
    - Otherwise y * z, after z is rescaled to run from `floor` to 1.
    """

    meaning: str
    gain: float = 0.0
    centres_y: bool = False
    centres_z: bool = False
    adds: bool = False
    floor: float = 0.0
    steepness: float = 3.0  # The paper calls this c. The sigmoids end within 10 ** -c of 0 and 1.

    @property
    def squashes(self) -> bool:
        return self.gain != 0

    @property
    def multiplies(self) -> bool:
        return not (self.squashes or self.adds or self.floor)

    def coefficients(self, p: float) -> tuple[float, float, float]:
        """Return (a, b, c) such that the formula is a * y * z + b * y + c * z.

        This applies only to a formula with no sigmoid.
        """
        return (0, p, 1 - p) if self.adds else (1 - self.floor, self.floor, 0)


# Each number is one digit, so that a combination can be written as 131.
COMBINERS = Registry(
    "combiner",
    {
        1: Combiner("alike only if both are alike"),
        2: Combiner("z decides; unlike y says nothing", gain=1, centres_z=True),
        3: Combiner("y decides; unlike z says nothing", gain=1, centres_y=True),
        4: Combiner("both alike or both unlike", gain=2, centres_y=True, centres_z=True),
        5: Combiner("either helps", adds=True),
        6: Combiner("y decides; unlike z halves it", floor=0.5),
    },
)
PAPER_COMBINERS = (1, 2, 3, 4, 5)
STEEPNESS_RANGE = 1, 6  # The tests check the engine against the equations only in this range.


def combiner_choices() -> str:
    return ", ".join(map(str, COMBINERS))


def check_combination(combiners: Any) -> Combination:
    """Check an estimator's `combiners` parameter, and return it as a tuple."""
    numbers = tuple(combiners) if isinstance(combiners, Iterable) else ()
    if numbers not in product(COMBINERS, repeat=3):
        raise InputError(
            f"{parameter('combiners')} must be three of {combiner_choices()}, one each for "
            f"workers, tasks and answers, not {combiners!r}."
        )
    return tuple(map(int, numbers))


def parse_combination(text: str) -> Combination:
    """Parse text such as "131", "1,3,1" or "(1, 3, 1)" into the tuple (1, 3, 1)."""
    return _matching(text, wildcard=False)[0]


def expand_combinations(pattern: str) -> list[Combination]:
    """Expand a pattern such as "1xx" into triples of combiner numbers. Each x stands for 1 to 5."""
    return _matching(pattern, wildcard=True)


def format_combination(combination: Iterable[int], separator: str = "") -> str:
    """Write a combination as digits, such as "131", for tables and file names."""
    return separator.join(map(str, combination))


def _matching(text: str, wildcard: bool) -> list[Combination]:
    symbols = re.sub(r"[,\s]", "", text.strip().strip("()[]"))
    meanings = {str(n): (n,) for n in COMBINERS} | {"x": PAPER_COMBINERS * wildcard}
    options = [meanings.get(symbol, ()) for symbol in symbols]
    if len(options) != 3 or not all(options):
        choices = combiner_choices() + (" or x" if wildcard else "")
        example = "131 or 1xx" if wildcard else "1,3,1"
        raise InputError(f"give three of {choices}, such as {example}, not {text!r}")
    return list(product(*options))
