"""Predict ratings, and recommend tasks to workers."""
