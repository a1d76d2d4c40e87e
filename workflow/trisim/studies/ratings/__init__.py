"""The rating study of paper 1, sections 5-6."""

from typing import Final

ALL: Final = "all"  # in place of a slice's ranks, and as its name: the whole data set
