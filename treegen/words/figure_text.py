"""Measured figures as text. NaN, which marks an unknown figure, is written as a dash."""

import math

from treegen.words.phrasing import rounded

NO_FIGURE = "-"


def percent(share: float, places: int = 1) -> str:
    """A share that never reads as none or all unless it is."""
    if math.isnan(share):
        return NO_FIGURE
    step, text = 0.01 / 10**places, f"{share:.{places}%}"
    if share > 0 and not float(text[:-1]):
        return f"<{step:.{places}%}"
    return f">{1 - step:.{places}%}" if share < 1 and float(text[:-1]) == 100 else text


def predicted(number: float) -> str:
    """A predicted number to seven digits, and a price in the millions in full."""
    return f"{number:,.0f}" if 1e6 <= abs(number) < 1e15 else f"{number:,.7g}"


def amount(number: float) -> str:
    return NO_FIGURE if math.isnan(number) else rounded(number)


def decimals(number: float, places: int = 3) -> str:
    return NO_FIGURE if math.isnan(number) else f"{number:z.{places}f}"
