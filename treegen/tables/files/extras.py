"""Libraries that only one format needs, and that a user installs as an extra."""

from importlib import import_module
from types import ModuleType

from treegen.base.errors import DataError
from treegen.tables.table import Source


def reader_for(source: Source, kind: str, module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise DataError(
            f"{source.name} is {kind}, which needs the module {module}. "
            f"Install treegen with its extra [{extra}], or save the table as CSV."
        ) from None
