"""Triplet and two-way SimRank."""
