"""The round trip: running exported text, and comparing what it says with the model."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treegen.roundtrip.results import Check as Check
    from treegen.roundtrip.results import Verification as Verification
    from treegen.roundtrip.verification import verify as verify

__all__ = ["Check", "Verification", "verify"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the probe rows can be had without the runners.
    if name not in __all__:
        raise AttributeError(f"module 'treegen.roundtrip' has no attribute {name!r}")
    from treegen.roundtrip import verification

    return getattr(verification, name)
