"""A tree that stands in for another model: reading for that teacher, and how far they agree."""
