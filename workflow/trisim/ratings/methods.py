"""The table of rating predictors."""

BASELINES = ("pearson", "item_cosine", "bipartite", "constant")
