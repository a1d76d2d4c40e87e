"""HTML reports, each of which is a single file that loads nothing else."""
