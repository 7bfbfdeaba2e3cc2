"""Models, conditions and figures in words."""
