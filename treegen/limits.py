"""Sizes past which treegen refuses. docs/limits.md states them."""

MAX_COLUMNS = 20_000
MAX_CATEGORIES = 65_000  # the grower holds a category's code in 16 bits
MAX_CLASSES = 1_000
MAX_DEPTH = 10_000
MAX_TREES = 100_000
MAX_MODEL_BYTES = 1 << 30
