"""What a person can require of a learned model: directions, orders, round cuts and first rules."""
