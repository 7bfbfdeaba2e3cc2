"""Rules that a person wrote or edited, made into a model."""
