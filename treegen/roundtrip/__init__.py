"""The round trip: running exported text, and comparing what it says with the model."""
