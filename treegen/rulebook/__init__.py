"""Rules as text, read back: first as they were written, and then against a table's columns."""
