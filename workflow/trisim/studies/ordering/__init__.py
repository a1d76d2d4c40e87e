"""Paper 2: finding rare positive documents with suggested keywords."""

FEATURE_PREFIX = "feature:"  # This marks the 0/1 feature columns of a stored corpus.
# Rows with these variants record a stopping point: `rank` is the number of documents read.
STOPS = "stop", "published stop"
NOISY = "noisy"  # the variant of a run that learns from simulated workers' votes
