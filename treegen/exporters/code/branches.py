"""One tree or rule list as `if` statements, in rule order."""

from collections.abc import Callable

from treegen.exporters.code.conditions import LONGEST_INLINE_SET, Speller
from treegen.exporters.code.language import Language
from treegen.logic.tidying import Forks
from treegen.model.conditions import Among
from treegen.model.outline import Branch, Outline

# Compilers limit nesting. Past this level the largest branch goes last, where it needs no test of
# its own, so that a tree nests at most log2 of its leaves deeper.
DEEPEST_IN_ORDER = 16


def nested_ifs(outline: Outline, speller: Speller, leaf: Callable[[int, str], str]) -> list[str]:
    """The body of a function. `leaf` spells a node's statement at an indent.

    That statement leaves the function, so no `else` is needed.
    """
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
            lines.append(leaf(node, indent))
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


def remarked(language: Language, indent: str, code: str, remark: str) -> str:
    """Code with a comment beside it or, if there is no room, above it."""
    comment = language.comment.format(remark)
    line = f"{indent}{code}{language.before_comment}{comment}"
    return line if language.fits(line) else f"{indent}{comment}\n{indent}{code}"


def _opening(branch: Branch, speller: Speller, indent: str) -> str:
    language, tests = speller.language, branch.conditions
    if len(tests) == 1:
        code = language.open_if.format(language.either.join(speller.options(tests[0])))
        if language.fits(indent + code):
            is_hidden = speller.hides_missing(tests[0])
            remark = "or is missing" if isinstance(tests[0], Among) else "or missing"
            return remarked(language, indent, code, remark) if is_hidden else indent + code
    joint, parts = _parts(branch, speller, LONGEST_INLINE_SET)
    if len(parts) <= 2 and not language.fits(indent + language.open_if.format(joint.join(parts))):
        joint, parts = _parts(branch, speller, longest_set=0)
    return _wrapped(joint, parts, language, indent)


def _parts(branch: Branch, speller: Speller, longest_set: int) -> tuple[str, list[str]]:
    """A branch's test, as its outermost operator and the operands."""
    language, parts = speller.language, []
    for test in branch.conditions:
        options = speller.options(test, longest_set)
        if len(options) == 1:
            is_text = speller.features[test.feature].holds_text  # which may hold any words
            parts += options if is_text else options[0].split(language.both)
        elif len(branch.conditions) == 1:
            return language.either, options
        else:
            parts.append(f"({language.either.join(options)})")
    return language.both, parts


def _wrapped(joint: str, parts: list[str], language: Language, indent: str) -> str:
    test, inner = joint.join(parts), indent + language.indent
    line = indent + language.open_if.format(test)
    # Formatters would break a short test inside its own brackets, which reads no better.
    has_brackets = len(parts) <= 2 and (test.startswith("(") or test.endswith(")"))
    if language.fits(line) or has_brackets:
        return line
    if not language.fits(inner + test):
        test = f"\n{inner}{joint.lstrip()}".join(parts)
    above, below = language.open_long_if
    return f"{indent}{above}\n{inner}{test}\n{indent}{below}"
