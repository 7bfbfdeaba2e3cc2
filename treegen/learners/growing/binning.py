"""A dataset as the growing kernels take it, with every value in a bin."""

import numpy as np

from treegen.dataset import Dataset, Floats, Ints, rows_of
from treegen.jit.compiler import flattened
from treegen.jit.threads import in_slices
from treegen.learners.growing.cut_points import shortest_cuts
from treegen.learners.kernels.bins import SQUARES, Grid, fill_bins
from treegen.learners.kernels.state import (
    BINS,
    CUT,
    INTERVALS,
    LOWEST_KEY,
    MULTIWAY,
    SUBSET,
    Table,
)
from treegen.schema import BOOLEAN_CUT, Feature

SAMPLE_ROWS = 4096  # bins only steer the search, so a rough sample changes no result
CELLS_PER_THREAD = 200_000
MANY_VALUES = 0.3  # C4.5 leaves a column with this many categories per row out of its average gain


def to_keys(numbers: Floats) -> Ints:
    """The kernels' `key_of` for arrays. It is its own inverse."""
    bits = numbers.view(np.int64)
    return np.where(bits >= 0, bits, LOWEST_KEY - bits)


def from_keys(keys: Ints) -> Floats:
    return to_keys(keys.view(np.float64)).view(np.float64)


def cuts_between(below: Floats, above: Floats, whole: bool | np.ndarray) -> Floats:
    """Cuts for numbers and booleans, or, where `whole`, for dates."""
    cuts = shortest_cuts(below, above)
    return np.where(whole, np.floor(below / 2 + above / 2), cuts) if np.any(whole) else cuts


