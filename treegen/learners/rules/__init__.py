"""Learning rule lists."""
