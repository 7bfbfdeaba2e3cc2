"""Measured figures as text. NaN, which marks an unknown figure, is written as a dash."""

import math

from treegen.exporters.phrasing import rounded

NO_FIGURE = "-"


def percent(share: float) -> str:
    """A share that never reads as none or all unless it is."""
    if math.isnan(share):
        return NO_FIGURE
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def amount(number: float) -> str:
    return NO_FIGURE if math.isnan(number) else rounded(number)


def decimals(number: float, places: int = 3) -> str:
    return NO_FIGURE if math.isnan(number) else f"{number:.{places}f}"
