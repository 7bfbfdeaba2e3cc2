"""Models as source code that stands alone."""
