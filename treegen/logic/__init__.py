"""Reasoning about a model's conditions, without data."""
