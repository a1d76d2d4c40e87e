"""Paper 2: finding rare positive documents with suggested keywords."""

FEATURE_PREFIX = "feature:"  # of a stored corpus's 0/1 columns
STOPS = "stop", "published stop"  # the variants whose one rank is when that stop came
NOISY = "noisy"  # the variant of a run that learns from simulated workers' votes
