"""Top-N recommendations: a small neural network ranks candidate tasks for each worker."""
