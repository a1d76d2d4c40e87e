"""The rating study, from a data set to its evaluation tables."""
