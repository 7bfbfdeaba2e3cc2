"""Reading the rule tables. Their figures only describe the rules, so they are not followed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import polars as pl

from treegen.base.errors import OptionError
from treegen.exporters.text.rule_table import BETWEEN_NOTES, GAPS, USES
from treegen.model.model import Model
from treegen.roundtrip.exports import Export
from treegen.roundtrip.runners import parsing
from treegen.roundtrip.runners.followed import FollowedRunner
from treegen.roundtrip.runners.parsing import tokens
from treegen.roundtrip.runners.program import Outcome, Program, Test
from treegen.roundtrip.runners.runner import Place, Unreadable

_NOTE = re.compile(rf'(?:"(?:[^"\\]|\\.)*"|[^"{BETWEEN_NOTES.strip()}])+')
_COMMENT = re.compile(r"(```.*?\n```|`[^`\n]*`)|<!--.*?-->", re.DOTALL)


class Row(NamedTuple):
    rule: int
    when: str
    answer: Any
    adds: str | None  # the shares that it adds to a forest's totals
    gaps: set[str]  # the columns whose test a missing value passes too


class _TableRunner(FollowedRunner):
    def program_of(self, notes: Iterable[str], trees: Sequence[Sequence[Row]]) -> Program:
        program = parsing.program_for(note for note in notes if note not in USES.values())
        known = self.known(program, self.export.text)
        for rows in trees:
            program.add_rules([(_premise(row, known), _outcome(row, program)) for row in rows])
        return program


def _premise(row: Row, known: Mapping[str, tuple[Any, ...]]) -> list[Test]:
    tests = parsing.premise_of(tokens(row.when), known)
    return [test._replace(missing=test.missing or test.column in row.gaps) for test in tests]


def _outcome(row: Row, program: Program) -> Outcome:
    if row.adds is None or not program.combine:
        return Outcome(row.answer, row.rule)
    return Outcome({label: float(share) for label, share in parsing.figures_of(row.adds).items()})


class MarkdownRunner(_TableRunner):
    def read(self, text: str) -> Program:
        notes: list[str] = []
        trees: list[list[Row]] = []
        titles: list[str] = []
        for line in map(str.strip, _COMMENT.sub(r"\1", text).split("\n")):
            if not line or line == GAPS or re.fullmatch(r"```\w*|## Tree \d+|[-:| ]+", line):
                continue
            if title := re.fullmatch("# Rules for `(.*)`", line):
                self.require_target(title[1])
            elif re.match(r"\| *Rule *\|", line):
                titles = _cells(line)
                trees.append([])
            elif line.startswith("|"):
                trees[-1].append(_markdown_row(dict(zip(titles, _cells(line), strict=True))))
            elif gap := re.fullmatch("[-*+] +`(.*)`:(.*)", line):
                _note_gaps(trees[-1], parsing.text_of(gap[1]), parsing.rules_in(tokens(gap[2])))
            else:
                notes.append(line)
        return self.program_of(notes, trees)


def _note_gaps(rows: Sequence[Row], column: str, runs: Iterable[range]) -> None:
    last = max(row.rule for row in rows)
    numbers = {number for run in runs for number in run[:last]}  # an edit may name a vast run
    for row in rows:
        if row.rule in numbers:
            row.gaps.add(column)


def _cells(line: str) -> list[str]:
    return [cell.strip().strip("`") for cell in line.split("|")[1:-1]]


def _markdown_row(cells: Mapping[str, str]) -> Row:
    (word,) = tokens(cells.get("Score") or cells["Prediction"])
    return Row(int(cells["Rule"]), cells["When"], parsing.value_of(word), cells.get("Adds"), set())


class CsvRunner(_TableRunner):
    def __init__(self, export: Export, model: Model, place: Place) -> None:
        header = export.text.lstrip().partition("\n")[0]
        if header and "conditions" not in header:
            cure = "To check its rows, give it as --data."
            raise OptionError(f"Cannot run {export.name}: it is not a table of rules. {cure}")
        super().__init__(export, model, place)

    def read(self, text: str) -> Program:
        try:
            table = pl.read_csv(text.encode(), infer_schema=False)
        except pl.exceptions.PolarsError:
            raise Unreadable("it is damaged") from None
        records = [record for record in table.iter_rows(named=True) if any(record.values())]
        notes = (note for record in records for note in _NOTE.findall(record.get("notes") or ""))
        trees = groupby(records, lambda record: record.get("tree"))
        rows = [list(map(self._row, own)) for _, own in trees]
        return self.program_of(map(str.strip, notes), rows)

    def _row(self, cells: Mapping[str, Any]) -> Row:
        # The apostrophe keeps a spreadsheet from running the cell, and is no part of it.
        when, adds = cells["conditions"].removeprefix("'"), cells.get("adds")
        gaps = set(map(parsing.text_of, parsing.items(tokens(cells["also_if_missing"] or ""))))
        answer = float(cells["score"]) if "score" in cells else self._answer(cells["prediction"])
        return Row(int(cells["rule"]), when, answer, adds and adds.removeprefix("'"), gaps)

    def _answer(self, cell: str) -> Any:
        """A cell has no type, so the model says whether its labels are text."""
        classes = self.model.classes
        if not classes or not isinstance(classes[0], str):
            return parsing.value_of(cell.lower())
        return cell if cell in classes else cell.removeprefix("'")
