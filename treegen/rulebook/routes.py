"""Which tests the notes after treegen's rules let a missing or an unseen value through.

The notes go by rule number, and an edit may have left numbers repeated, absent or shifted.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from treegen.rulebook.grammar import Worded
from treegen.rulebook.sheet import Branch, Note, Sheet

MOST_PUT_ON_TOP = 3  # rules added, with their figures, above rules that were then renumbered

Numbering = Mapping[Branch, int]
Routes = dict[Branch, list[Note]]


def numberings(sheet: Sheet) -> Iterator[Numbering]:
    """The numbers as written, and then what they may have been before a person renumbered them."""
    written = {branch: branch.number for branch in sheet.walk() if branch.number is not None}
    yield written
    if sheet.notes and list(written.values()) == list(range(1, len(written) + 1)):
        counted = [branch for branch in written if branch.evidence]
        for skipped in range(0 if len(counted) < len(written) else 1, MOST_PUT_ON_TOP + 1):
            yield {branch: number for number, branch in enumerate(counted[skipped:], 1)}


def routes(sheet: Sheet, numbering: Numbering) -> tuple[Routes, int]:
    """The notes that hold for each branch, and how many numbers name no test of their column."""
    is_nested = "each level" in sheet.says("use") or any(
        branch.is_nested and branch.evidence and branch.premises for branch in sheet.walk()
    )
    return (_by_span if is_nested else _by_number)(sheet, numbering)


def _tests(branch: Branch, column: str) -> list[Worded]:
    return [test for _, test in branch.tests() if test.column == column]


def _by_number(sheet: Sheet, numbering: Numbering) -> tuple[Routes, int]:
    bearers = defaultdict(list)
    for branch, number in numbering.items():
        bearers[number].append(branch)
    numbers = [None, *numbering.values(), None]
    places = {branch: place for place, branch in enumerate(numbering, 1)}

    def claim(branch: Branch) -> tuple[bool, int, int]:
        """Of several rules with one number, the first owner has figures and stands in sequence."""
        place, number = places[branch], numbering[branch]
        in_step = (numbers[place - 1] == number - 1) + (numbers[place + 1] == number + 1)
        return bool(branch.evidence), in_step, place

    found: Routes = defaultdict(list)
    idle, greatest = 0, max(bearers, default=0)
    for note in sheet.notes:
        for number in (n for run in note.runs for n in run[: max(0, greatest + 1 - run.start)]):
            owner = max(bearers[number], key=claim, default=None)
            tests = _tests(owner, note.column) if owner else []
            idle += not tests
            # A rule that was split in two has left both halves with its test.
            for branch in bearers[number] if tests else ():
                if branch is owner or _tests(branch, note.column) == tests:
                    found[branch].append(note)
    return found, idle


def _by_span(sheet: Sheet, numbering: Numbering) -> tuple[Routes, int]:
    """In the nested layout, a run of numbers names the branch that leads to just those rules."""
    branches = list(sheet.walk())
    spans: dict[Branch, tuple[int, int]] = {}
    for branch in reversed(branches):
        ends = [end for inner in branch.branches for end in spans.get(inner, ())]
        if ends := [numbering[branch]] if branch in numbering else ends:
            spans[branch] = min(ends), max(ends)
    by_column: dict[str, dict[tuple[int, int], Branch]] = defaultdict(dict)
    for branch in filter(spans.__contains__, branches):
        for _, test in branch.tests():
            by_column[test.column][spans[branch]] = branch
    found: Routes = defaultdict(list)
    idle = 0
    for note in sheet.notes:
        testing = by_column[note.column]
        for run in note.runs:
            span: tuple[int, int] | None = run.start, run.stop - 1
            if span not in testing:  # some of its rules were removed
                inside = (own for own in testing if own[0] in run and own[1] in run)
                span = max(inside, key=lambda own: own[1] - own[0], default=None)
            if span is None:
                idle += 1
            else:
                found[testing[span]].append(note)
    return found, idle
