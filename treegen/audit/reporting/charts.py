"""The report's charts of quality, laid out for its template to draw as SVG."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treegen.dataset import Floats
from treegen.measures.estimates import ranking_in
from treegen.measures.quality import SCORES, Quality
from treegen.measures.ranking import TENTHS, Ranking
from treegen.model.model import Model
from treegen.model.parts import Estimate
from treegen.words.figure_text import decimals
from treegen.words.phrasing import as_typed

# The plot, within a picture of 300 by 270 units, which is about its size in pixels on a phone.
LEFT, RIGHT, TOP, BOTTOM = 62, 278, 10, 226
MOST_POINTS = 200
_PREFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


class Axis(NamedTuple):
    title: str
    ticks: list[float]
    write: Callable[[float], str]

    def place(self, values: Any, start: int, end: int) -> list[float]:
        share = (np.asarray(values) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return list((start + share * (end - start)).round(1).tolist())


class Chart(NamedTuple):
    title: str
    caption: str
    across: Axis
    up: Axis
    line: tuple[Floats, Floats]
    guide: tuple[float, float]  # the heights of a straight line's two ends
    dotted: bool = False
    spread: Floats | None = None  # half the length of a bar through each point

    def drawing(self) -> dict[str, Any]:
        across, up, (xs, ys) = self.across, self.up, self.line
        spread = 0 if self.spread is None else self.spread
        heights = (up.place(y, BOTTOM, TOP) for y in (ys, ys - spread, ys + spread))
        x_ticks = zip(across.place(across.ticks, LEFT, RIGHT), across.ticks, strict=True)
        y_ticks = zip(up.place(up.ticks, BOTTOM, TOP), up.ticks, strict=True)
        return self._asdict() | {
            "x_ticks": [(x, across.write(tick)) for x, tick in x_ticks],
            "y_ticks": [(y, up.write(tick)) for y, tick in y_ticks],
            "points": list(zip(across.place(xs, LEFT, RIGHT), *heights, strict=True)),
            "guide": up.place(self.guide, BOTTOM, TOP),
        }


def charts(
    model: Model, tested: Quality | None, estimate: Estimate | None, trained: Quality | None
) -> dict[str, Any] | None:
    """From the most telling rows that there are: fresh, held out, or those of training."""
    if tested and _can_draw(tested.ranking):
        ranking, rows, ks, brier = tested.ranking, "the fresh rows", tested.ks, tested.brier
    elif estimate and _can_draw(ranking := ranking_in(estimate, model)):
        rows = f"rows that it was not trained on ({estimate.method})"
        ks, brier = (math.nan if s is None else s for s in (estimate.ks, estimate.brier))
    elif trained and _can_draw(trained.ranking):
        ranking, ks, brier = trained.ranking, trained.ks, trained.brier
        rows = "the training rows, which flatter it"
    else:
        return None
    assert ranking
    label = None if ranking.positive is None else as_typed(model.classes[ranking.positive])
    drawn = [_against_actual(ranking)] if label is None else _of_class(ranking, label)
    return {
        "label": label,
        "rows": rows,
        "scores": [(SCORES[n], decimals(s)) for n, s in (("ks", ks), ("brier", brier)) if s == s],
        "drawings": [chart.drawing() for chart in drawn],
        "table": ranking.table(weighted=not np.allclose(ranking.weight, ranking.weight.round())),
        "frame": (LEFT, RIGHT, TOP, BOTTOM),
    }


def _can_draw(ranking: Ranking | None) -> bool:
    """A class needs rows that have it, and rows that do not."""
    if ranking is None:
        return False
    return ranking.is_finite and (ranking.positive is None or not math.isnan(ranking.ks))


def _of_class(ranking: Ranking, label: str) -> list[Chart]:
    fine = ranking if len(ranking.weight) <= MOST_POINTS else ranking.coarsened(MOST_POINTS)
    bands, whole = ranking.coarsened(TENTHS), _ticks(0, 1)
    lift = bands.gain / bands.depth
    rates = _ticks(0, min(max(bands.predicted.max(), bands.actual.max()), 1))
    return [
        Chart(
            "ROC",
            f"Flagging more rows finds more that are {label}, and raises more false alarms. "
            "The dashed line is guessing.",
            Axis("Other rows flagged", whole, _percent),
            Axis("Found", whole, _percent),
            (np.append(0, fine.false_alarms), np.append(0, fine.gain)),
            guide=(0, 1),
        ),
        Chart(
            "Lift",
            f"How many times as common {label} is among the top rows as among all. "
            "The dashed line is guessing.",
            Axis("Top share of rows", whole, _percent),
            Axis("Lift", _ticks(0, lift.max()), "{:g}×".format),
            (bands.depth, lift),
            guide=(1, 1),
            dotted=True,
        ),
        Chart(
            "Calibration",
            f"Each dot is a band of rows. Above the dashed line, {label} is more common than "
            "the model says.",
            Axis("Predicted probability", rates, _percent),
            Axis("Actual rate", rates, _percent),
            (bands.predicted, bands.actual),
            guide=(0, rates[-1]),
            dotted=True,
        ),
    ]


def _against_actual(ranking: Ranking) -> Chart:
    bands = ranking.coarsened(TENTHS)
    spread = np.sqrt(bands.variance)
    ends = np.concatenate([bands.predicted, bands.actual - spread, bands.actual + spread])
    ticks = _ticks(ends.min(), ends.max())
    size, prefix = next((pair for pair in _PREFIXES if ticks[1] - ticks[0] >= pair[0]), (1, ""))

    def write(tick: float) -> str:
        return f"{tick / size:z.7g}{prefix if tick else ''}"

    return Chart(
        "Predicted against actual",
        "Each dot is a band of rows, and its bar is one standard deviation of their actual "
        "amounts either way. On the dashed line, the model is right on average.",
        Axis("Predicted", ticks, write),
        Axis("Actual", ticks, write),
        (bands.predicted, bands.actual),
        guide=(ticks[0], ticks[-1]),
        dotted=True,
        spread=spread,
    )


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span the range."""
    span = max(high - low, abs(high) * 1e-5) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / 4))
    step = next(unit * m for m in (1, 2, 2.5, 5, 10) if unit * m >= span / 4)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"
