"""The body of the function that takes a row down one tree or rule list."""

from collections.abc import Iterator

from treegen.exporters.code.python.spelling import Speller, literal, reader, sequence
from treegen.logic.tidying import Forks
from treegen.model.conditions import Among, Condition
from treegen.model.influence import leaf_shifts
from treegen.model.model import Model
from treegen.model.outline import Branch
from treegen.words import captions, phrasing

# Python nests at most 100 blocks, and its compiler recurses once per elif. Past these sizes a
# tree returns early and carries on with its largest branch, so it nests within log2 of its leaves.
DEEPEST_IF_ELSE = 12
MOST_ELIFS = 600
# For a value that is tested more than once. A name per type keeps type checkers content.
_VARIABLES = {"_number": "x", "_text": "text", "_code": "code", "_boolean": "flag", "_date": "day"}


class TreeWriter:
    def __init__(self, model: Model, index: int, speller: Speller, shifts: bool) -> None:
        self.model, self.speller = model, speller
        self.outline, self.leaves = model.outline(index), captions.Leaves(model, index)
        self.forks = Forks(self.outline)
        self.shifts = leaf_shifts(model, index) if shifts else None
        widest = max(map(len, self.forks.branches.values()), default=0)
        depth = 1 if self.outline.flat else int(self.outline.tree.depths.max())
        self.plain = depth <= DEEPEST_IF_ELSE and depth * widest <= MOST_ELIFS

    def lines(self) -> Iterator[str]:
        stack: list[str | tuple[int, str]] = [(self.forks.root, "    ")]
        while stack:
            step = stack.pop()
            if isinstance(step, str):
                yield step
            elif step[0] in self.forks.branches:
                stack += reversed(list(self.fork(*step)))
            else:
                yield f"{step[1]}return {self.leaf(step[0])}"

    def fork(self, node: int, indent: str) -> Iterator[str | tuple[int, str]]:
        """A node's lines, with its children and their indents in between."""
        *tested, rest = self.in_order(self.forks.branches[node])
        if self.outline.flat:
            premises = [self.rule_premise(branch, indent) for branch in tested]
        else:
            tests = [branch.conditions[0] for branch in tested]
            subject = self.subject(tests[0])
            premises = [self.speller.test(test, subject) for test in tests]
            if subject.endswith(")") and "".join(premises).count(subject) > 1:
                variable = _VARIABLES[reader(self.model.features[tests[0].feature])]
                yield f"{indent}{variable} = {subject}"
                premises = [self.speller.test(test, variable) for test in tests]
        for place, (branch, premise) in enumerate(zip(tested, premises, strict=True)):
            remark = "" if self.outline.flat else _remark(branch.conditions[0], premise)
            yield f"{indent}{'elif' if place and self.plain else 'if'} {premise}:{remark}"
            yield branch.node, indent + "    "
        if self.plain:
            remark = "" if self.outline.flat else _remark(rest.conditions[0], "")
            yield f"{indent}else:{remark}"
        yield rest.node, indent + "    " * self.plain

    def in_order(self, branches: list[Branch]) -> list[Branch]:
        """The branch that needs no test goes last."""
        if self.outline.flat:
            return branches
        if self.plain:
            return sorted(branches, key=lambda branch: _is_catch_all(branch.conditions[0]))
        largest = max(reversed(branches), key=lambda branch: self.outline.leaf_counts[branch.node])
        return [*(branch for branch in branches if branch is not largest), largest]

    def subject(self, test: Condition) -> str:
        """An ensemble or rule list is given a row that is already read. A tree reads as it goes."""
        feature = self.model.features[test.feature]
        cell = f"row[{literal(feature.name)}]"
        if self.model.ensemble or self.outline.flat:
            return cell
        return f"{'float' if feature.kind == 'number' else reader(feature)}({cell})"

    def rule_premise(self, branch: Branch, indent: str) -> str:
        tests = [self.speller.test(test, self.subject(test)) for test in branch.conditions]
        if len(line := phrasing.joined(tests)) <= 88 or len(tests) == 1:
            return line
        return f"(\n{indent}    " + phrasing.joined(tests, f"\n{indent}    and ") + f"\n{indent})"

    def leaf(self, node: int) -> str:
        leaves = self.leaves
        if not leaves.by_class:
            answer = repr(leaves.outputs[node][0])
        elif leaves.combine == "mean":
            answer = self.shares(node)
        else:
            answer = literal(self.model.target.classes[leaves.best[node]])
        if leaves.combine is None:
            number = self.outline.rule_numbers[node]
            return f"{number}, {answer}" + (f", {self.shares(node)}" if leaves.by_class else "")
        if self.shifts is None:
            return answer
        moves = [
            f"{literal(self.model.features[feature].name)}: {self.moves(shift.tolist())}"
            for feature, shift in self.shifts[node].items()
        ]
        return f"{answer}, {{{', '.join(moves)}}}"

    def shares(self, node: int) -> str:
        """Probabilities, as fractions of whole counts where they are; Python folds these."""
        counts, shares = self.leaves.values[node], self.leaves.outputs[node]
        total = sum(counts)
        whole = total < 1e12 and all(count.is_integer() for count in counts)
        parts = [
            f"{count:.0f} / {total:.0f}" if whole and 0 < share < 1 else repr(share)
            for count, share in zip(counts, shares, strict=True)
        ]
        return sequence(parts)

    def moves(self, shift: list[float]) -> str:
        return sequence(list(map(repr, shift))) if self.leaves.by_class else repr(shift[0])


def _is_catch_all(test: Condition) -> bool:
    return test.negated if isinstance(test, Among) else test.missing


def _remark(test: Condition, premise: str) -> str:
    """A comment on the odd values that take a branch, unless its test shows them."""
    unseen = isinstance(test, Among) and test.negated
    missing = test.missing and "None" not in premise and "isnan" not in premise
    odd = ["unseen"] * unseen + ["missing"] * missing
    return f"  # also if {' or '.join(odd)}" if odd else ""
