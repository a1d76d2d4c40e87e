"""Kernel ridge regression on the similarities of workers, tasks and answers."""
