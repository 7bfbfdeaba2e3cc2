"""The user's database: its URL, a read-only session, and its tables' names."""
