"""A table with a row per rule, as Markdown or CSV. The report shows the same columns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treegen.base.progress import note
from treegen.dataset import Floats
from treegen.measures.fresh_rows import FreshRows, read_fresh
from treegen.measures.rule_figures import (
    Figures,
    does_worse,
    fresh_figures,
    has_few_rows,
    is_boosted,
    training_figures,
)
from treegen.model.conditions import Region
from treegen.model.model import Model
from treegen.schema import Label
from treegen.words import phrasing
from treegen.words.figure_text import NO_FIGURE, amount, decimals, percent

FEW, WORSE = "few rows", "worse on fresh rows"


class Column(NamedTuple):
    title: str
    parts: dict[str, Floats]  # by CSV heading; an interval has two
    write: Callable[..., str]
    fresh: bool = False

    def text(self, place: int) -> str:
        return self.write(*(float(part[place]) for part in self.parts.values()))


class RuleTable:
    """The figures of one tree's leaves, or of a rule list. A rule's place is its number less 1."""

    def __init__(self, model: Model, fresh: FreshRows | None = None, tree: int = 0) -> None:
        self.model, self.tree = model, tree
        self.training = training_figures(model, tree)
        self.fresh: Figures | None = None
        self.flags = {FEW: has_few_rows(self.training)}
        if fresh is not None:
            self.fresh = fresh_figures(
                model, (fresh.labelled or fresh).values, fresh.labelled, tree
            )
            self.flags[WORSE] = does_worse(model, self.training, self.fresh)
        leaves = model.trees[tree].leaves
        self._outcomes: list[Label] = model.node_outputs(tree)[leaves, 0].tolist()
        if model.classes and not is_boosted(model):
            self._outcomes = [model.target.classes[k] for k in model.node_labels(tree)[leaves]]

    def outcome(self, place: int) -> Label:
        return self._outcomes[place]

    def warnings(self, place: int) -> list[str]:
        return [warning for warning, flagged in self.flags.items() if flagged[place]]

    def columns(self) -> list[Column]:
        """Those of the figures that are known for some rule."""
        found = self._columns(self.training, False)
        found += self._columns(self.fresh, True) if self.fresh else []
        return [c for c in found if not all(np.isnan(part).all() for part in c.parts.values())]

    def _columns(self, figures: Figures, fresh: bool) -> list[Column]:
        found = [Column("Rows", {"rows": figures.rows}, amount)]
        if not np.allclose(figures.rows, figures.weight):
            found.append(Column("Weight", {"weight": figures.weight}, amount))
        found.append(Column("Share", {"share": figures.share}, percent))
        if self.model.classes:
            interval = {"confidence_low": figures.low, "confidence_high": figures.high}
            found.append(Column("Confidence", {"confidence": figures.mean}, percent))
            found.append(Column("95% interval", interval, _interval))
            found.append(Column("Lift", {"lift": figures.lift}, lambda x: decimals(x, 2)))
        else:
            found += [Column("Average", {"mean": figures.mean}, amount)] * fresh
            found.append(Column("Typical error", {"rmse": figures.error}, amount))
        return [column._replace(fresh=fresh) for column in found]


def _tables(model: Model, data: Any, options: dict[str, Any]) -> list[RuleTable]:
    """With `data`, the figures of those rows stand beside the training figures."""
    fresh = read_fresh(model, data, options)
    for sentence in fresh.notes if fresh else ():
        note(sentence)
    return [RuleTable(model, fresh, tree) for tree in range(len(model.trees))]


def _interval(low: float, high: float) -> str:
    if np.isnan(low):
        return NO_FIGURE
    return f"{np.floor(100 * low):.0f}–{np.ceil(100 * high):.0f}%"


def _rules(table: RuleTable) -> dict[int, Region]:
    outline = table.model.outline(table.tree)
    return {outline.rule_numbers[leaf] - 1: region for leaf, region in outline.rules()}


def _conditions(model: Model, region: Region) -> str:
    return phrasing.region(region, model.features) if region or not model.used else "otherwise"


def _unsaid_gaps(model: Model, region: Region) -> list[str]:
    """Columns where a missing value passes, though the words of the rule do not say so."""
    silent = (model.features[f] for f, test in region.items() if test.missing)
    return [phrasing.name(feature.name) for feature in silent if feature.n_missing == 0]


def _outcome_title(model: Model) -> str:
    return "Score" if is_boosted(model) else "Prediction"


def _code(text: str) -> str:
    """Words from `phrasing` as a code span, where nothing is markup.

    A bar or a backtick would end it. They occur only within quotes, so JSON's escapes serve.
    """
    return "`" + text.replace("|", "\\u007c").replace("`", "\\u0060") + "`"


def markdown(model: Model, data: Any = None, **options: Any) -> str:
    tables = _tables(model, data, options)
    lines = [f"# Rules for {_code(phrasing.name(model.target.name))}"]
    if model.rules:
        lines += ["", "The first rule that fits a row decides it."]
    for table in tables:
        lines += ["", f"## Tree {table.tree + 1}"] * (model.ensemble is not None)
        columns = table.columns()
        titles = [f"Fresh {c.title.lower()}" if c.fresh else c.title for c in columns]
        rows = [
            ["Rule", "When", _outcome_title(model), *titles, "Warning"],
            ["--:", ":--", ":--", *["--:"] * len(titles), ":--"],
        ]
        gaps: dict[str, list[int]] = {}
        for place, region in _rules(table).items():
            when = _code(_conditions(model, region))
            outcome = _code(phrasing.value(table.outcome(place)))
            figures = [column.text(place) for column in columns]
            rows.append([str(place + 1), when, outcome, *figures, ", ".join(table.warnings(place))])
            for name in _unsaid_gaps(model, region):
                gaps.setdefault(name, []).append(place + 1)
        lines += ["", *(f"| {' | '.join(row)} |" for row in rows)]
        if gaps:
            lines += ["", "These columns had no gaps in training. A missing value passes:", ""]
            lines += [f"- {_code(name)}: {phrasing.rule_runs(gaps[name])}" for name in gaps]
    return "\n".join([*lines, ""])


def csv(model: Model, data: Any = None, **options: Any) -> str:
    import polars as pl

    from treegen.tables.files.spreadsheet import csv_bytes

    frames = []
    for table in _tables(model, data, options):
        rules = _rules(table)
        places = list(rules)
        cells: dict[str, Any] = {"tree": [table.tree + 1] * len(places)} if model.ensemble else {}
        cells |= {
            "rule": [place + 1 for place in places],
            "conditions": [_conditions(model, region) for region in rules.values()],
            "also_if_missing": [", ".join(_unsaid_gaps(model, r)) or None for r in rules.values()],
            _outcome_title(model).lower(): list(map(table.outcome, places)),
        }
        for column in table.columns():
            for heading, figures in column.parts.items():
                series = pl.Series(figures[places], nan_to_null=True)
                whole = series.cast(pl.Int64) if heading == "rows" else series
                cells["fresh_" * column.fresh + heading] = whole
        cells["warning"] = [", ".join(table.warnings(place)) or None for place in places]
        frames.append(pl.DataFrame(cells))
    return csv_bytes(pl.concat(frames, how="diagonal_relaxed")).decode()
