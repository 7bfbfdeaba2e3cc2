"""The name of a table as a user types it, for both reading a database and writing SQL."""

import re

from treegen.base.errors import OptionError

_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[[^\]]+\]|[^.]+'


def table_parts(table: str) -> list[str]:
    """The parts of `schema.name`. A part that holds a dot is given in quotes."""
    parts = re.findall(_PART, table)
    if not parts or ".".join(parts) != table:
        raise OptionError(f"{table!r} is not a table's name. Give name or schema.name.")
    return [
        part[1:-1].replace(part[-1] * 2, part[-1])
        if part[0] + part[-1] in ('""', "``", "[]") and len(part) > 2
        else part
        for part in parts
    ]
