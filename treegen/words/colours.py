"""Colours for more classes than a chosen palette has."""

from functools import cache
from itertools import product

import numpy as np

from treegen.dataset import Floats

MOST_COLOURS = 64
_LEVELS = range(0x10, 0x100, 0x1C)
# The two steps to Ottosson's Oklab, in which distance is how different two colours look.
_TO_CONES = np.array([[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]])
_TO_OKLAB = np.array([[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]])


def colour(palette: tuple[str, ...], place: int) -> str:
    """Six hexadecimal digits, as the palette's own colours are."""
    return palette[place] if place < len(palette) else _extended(palette)[place % MOST_COLOURS]


@cache
def _extended(palette: tuple[str, ...]) -> list[str]:
    """The palette, then again and again the colour that is least like any before it."""
    choices = [bytes(levels).hex() for levels in product(_LEVELS, repeat=3)]
    looks, taken = _looks(choices), list(palette)
    shows_on_white_and_black = abs(looks[:, 0] - 0.63) < 0.2
    while len(taken) < MOST_COLOURS:
        nearest = np.linalg.norm(looks[:, None] - _looks(taken), axis=2).min(axis=1)
        taken.append(choices[(nearest * shows_on_white_and_black).argmax()])
    return taken


def _looks(colours: list[str]) -> Floats:
    light = (np.array([list(bytes.fromhex(own)) for own in colours]) / 255) ** 2.2
    return np.cbrt(light @ _TO_CONES.T) @ _TO_OKLAB.T
