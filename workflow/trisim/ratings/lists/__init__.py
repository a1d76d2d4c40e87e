"""Top-N lists: signals over the whole catalogue, weighed by a network that tunes itself."""
