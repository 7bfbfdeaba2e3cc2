"""A model holds `x < 30` as `x <= 29.999999999999996`. This finds the 30 again, for printing."""

import math

SHORT = 12  # significant digits; the double before such a number needs at least 15


def just_above(cut: float) -> float | None:
    """The next double after a cut, if that is a short number. `x <= cut` is then `x < it`."""
    above = math.nextafter(cut, math.inf) + 0.0
    is_short = float(f"{above:.{SHORT}g}") == above
    # The tiniest doubles are all short, and the greatest is followed by infinity.
    return above if is_short and (above == 0 or 1e-300 < abs(above) < 1e300) else None
