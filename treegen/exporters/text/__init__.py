"""Models as rules, tables and algebra."""
