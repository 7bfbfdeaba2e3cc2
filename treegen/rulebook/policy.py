"""A file of rules, held against a table: a tree, or rules in order."""

from dataclasses import dataclass

from treegen.base.errors import LimitError
from treegen.dataset import Dataset
from treegen.logic.cubes import TooHard
from treegen.logic.partitions import tree_of
from treegen.model.conditions import narrowed
from treegen.model.tree import Tree
from treegen.rulebook.binding import Binder
from treegen.rulebook.flattening import Written, flattened
from treegen.rulebook.review import Review
from treegen.rulebook.routes import numberings, routes
from treegen.rulebook.sheet import Sheet


@dataclass(frozen=True)
class Policy:
    """The first rule that holds decides, and one holds for any row.

    If no two overlap and tests can part them, `tree` has a leaf for each rule, in the same order,
    and no figures yet. Otherwise it is None, and just the last rule has no conditions.
    """

    rules: tuple[Written, ...]
    tree: Tree | None = None


def policy_of(sheet: Sheet, dataset: Dataset, open_gaps: bool = False) -> Policy:
    binder = Binder(sheet, dataset.features, dataset.target)
    try:
        rules = _as_numbered(binder)
    except TooHard:
        raise LimitError(f"{sheet.name} is too large to check. Use a smaller model.") from None
    if not sheet.is_list and (policy := _as_tree([rule for rule in rules if not rule.is_hole])):
        return policy
    review = Review(rules, binder, dataset)
    rules = review.settled(open_gaps)
    if (len(rules) == 1 or not sheet.is_list) and (policy := _as_tree(rules)):
        return policy
    rules = [rule._replace(region=narrowed({}, rule.region.values())) for rule in rules]
    if rules[-1].region:  # no row gets this far, but the last rule keeps its tests for its reasons
        rules.append(Written(rules[-1].line, {}, review.commonest))
    return Policy(tuple(rules))


def _as_tree(rules: list[Written]) -> Policy | None:
    if (found := tree_of([rule.region for rule in rules])) is None:
        return None
    return Policy(tuple(rules[place] for place in found[1]), found[0])


def _as_numbered(binder: Binder) -> list[Written]:
    """The rules, with the notes at the end read by the numbering that they fit best."""
    sheet = binder.sheet
    tried: list[tuple[tuple[bool, int], list[Written]]] = []
    for numbering in numberings(sheet):
        noted, idle = routes(sheet, numbering)
        rules = flattened(binder, noted)
        own = [rule for rule in rules if rule.branch in numbering and rule.has_figures]
        was_renumbered = len(own) < len(sheet.conclusions()) or idle or sheet.is_exclusive
        if not (sheet.notes and was_renumbered) and not tried:
            return rules
        is_whole = sheet.is_exclusive and _as_tree(own) is not None
        if is_whole and not idle:
            return rules
        tried.append(((not is_whole, idle), rules))
    return min(tried, key=lambda pair: pair[0])[1]
