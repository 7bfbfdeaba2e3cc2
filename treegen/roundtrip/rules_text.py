"""Reading the rules export, flat or nested, as a person who follows it to the letter would."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from treegen.roundtrip import parsing
from treegen.roundtrip.parsing import tokens
from treegen.roundtrip.program import Fork, Outcome, Program, Test, Unreadable

_TREE = re.compile(r"^Tree \d+.*\n=+$", re.MULTILINE)
_LEAF = re.compile(r'((?:"(?:[^"\\]|\\.)*"|[^"\[])*)  \[rule (\d+)(.*)\]')

Noted = set[tuple[str, int, int]]  # each a column, and the first and last of a run of rules


def read(text: str) -> Program:
    text, _, categories = text.replace("\r\n", "\n").partition("\nKnown categories\n")
    _, heading, body = text.split("\n\n", 2)
    program = parsing.program_for(heading.split("\n"))
    known = {name: parsing.categories_of(parsing.items(w)) for name, w in _notes(categories)}
    reader = _Reader(program, known)
    for section in _TREE.split(body)[1:] if program.combine else [body]:
        section, _, unseen = section.partition("\nUnseen categories\n")
        section, _, missing = section.partition("\nMissing values\n")
        notes = _noted(missing), _noted(unseen)
        lines = list(filter(str.strip, section.split("\n")))
        if re.fullmatch(r"Rule \d+", lines[0]):
            program.trees.append(reader.flat(lines, notes, "try the rules in order" in heading))
        else:
            program.trees.append(reader.nested(lines, notes))
    return program


def _notes(text: str) -> Iterator[tuple[str, list[str]]]:
    """The lines `column: words` that follow a note's opening sentence."""
    for line in filter(str.strip, text.split("\n")[1:]):
        name, _, *words = tokens(line)
        yield parsing.text_of(name), words


def _noted(text: str) -> Noted:
    """From lines such as `age: rules 1-3, 7`."""
    runs = ((name, run.split("-")) for name, w in _notes(text) for run in parsing.items(w[1:]))
    return {(name, int(ends[0]), int(ends[-1])) for name, ends in runs}


class _Reader:
    def __init__(self, program: Program, known: dict[str, frozenset[Any]]) -> None:
        self.program, self.known = program, known
        # A test recurs in every rule under it.
        self.test = cache(lambda words: parsing.test_of(tokens(words), known))
        self.widened = cache(self._widened)

    def _widened(self, test: Test, missing: bool, unseen: bool) -> Test:
        """A test, with the odd values that the notes let through."""
        if unseen and not test.negated:
            test = test._replace(values=self.known[test.column] - test.values, negated=True)
        return test._replace(missing=test.missing or missing)

    def flat(self, lines: list[str], notes: tuple[Noted, Noted], in_order: bool) -> Fork:
        missing, unseen = (
            {
                (name, n)
                for name, low, high in runs
                for n in range(low, min(high, low + len(lines)) + 1)
            }
            for runs in notes
        )
        fork, rule, tests = Fork(exclusive=not in_order), 0, list[Test]()
        for place, line in enumerate(lines):
            keyword, _, rest = line.strip().partition(" ")
            if keyword in ("IF", "AND"):
                test = self.test(rest)
                key = test.column, rule
                tests.append(self.widened(test, key in missing, key in unseen))
            elif keyword == "Rule":
                rule, tests = int(rest), []
            elif keyword == "THEN":
                evidence = "".join(lines[place + 1 : place + 2])
                fork.branches.append((tests, self.outcome(rest, rule, evidence)))
            elif keyword not in ("OTHERWISE", "ALWAYS") and not line.startswith(" " * 7):
                raise Unreadable(f"{line!r} is no part of a rule")
        return fork

    def nested(self, lines: list[str], notes: tuple[Noted, Noted]) -> Fork:
        top = Fork(exclusive=False)
        # The open branches: the fork that holds what follows, the tests, and the rules so far.
        path: list[tuple[Fork, list[Test], list[int]]] = [(top, [], [])]

        def close(depth: int) -> None:
            while len(path) > depth + 1:
                inner, tests, rules = path.pop()
                run = rules[0], rules[-1]
                tests = [self.widened(t, *((t.column, *run) in n for n in notes)) for t in tests]
                path[-1][0].branches.append((tests, inner))
                path[-1][2].extend(run)

        for line in lines:
            words = line.lstrip(" ")
            close((len(line) - len(words)) // 4)
            if leaf := _LEAF.fullmatch(words):
                path[-1][0].branches.append(([], self.outcome(leaf[1], int(leaf[2]), leaf[3])))
                path[-1][2].append(int(leaf[2]))
            else:
                path.append((Fork(exclusive=False), self.premise(words), []))
        close(0)
        return top

    def premise(self, line: str) -> list[Test]:
        match tokens(line):
            case ["else", ":"]:
                return []
            case ["if" | "elif", *words, ":"]:
                parts = parsing.split(words, "and")
                return [parsing.test_of(p[1:-1] if p[0] == "(" else p, self.known) for p in parts]
        raise Unreadable(f"{line!r} is neither a test nor an outcome")

    def outcome(self, conclusion: str, rule: int, evidence: str) -> int:
        match tokens(conclusion):
            case [_, "=", word] if not self.program.combine:
                outcome = parsing.outcome_of(parsing.value_of(word), rule, evidence)
            case ["vote", "for", word]:
                outcome = Outcome(parsing.value_of(word))
            case ["add", word]:
                outcome = Outcome(float(word))
            case ["add", *words]:
                figures = parsing.figures_of(" ".join(words))
                outcome = Outcome({label: float(figure) for label, figure in figures.items()})
            case _:
                raise Unreadable(f"{conclusion!r} is not an outcome")
        return self.program.add(outcome)
