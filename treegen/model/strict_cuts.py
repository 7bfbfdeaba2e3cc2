"""A model holds `x < 30` as `x <= 29.999999999999996`. This finds the 30 again, for printing."""

import math

SHORT = 12  # significant digits; the double before such a number needs at least 15


def is_short(number: float) -> bool:
    return float(f"{number:.{SHORT}g}") == number


def just_above(cut: float) -> float | None:
    """The next double after a cut, if that is a short number. `x <= cut` is then `x < it`."""
    above = math.nextafter(cut, math.inf) + 0.0
    # The tiniest doubles are all short, and the greatest is followed by infinity.
    return above if is_short(above) and (above == 0 or 1e-300 < abs(above) < 1e300) else None


def as_written(sign: str, cut: float) -> tuple[str, float]:
    """A comparison with `<=` or `>`, or the same with `<` or `>=` if its cut is then short."""
    above = just_above(cut)
    return (sign, cut) if above is None else ({"<=": "<", ">": ">="}[sign], above)


def written_ends(span: tuple[float, float]) -> list[tuple[str, float]]:
    """The comparisons that hold a value within a span, the lower first."""
    ends = zip((">", "<="), span, strict=True)
    return [as_written(sign, end) for sign, end in ends if math.isfinite(end)]
