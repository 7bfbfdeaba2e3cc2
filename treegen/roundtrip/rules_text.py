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


def read(text: str) -> Program:
    text, _, categories = text.replace("\r\n", "\n").partition("\nKnown categories\n")
    _, heading, body = text.split("\n\n", 2)
    program = parsing.program_for(heading.split("\n"))
    known = {name: parsing.categories_of(words) for name, words in _notes(categories)}
    reader = _Reader(program, known)
    for section in _TREE.split(body)[1:] if program.combine else [body]:
        section, _, notes = section.partition("\nMissing values\n")
        gaps = {name: sorted(map(_run, words)) for name, words in _notes(notes)}
        lines = [line for line in section.split("\n") if line.strip()]
        if lines[0].startswith("Rule ") and lines[0][5:].isdecimal():
            in_order = "try the rules in order" in heading
            program.trees.append(reader.flat(lines, gaps, in_order))
        else:
            program.trees.append(reader.nested(lines, gaps))
    return program


def _notes(text: str) -> Iterator[tuple[str, list[str]]]:
    """The lines `column: item, item` that follow a note's opening sentence."""
    for line in filter(str.strip, text.split("\n")[1:]):
        name, _, *words = tokens(line)
        yield parsing.text_of(name), list(parsing.items(words))


def _run(word: str) -> tuple[int, int]:
    first, _, last = word.partition("-")
    return int(first), int(last or first)


class _Reader:
    def __init__(self, program: Program, known: dict[str, frozenset[Any]]) -> None:
        self.program, self.known = program, known
        self.test = cache(lambda line: parsing.test_of(tokens(line), known))

    def flat(self, lines: list[str], gaps: dict[str, list[Any]], in_order: bool) -> Fork:
        fork, rule, tests = Fork(exclusive=not in_order), 0, list[Test]()
        for place, line in enumerate(lines):
            keyword, _, rest = line.strip().partition(" ")
            if keyword in ("IF", "AND"):
                test = self.test(rest)
                runs = gaps.get(test.column, ())
                at = bisect_right(runs, (rule + 1,))
                tests.append(Test(*test[:4], True) if at and rule <= runs[at - 1][1] else test)
            elif keyword == "Rule":
                rule, tests = int(rest), []
            elif keyword == "THEN":
                evidence = "".join(lines[place + 1 : place + 2])
                fork.branches.append((tests, self.outcome(rest, rule, evidence)))
            elif keyword not in ("OTHERWISE", "ALWAYS") and not line.startswith(" " * 7):
                raise Unreadable(f"{line!r} is no part of a rule")
        return fork

    def nested(self, lines: list[str], gaps: dict[str, list[Any]]) -> Fork:
        noted = {(name, run) for name, runs in gaps.items() for run in runs}
        top = Fork(exclusive=False)
        # The open branches: the fork that holds what follows, the tests, and the rules so far.
        path: list[tuple[Fork, list[Test], list[int]]] = [(top, [], [])]

        def close(depth: int) -> None:
            while len(path) > depth + 1:
                inner, tests, rules = path.pop()
                run = rules[0], rules[-1]
                tests = [t._replace(missing=t.missing or (t.column, run) in noted) for t in tests]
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
