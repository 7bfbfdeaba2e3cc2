"""A tree or a rule list as one CASE."""

from collections.abc import Mapping, Sequence

from treegen.exporters.sql import values
from treegen.exporters.sql.inputs import Inputs
from treegen.model.outline import Branch, Outline

Tests = tuple[list[str], ...]  # all must hold, and each is a list of alternatives


class Cases:
    """Writes one tree with any results at its leaves.

    At each node one branch continues the same CASE as further arms, and only the others nest.
    That branch is the one for missing values where it can be, since NULL fails every test.
    """

    def __init__(self, outline: Outline, inputs: Inputs, nesting: int) -> None:
        self._flat, self._inputs, self._nesting = outline.flat, inputs, nesting
        self.leaves: list[int] = outline.tree.leaves.tolist()
        nodes = range(1 if outline.flat else len(outline.tree))
        self._branches = {node: found for node in nodes if (found := outline.branches(node))}
        self._tests: dict[int, Tests] = {}

    def write(self, results: Sequence[str], comments: Sequence[str] = ()) -> str:
        """`results` holds SQL for each leaf, in order, and `comments` what is to follow each."""
        if len(set(results)) == 1:
            return results[0]
        if comments:
            results = [f"{sql}  {comment}" for sql, comment in zip(results, comments, strict=True)]
        settled = dict(zip(self.leaves, results, strict=True))
        if self._flat:
            *rules, default = self._branches[0]
            arms = [(_all_of(self._test(rule)), settled[rule.node]) for rule in rules]
            return values.case(arms, settled[default.node])
        return "\n".join(self._lines(settled, self._settle(settled)))

    def _settle(self, settled: dict[int, str]) -> dict[int, int]:
        """Add each node whose leaves all agree, and give the least nesting that the rest need."""
        needs: dict[int, int] = {}
        for node, branches in reversed(self._branches.items()):
            below = {settled.get(child) for _, child in branches}
            if len(below) == 1 and (only := below.pop()) is not None:
                settled[node] = only
            else:
                *others, deepest = sorted([needs.get(child, 0) for _, child in branches])
                needs[node] = max(deepest, others[-1] + 1) if others else deepest
        return needs

    def _lines(self, settled: Mapping[int, str], needs: Mapping[int, int]) -> list[str]:
        lines = ["CASE"]
        stack: list[str | tuple[int, int, Tests]] = ["END", (0, 1, ())]
        while stack:
            step = stack.pop()
            if isinstance(step, str):
                lines.append(step)
                continue
            node, depth, given = step
            margin = "  " * depth
            if node in settled:
                opening = _when(given, margin) if given else f"{margin}ELSE"
                lines.append(f"{opening} {settled[node]}")
                continue
            branches = self._branches[node]
            last = _continuation(branches, needs, self._nesting - depth)
            stack.append((last, depth, given))
            for branch in reversed(branches):
                child = branch.node
                if child == last or (last in settled and settled.get(child) == settled[last]):
                    continue
                tests = given + self._test(branch)
                # With no room left to nest, a subtree's arms each repeat the tests above them.
                if child in settled or depth == self._nesting:
                    stack.append((child, depth, tests))
                else:
                    stack += [
                        f"{margin}END",
                        (child, depth + 1, ()),
                        f"{_when(tests, margin)} CASE",
                    ]
        return lines

    def _test(self, branch: Branch) -> Tests:
        if branch.node not in self._tests:
            self._tests[branch.node] = tuple(map(self._inputs.test, branch.conditions))
        return self._tests[branch.node]


def _continuation(branches: Sequence[Branch], needs: Mapping[int, int], room: int) -> int:
    missing = next(child for (condition,), child in branches if condition.missing)
    if all(needs.get(child, 0) <= room for _, child in branches if child != missing):
        return missing
    return max((child for _, child in branches), key=lambda c: (needs.get(c, 0), c == missing))


def _when(tests: Tests, margin: str) -> str:
    return f"{margin}WHEN {_all_of(tests)} THEN".replace("\n", "\n" + margin)


def _all_of(tests: Tests) -> str:
    if len(tests) == 1:
        return " OR ".join(tests[0])
    return " AND ".join(f"({' OR '.join(test)})" if test[1:] else test[0] for test in tests)
