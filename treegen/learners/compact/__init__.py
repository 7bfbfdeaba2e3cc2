"""The most accurate tree within a budget of leaves or of depth."""
