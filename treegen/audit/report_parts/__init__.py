"""The sections of the report, as plain records for its template."""
