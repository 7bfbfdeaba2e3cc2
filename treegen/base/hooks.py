"""What a lower layer needs from a higher one. `treegen/__init__.py`, above both, supplies it."""

from collections.abc import Callable
from typing import Any

# A notebook asks the model itself for its picture, and only an exporter can draw one.
notebook_display: Callable[[Any], dict[str, str]]
