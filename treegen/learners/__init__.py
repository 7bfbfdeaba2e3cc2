"""Learning trees, forests and rule lists from a dataset."""
