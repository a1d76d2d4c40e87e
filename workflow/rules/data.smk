"""Download what the studies read."""
