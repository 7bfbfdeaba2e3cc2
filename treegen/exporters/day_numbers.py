"""What a column expects, in the formats that take a date as a number of days."""

from treegen.exporters.code.typed.fields import expects
from treegen.exporters.plan import Input


def expects_as_number(column: Input, boolean: str = "1 for true, 0 for false") -> str:
    kind, semicolon, marks = expects(column).partition(";")
    kind = {"date": "a date, as days since 1970-01-01", "boolean": boolean}.get(column.kind, kind)
    return kind + semicolon + marks
