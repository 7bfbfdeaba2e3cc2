"""Where a cut goes between two neighbouring values."""

import math
import sys
from fractions import Fraction

import numpy as np

from treegen.dataset import Floats

_POWERS = np.array([float(10**power) for power in range(23)])  # all that doubles hold exactly


def shortest_cuts(below: Floats, above: Floats) -> Floats:
    """The shortest decimal in the middle half of each gap; of several, the nearest its middle."""
    cuts = np.full(len(below), np.nan)
    with np.errstate(all="ignore"):
        middle, reach = below / 2 + above / 2, (above - below) / 4
        # Some multiple of 10**finest is always in reach, and at most one of ten times that.
        finest = np.floor(np.log10(2 * reach))
        usual = (np.abs(finest) < 22) & (np.abs(middle) < reach * 1e14)
        for power in (finest, finest + 1):
            scale = _POWERS[np.where(usual, np.abs(power), 0).astype(np.intp)]
            small = power < 0
            digits = np.round(np.where(small, middle * scale, middle / scale))
            cut = np.where(small, digits / scale, digits * scale)
            cuts = np.where(usual & (np.abs(cut - middle) <= reach * (1 + 1e-9)), cut, cuts)
    for place in np.flatnonzero(np.isnan(cuts)):
        cuts[place] = _unusual_cut(float(below[place]), float(above[place]))
    return cuts + 0.0  # never minus zero


def _unusual_cut(below: float, above: float) -> float:
    """The same in exact arithmetic, for infinities, extreme sizes and nearly equal doubles."""
    if math.isinf(above):
        return 0.0 if math.isinf(below) else below
    if math.isinf(below):
        return max(math.nextafter(above, below), -sys.float_info.max)
    middle, reach = (Fraction(below) + Fraction(above)) / 2, (Fraction(above) - Fraction(below)) / 4
    step = Fraction(10) ** (len(str(reach.numerator)) - len(str(reach.denominator)) + 2)
    while abs(round(middle / step) * step - middle) > reach:
        step /= 10
    cut = float(round(middle / step) * step)
    return cut if cut < above else below
