"""Figures of a model on rows: by rule, overall, and against training."""
