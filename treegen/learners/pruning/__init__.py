"""Pruners: functions from a tree, and perhaps rows, to a smaller tree."""
