"""Opening files, and finding the table in them."""
