"""Reading, questioning and comparing models."""
