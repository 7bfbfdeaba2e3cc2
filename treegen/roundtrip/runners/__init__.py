"""A runner for each format, which works from the export's text alone."""
