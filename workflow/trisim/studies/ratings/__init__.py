"""The rating study of paper 1, sections 5-6."""

ALL = "all"  # in place of a slice's ranks, and as its name: the whole data set
