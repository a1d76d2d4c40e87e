"""Paper 2: finding rare positive documents with suggested keywords."""

FEATURE_PREFIX = "feature:"  # of a stored corpus's 0/1 columns
STOPS = "stop", "published stop"  # variants whose `rank` is the documents read at that stop
NOISY = "noisy"  # the variant of a run that learns from simulated workers' votes
