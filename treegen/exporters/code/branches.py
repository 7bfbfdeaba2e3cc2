"""One tree or rule list as `if` statements, in rule order."""

from collections.abc import Mapping

from treegen.exporters.code.conditions import Speller
from treegen.logic.tidying import Forks
from treegen.model.outline import Branch, Outline

# Compilers limit nesting. Past this level the largest branch goes last, where it needs no test of
# its own, so that a tree nests at most log2 of its leaves deeper.
DEEPEST_IN_ORDER = 16


def nested_ifs(outline: Outline, speller: Speller, leaves: Mapping[int, str]) -> list[str]:
    """The body of a function. Each leaf's statement leaves it, so no `else` is needed."""
    language, forks = speller.language, Forks(outline)
    lines: list[str] = []
    stack: list[str | tuple[int, int]] = [(forks.root, 1)]  # lines, and nodes with their levels
    while stack:
        step = stack.pop()
        if isinstance(step, str):
            lines.append(step)
            continue
        node, level = step
        indent, branches = language.indent * level, forks.branches.get(node)
        if branches is None:
            lines.append(indent + leaves[node])
            continue
        if level > DEEPEST_IN_ORDER:
            branches = sorted(branches, key=lambda branch: outline.leaf_counts[branch.node])
        stack.append((branches[-1].node, level))
        for branch in branches[-2::-1]:
            if language.close_if:
                stack.append(indent + language.close_if)
            stack.append((branch.node, level + 1))
            stack.append(_opening(branch, speller, indent))
    return lines


def _opening(branch: Branch, speller: Speller, indent: str) -> str:
    language = speller.language
    if len(branch.conditions) == 1:
        (test,) = branch.conditions
        line = indent + language.open_if.format(language.either.join(speller.options(test)))
        return line + language.remark.format("or missing") if speller.hides_missing(test) else line
    tests = [
        f"({language.either.join(options)})" if len(options) > 1 else options[0]
        for options in map(speller.options, branch.conditions)
    ]
    line = indent + language.open_if.format(language.both.join(tests))
    if len(line) <= language.width:
        return line
    above, below = language.open_long_if
    new_line = f"\n{indent}{language.indent}"
    stacked = (new_line + language.both.lstrip()).join(tests)
    return f"{indent}{above}{new_line}{stacked}\n{indent}{below}"
