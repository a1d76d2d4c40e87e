"""Split a pool of workers into teams whose votes are accurate."""
