"""Ordering labelling tasks so that the rare positive documents come first."""
