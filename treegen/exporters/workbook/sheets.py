"""The sheets Score, Rules and Guide."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from treegen.base.errors import UnsupportedError
from treegen.exporters.code.evidence import evidence
from treegen.exporters.code.typed.fields import expects
from treegen.exporters.plan import Plan
from treegen.exporters.workbook import numbers
from treegen.exporters.workbook.cells import (
    LONGEST_FORMULA,
    LONGEST_TEXT,
    THIS_ROW,
    Cell,
    Formula,
    letters,
)
from treegen.exporters.workbook.package import (
    GUIDE,
    LAST_HEADING,
    RULES,
    SCORE,
    Sheet,
    Style,
    workbook,
)
from treegen.exporters.workbook.reading import UNREADABLE, UNSEEN, Readers
from treegen.exporters.workbook.routing import Routes
from treegen.exporters.workbook.stamping import UNSTAMPED
from treegen.model.model import Model
from treegen.schema import Label
from treegen.words import captions, phrasing, recipes

MOST_COLUMNS, MOST_ROWS = 16_384, 1_048_576
READY_ROWS = 1_000  # that have formulas; fewer if they would come to more cells than these:
READY_CELLS = 60_000
SPARE_COLUMNS = 500  # for those of a pasted table that the model never met
FIRST_COLUMN_ROW = 12  # of the Guide's list of columns
RULE_WIDTH, EXPECTS_WIDTH, LINE_HEIGHT = 80, 70, 15


class Heading(NamedTuple):
    """A column of formulas."""

    title: str
    formula: str
    style: Style = Style.OUTPUT
    width: float = 0


def export(model: Model) -> bytes:
    if model.ensemble is not None:
        raise UnsupportedError(
            "A workbook holds one tree or one rule list: spreadsheets round sums, so an "
            "ensemble would not be exact. Use another format, or learn a single tree."
        )
    plan = Plan(model)
    scorer = _Scorer(plan)
    sheets = [scorer.sheet(), _rules(plan), _guide(plan, scorer), scorer.readers.sheet]
    _check_limit(max(len(sheet.rows) for sheet in sheets), MOST_ROWS, "rows in a sheet")
    return workbook(sheets)


def _check_limit(needed: int, most: int, things: str) -> None:
    if needed > most:
        raise UnsupportedError(
            f"Excel takes {most:,} {things}, and this model needs {needed:,}. "
            "Learn a smaller model, or use another format."
        )


class _Scorer:
    """From the left: the outputs, hidden columns of working, any problem, and the user's table."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.readers = plan, Readers()
        self.first_read = 4 + len(plan.model.classes)
        first_step = self.first_read + len(plan.inputs)
        cells = {own.place: _here(at) for at, own in enumerate(plan.inputs, self.first_read)}
        self.routes = Routes(plan, cells, first_step)
        self.first_input = first_step + len(self.routes.steps) + 1
        _check_limit(self.first_input + len(plan.inputs) - 1, MOST_COLUMNS, "columns")
        last = self.first_input + len(plan.model.features) + SPARE_COLUMNS
        self.last_input = min(last, MOST_COLUMNS)
        unseen, problem = self._remarks()
        self.headings = [*self._outputs(), unseen, *self._working(), problem]
        longest = max(len(own.formula.replace(THIS_ROW, str(MOST_ROWS))) for own in self.headings)
        _check_limit(longest, LONGEST_FORMULA, "characters in a formula")
        self.ready_rows = max(10, min(READY_ROWS, READY_CELLS // len(self.headings)))

    def sheet(self) -> Sheet:
        inputs = self.plan.inputs
        widths = [own.width or _width([own.title]) for own in self.headings]
        widths += [_width([own.name], least=12) for own in inputs]
        sheet = Sheet(SCORE, widths, heights={1: 22}, gridlines=True)
        sheet.hidden = range(self.first_read, self.first_input - 1)
        sheet.frozen, sheet.selected = (1, 1), f"{letters(self.first_input)}1"
        titles = [Cell(own.title, Style.HEADING) for own in self.headings]
        sheet.add(*titles, *(Cell(own.name, Style.INPUT_HEADING) for own in inputs))
        formulas = [Cell(Formula(own.formula), own.style) for own in self.headings]
        for _ in range(self.ready_rows):
            sheet.add(*formulas)
        return sheet

    @property
    def _row(self) -> str:
        return f"{_here(self.first_input)}:{_here(self.last_input)}"

    def _unless_empty(self, formula: str, otherwise: str = '""') -> str:
        return f"IF(COUNTA({self._row})=0,{otherwise},{formula})"

    def _outputs(self) -> list[Heading]:
        classes, rule = self.plan.model.classes, _here(2)

        def from_rules(column: int) -> str:
            own = f"{RULES}!${letters(column)}$2:${letters(column)}${len(leaves) + 1}"
            return f'IF({rule}="","",INDEX({own},{rule}))'

        leaves = self.plan.leaves().nodes
        routed = f'IF({_here(self.first_input - 1)}="",{self.routes.rule},NA())'
        width = _width(["prediction", *map(str, classes)], least=14)
        shares = enumerate(map(phrasing.as_typed, classes), 5)
        return [
            Heading("prediction", from_rules(3), Style.ANSWER, width),
            Heading("rule", self._unless_empty(routed)),
            *(
                Heading(f"probability_{own}", from_rules(at), Style.OUTPUT_SHARE)
                for at, own in shares
            ),
        ]

    def _working(self) -> list[Heading]:
        found = []
        for row, column in enumerate(self.plan.inputs, FIRST_COLUMN_ROW):
            read = self.readers.formula(column, f"INDEX({self._row},{GUIDE}!$B${row})")
            found.append(Heading(f"read: {column.name}", self._unless_empty(read)))
        steps = enumerate(self.routes.steps, 1)
        return found + [Heading(f"step {at}", self._unless_empty(step)) for at, step in steps]

    def _remarks(self) -> list[Heading]:
        count = max(len(self.plan.inputs), 1)
        read = f"{_here(self.first_read)}:{_here(self.first_read + count - 1)}"
        names = f"{GUIDE}!$A${FIRST_COLUMN_ROW}:$A${FIRST_COLUMN_ROW + count - 1}"
        places = names.replace("$A$", "$B$")
        faulty = f"MATCH({UNREADABLE},{read},0)"
        fault = f'IF(ISNUMBER(INDEX({places},{faulty})),"Cannot read ","Needs one column named ")'
        unseen = f'IFERROR(INDEX({names},MATCH({UNSEEN},{read},0)),"")'
        problem = f'IFERROR({fault}&INDEX({names},{faulty}),"")'
        if not self.plan.inputs:
            unseen = problem = '""'
        invitation = 'IF(ROW()=2,"Paste or type rows here →","")'
        return [
            Heading("unseen", self._unless_empty(unseen), width=14),
            Heading(LAST_HEADING, self._unless_empty(problem, invitation), Style.PROBLEM, 36),
        ]


def _here(column: int) -> str:
    return f"${letters(column)}{THIS_ROW}"


def _width(texts: Sequence[str], least: int = 8) -> float:
    return min(max(least, 1.1 * max(map(len, texts), default=0) + 3), 40)


def _height(text: str, width: int) -> float:
    """Excel does not fit a row to wrapped text until it is edited."""
    return min(LINE_HEIGHT * max(1, math.ceil(len(text) / width)) + 4, 409)


def _label(label: Label) -> Label:
    return label if isinstance(label, str | bool) else float(numbers.typed(label))


def _rules(plan: Plan) -> Sheet:
    model, (nodes, scores, labels) = plan.model, plan.leaves()
    classes, regions = model.classes, dict(model.outline().rules())
    titles = [f"P({phrasing.as_typed(label)})" for label in classes]
    widths = [7, RULE_WIDTH, _width(list(map(str, classes)), 14), 22]
    sheet = Sheet(RULES, [*widths, *(_width([title]) for title in titles)], heights={1: 22})
    when = "When (the first rule that fits decides)" if model.rules else "When"
    rest = (Cell(title, Style.HEADING) for title in ["Prediction", "In training", *titles])
    sheet.add(Cell("Rule", Style.HEADING), Cell(when, Style.LEFT_HEADING), *rest)
    for place, (node, seen) in enumerate(zip(nodes.tolist(), evidence(plan), strict=True)):
        if node not in regions:
            words = "no row can reach this rule"
        elif model.rules and place and not regions[node]:
            words = "otherwise"
        else:
            words = _shortened(phrasing.region(regions[node], model.features, missing=True))
        exact = [numbers.exactly(score) for score in scores[place].tolist()]
        answer = exact.pop() if labels is None else _label(classes[labels[place]])
        row = sheet.add(
            Cell(place + 1, Style.ENTRY),
            Cell(words, Style.WORDS),
            Cell(answer, Style.ENTRY),
            Cell(seen or None, Style.ENTRY),
            *(Cell(share, Style.ENTRY_SHARE) for share in exact),
        )
        sheet.heights[row] = _height(words, RULE_WIDTH)
    return sheet


def _shortened(words: str) -> str:
    """Words that only describe need not be whole. A character may count twice."""
    return words if len(words) < LONGEST_TEXT // 2 else words[: LONGEST_TEXT // 2 - 1] + "…"


def _guide(plan: Plan, scorer: _Scorer) -> Sheet:
    model, first = plan.model, letters(scorer.first_input)
    widths = [_width([own.name for own in plan.inputs], least=20), 16, EXPECTS_WIDTH]
    sheet = Sheet(GUIDE, widths, heights={1: 30}, frozen=(0, 0), selected="A1")
    sheet.add(Cell(f"Predict {phrasing.as_typed(model.target.name)}", Style.TITLE))
    sheet.add(Cell(f"{captions.describe(model)}, {captions.origin(model)}", Style.REMARK))
    for line in (
        None,
        f"Paste your table, with its headings, into cell {first}1 of the sheet {SCORE}.",
        "Columns are found by their names, in any order, and the others are ignored.",
        f"{scorer.ready_rows:,} rows have formulas. For more, select columns A to "
        f"{letters(scorer.first_input - 1)} of the last one, and fill down.",
        f"An empty cell is missing. {recipes.GAPS_FAIL} A wholly empty row is skipped.",
        "A cell that cannot be read gives #N/A, and is named under problem.",
        "A category that training never saw gets an answer, and is named under unseen.",
        None,
    ):
        sheet.add(Cell(line))
    sheet.add(
        *(Cell(title, Style.LEFT_HEADING) for title in ("Column", "Place in table", "Expects"))
    )
    headings = f"{SCORE}!${first}$1:${letters(scorer.last_input)}$1"
    for row, column in enumerate(plan.inputs, FIRST_COLUMN_ROW):
        named, words = f"EXACT({headings},$A${row})", _shortened(expects(column))
        place = f"SUMPRODUCT({named}*COLUMN({headings}))-COLUMN({SCORE}!${first}$1)+1"
        found = Formula(f'IF(SUMPRODUCT({named}*1)=1,{place},"not found once")')
        sheet.add(*(Cell(own, Style.WORDS) for own in (column.name, found, words)))
        sheet.heights[row] = _height(words, EXPECTS_WIDTH)
    sheet.add()
    sheet.add(Cell(UNSTAMPED, Style.REMARK))
    return sheet
