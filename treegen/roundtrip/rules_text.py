"""Reading the rules export, flat or nested, as a person who follows it to the letter would."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import Any

from treegen.roundtrip import parsing
from treegen.roundtrip.parsing import tokens
from treegen.roundtrip.program import Fork, Outcome, Program, Test, Unreadable

_TREE = re.compile(r"^Tree \d+.*\n=+$", re.MULTILINE)
_LEAF = re.compile(r'((?:"(?:[^"\\]|\\.)*"|[^"\[])*)  \[rule (\d+)(.*)\]')

Run = tuple[int, int]  # a first and a last rule


def read(text: str) -> Program:
    text, _, categories = text.replace("\r\n", "\n").partition("\nKnown categories\n")
    _, heading, body = text.split("\n\n", 2)
    program = parsing.program_for(heading.split("\n"))
    known = {
        name: parsing.categories_of(parsing.items(words)) for name, words in _notes(categories)
    }
    reader = _Reader(program, known)
    for section in _TREE.split(body)[1:] if program.combine else [body]:
        section, _, unseen = section.partition("\nUnseen categories\n")
        section, _, missing = section.partition("\nMissing values\n")
        reader.noted = {"missing": _rule_runs(missing), "unseen": _rule_runs(unseen)}
        lines = [line for line in section.split("\n") if line.strip()]
        if lines[0].startswith("Rule ") and lines[0][5:].isdecimal():
            in_order = "try the rules in order" in heading
            program.trees.append(reader.flat(lines, in_order))
        else:
            program.trees.append(reader.nested(lines))
    return program


def _notes(text: str) -> Iterator[tuple[str, list[str]]]:
    """The lines `column: words` that follow a note's opening sentence."""
    for line in filter(str.strip, text.split("\n")[1:]):
        name, _, *words = tokens(line)
        yield parsing.text_of(name), words


def _rule_runs(note: str) -> dict[str, list[Run]]:
    """For each column, the runs in words such as `rules 1-3, 7`."""
    ends = {
        name: [run.split("-") for run in parsing.items(words[1:])] for name, words in _notes(note)
    }
    return {name: sorted((int(run[0]), int(run[-1])) for run in ends[name]) for name in ends}


class _Reader:
    def __init__(self, program: Program, known: dict[str, frozenset[Any]]) -> None:
        self.program, self.known = program, known
        self.test = cache(lambda line: parsing.test_of(tokens(line), known))
        self.noted: dict[str, dict[str, list[Run]]] = {}  # for the tree being read

    def amended(self, test: Test, run: Run, exactly: bool) -> Test:
        """A test with what the notes say of it: those that name just this run, or that cover it."""
        for odd, by_column in self.noted.items():
            runs = by_column.get(test.column, ())
            at = bisect_right(runs, run if exactly else (run[0] + 1,))
            if not at or not (runs[at - 1] == run if exactly else run[0] <= runs[at - 1][1]):
                continue
            column, intervals, values, negated, missing = test
            if odd == "unseen" and not negated:
                values, negated = self.known[column] - values, True
            test = Test(column, intervals, values, negated, missing or odd == "missing")
        return test

    def flat(self, lines: list[str], in_order: bool) -> Fork:
        fork, rule, tests = Fork(exclusive=not in_order), 0, list[Test]()
        for place, line in enumerate(lines):
            keyword, _, rest = line.strip().partition(" ")
            if keyword in ("IF", "AND"):
                tests.append(self.amended(self.test(rest), (rule, rule), exactly=False))
            elif keyword == "Rule":
                rule, tests = int(rest), []
            elif keyword == "THEN":
                evidence = "".join(lines[place + 1 : place + 2])
                fork.branches.append((tests, self.outcome(rest, rule, evidence)))
            elif keyword not in ("OTHERWISE", "ALWAYS") and not line.startswith(" " * 7):
                raise Unreadable(f"{line!r} is no part of a rule")
        return fork

    def nested(self, lines: list[str]) -> Fork:
        top = Fork(exclusive=False)
        # The open branches: the fork that holds what follows, the tests, and the rules so far.
        path: list[tuple[Fork, list[Test], list[int]]] = [(top, [], [])]

        def close(depth: int) -> None:
            while len(path) > depth + 1:
                inner, tests, rules = path.pop()
                run = rules[0], rules[-1]
                tests = [self.amended(test, run, exactly=True) for test in tests]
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
