"""The teams study (paper 1, sections 7-8)."""