def bin_table(dataset: Dataset, learner: str, intervals: int, most_trusted: float) -> Table:
    """A feature with more categories than `most_trusted` will have its tallies shrunk."""
    n_rows, n_features = dataset.values.shape
    kinds = np.array([_kind(feature, learner) for feature in dataset.features], np.int64)
    n_bins = np.array([len(feature.categories) for feature in dataset.features], np.int64)
    edges = np.full((n_features, BINS), np.inf)
    cut = np.flatnonzero(kinds == CUT)
    sample = dataset.values[:: -(-n_rows // SAMPLE_ROWS)].T[cut]
    edges[cut] = _quantiles(np.sort(np.ascontiguousarray(sample), axis=1))
    for place in np.flatnonzero(kinds == INTERVALS):
        tops = _interval_cuts(dataset.features[place], dataset.values[:, place], intervals)
        edges[place, : len(tops)] = tops
    n_bins = np.where(np.isin(kinds, (CUT, INTERVALS)), (edges < np.inf).sum(axis=1) + 1, n_bins)
    many = (kinds != CUT) & (n_bins >= MANY_VALUES * n_rows) & (learner == "c45")
    shrunk = (kinds != CUT) & (n_bins > most_trusted)
    cells, row_step, column_step = flattened(dataset.values)
    classes = bool(dataset.target.classes)
    table = Table(
        n_rows=n_rows,
        n_features=n_features,
        bins=np.empty(n_rows * n_features, np.uint16),
        source=np.arange(n_rows, dtype=np.uint32),
        labels=np.array(dataset.answers if classes else (), np.uint16),
        numbers=np.array(() if classes else dataset.answers, np.float64),
        cells=cells,
        bits=cells.view(np.int64),
        row_step=row_step,
        column_step=column_step,
        kinds=kinds,
        n_bins=n_bins,
        edges=to_keys(edges.ravel()),
        mixed=np.zeros(n_features * BINS, np.uint8),
        any_mixed=np.zeros(n_features, np.uint8),
        averaged=(~many | many.all()).astype(np.uint8),
        shrunk=shrunk.astype(np.uint8),
        slopes=np.zeros(n_features, np.int64),
    )
    grid, flags = _grid(edges + 0.0), []

    def fill(start: int, stop: int) -> None:
        mixed = np.zeros_like(table.mixed)  # one each, as threads would fight over a shared one
        fill_bins(table, grid, start, stop, mixed)
        flags.append(mixed)

    threaded = fill_bins.expect(2 * cells.size)
    in_slices(fill, n_rows, CELLS_PER_THREAD // n_features + 1 if threaded else n_rows)
    np.bitwise_or.reduce(flags, out=table.mixed)
    table.any_mixed[:] = table.mixed.reshape(n_features, BINS).any(axis=1)
    return table


def _grid(edges: Floats) -> Grid:
    finite = np.isfinite(edges)
    origin = np.where(finite[:, 0], edges[:, 0], 0.0)
    with np.errstate(all="ignore"):
        span = np.where(finite, edges, origin[:, None]).max(axis=1) - origin
        scale = np.clip((SQUARES - 1) / span, 1e-300, 1e300)
        squares = np.clip((edges - origin[:, None]) * scale[:, None], 0, SQUARES - 1).astype(int)
    squares += SQUARES * np.arange(len(edges))[:, None]
    counts = np.bincount(squares[edges < np.inf], minlength=len(edges) * SQUARES).reshape(
        -1, SQUARES
    )
    first_edge = counts.cumsum(axis=1) - counts
    depth = np.array([int(most).bit_length() for most in counts.max(axis=1)])
    # A search must not stride past the feature's last edge.
    first_edge = np.minimum(first_edge, BINS - (1 << depth)[:, None])
    return Grid(origin, scale, first_edge.astype(np.uint8).ravel(), depth)


def _kind(feature: Feature, learner: str) -> int:
    if not feature.ordered:
        return SUBSET if learner == "cart" else MULTIWAY
    branched = learner == "id3" or (learner == "c45" and feature.kind == "boolean")
    return INTERVALS if branched else CUT


def _quantiles(samples: Floats) -> Floats:
    """For each sorted sample, the highest value of each bin, padded to BINS with infinities."""
    known = samples < np.inf
    fresh = known & np.insert(samples[:, 1:] != samples[:, :-1], 0, True, axis=1)
    places = np.arange(1, BINS + 1) * known.sum(axis=1)[:, None] // BINS
    tops = np.take_along_axis(samples, np.minimum(places, samples.shape[1] - 1), axis=1)
    tops[:, -1] = np.inf
    tops[:, 1:][tops[:, 1:] == tops[:, :-1]] = np.inf
    for place in np.flatnonzero(fresh.sum(axis=1) < BINS):  # each value has a bin of its own
        values = samples[place, fresh[place]]
        tops[place] = np.inf
        tops[place, : len(values)] = values
    return np.sort(tops, axis=1)


def _interval_cuts(feature: Feature, column: Floats, count: int) -> Floats:
    """Cuts that part a column into `count` intervals with about as many rows each."""
    if feature.kind == "boolean":
        return np.array([BOOLEAN_CUT])
    values, repeats = np.unique(column[~np.isnan(column)], return_counts=True)
    gaps = np.arange(len(values) - 1)
    if len(values) > count:
        passed = np.cumsum(repeats)[:-1]
        wanted = np.arange(1, count) * repeats.sum() / count
        gaps = np.unique(np.searchsorted((passed[:-1] + passed[1:]) / 2, wanted))
    return cuts_between(values[gaps], values[gaps + 1], feature.kind == "date")


def localised(table: Table, rows: Ints, with_cells: bool) -> Table:
    """The table cut down to some rows, which then lie together in the cache."""
    rows = rows.astype(np.intp)
    source = table.source.take(rows)
    if with_cells:
        by_row, shape = table.column_step == 1, (-1, table.n_features)
        matrix = table.cells.reshape(shape, order="C" if by_row else "F")
        cells, row_step, column_step = flattened(rows_of(matrix, source))
        source = np.arange(len(rows), dtype=np.uint32)
        table = table._replace(
            cells=cells, bits=cells.view(np.int64), row_step=row_step, column_step=column_step
        )
    return table._replace(
        n_rows=len(rows),
        bins=table.bins.reshape(len(table.kinds), -1).take(rows, axis=1).ravel(),
        source=source,
        labels=table.labels.take(rows) if len(table.labels) else table.labels,
        numbers=table.numbers.take(rows) if len(table.numbers) else table.numbers,
    )
