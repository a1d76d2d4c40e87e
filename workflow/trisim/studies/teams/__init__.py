"""The teams study (paper 1, sections 7-8)."""

WEIGHTED = "weighted vote"  # This variant of a method weights each member's vote by their skill.
