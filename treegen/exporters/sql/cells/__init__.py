"""Reading a table's cells in SQL, as `plan.Input` lays down."""
