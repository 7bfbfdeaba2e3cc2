"""Files, frames and queries, read as typed and encoded columns."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treegen.tables.scoring import encode as encode
    from treegen.tables.scoring import read_labelled as read_labelled
    from treegen.tables.training import read_dataset as read_dataset

__all__ = ["encode", "read_dataset", "read_labelled"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `treegen.tables.options` does not bring NumPy with it.
    if name not in __all__:
        raise AttributeError(f"module 'treegen.tables' has no attribute {name!r}")
    from treegen.tables import scoring, training

    globals()[name] = found = getattr(training if name == "read_dataset" else scoring, name)
    return found
