"""Reading the rules export, flat or nested, as a person who follows it to the letter would."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from treegen.exporters.text.rules import GAPS, KNOWN, NOTES, PASSED, USES
from treegen.roundtrip.runners import parsing
from treegen.roundtrip.runners.followed import FollowedRunner
from treegen.roundtrip.runners.parsing import tokens
from treegen.roundtrip.runners.program import Fork, Outcome, Program, Test
from treegen.roundtrip.runners.runner import Unreadable
from treegen.words.recipes import BY_HAND

_TREE = re.compile(r"^Tree \d+(?:, for .*)?\n=+$", re.MULTILINE)
_LEAF = re.compile(r'((?:"(?:[^"\\]|\\.)*"|[^"\[])*)  \[rule (\d+)(?:, (.*))?\]')
_NO_TEST = ("OTHERWISE", "ALWAYS")
# Each kind of line in a flat rule, and the kinds that it may come after.
_FOLLOWS = {
    "Rule": ("THEN", "figures"),
    **dict.fromkeys(("IF", *_NO_TEST), ("Rule",)),
    "AND": ("IF", "AND"),
    "THEN": ("IF", "AND", *_NO_TEST),
    "figures": ("THEN",),
}

Noted = set[tuple[str, int, int]]  # each a column, and the first and last of a run of rules


class RulesRunner(FollowedRunner):
    def read(self, text: str) -> Program:
        return _read(text)


def _read(text: str) -> Program:
    # Editors change line ends, and leave spaces before them.
    written = (line.rstrip(" \t\r") for line in text.split("\n"))
    text = "\n".join([line for line in written if not line.lstrip().startswith("#")]).lstrip()
    text, _, categories = text.partition(f"\n{KNOWN}\n")
    title, heading, body = text.split("\n\n", 2)
    use, program = _heading(heading)
    layout = "nested" if use == "nested" else "flat"
    known = {name: tuple(map(parsing.value_of, parsing.items(w))) for name, w in _notes(categories)}
    reader = _Reader(program, known, title.removeprefix("Rules for "))
    stray, *sections = _TREE.split(body) if program.combine else ["", body]
    if stray.strip():
        raise Unreadable(f"{stray.strip().splitlines()[0]!r} is no part of a tree")
    for section in sections:
        section, _, unseen = section.partition(f"\n{NOTES['unseen'].format(PASSED[layout])}\n")
        section, _, missing = section.partition(f"\n{NOTES['missing'].format(PASSED[layout])}\n")
        notes = _noted(missing), _noted(unseen)
        lines = list(filter(None, section.split("\n")))
        if layout == "flat":
            program.trees.append(reader.flat(lines, notes, use == "list"))
        else:
            program.trees.append(reader.nested(lines, notes))
    return parsing.complete(program)


def _heading(text: str) -> tuple[str, Program]:
    """Which of USES the heading states, and how it combines trees."""
    uses, rest = [], []
    for line in text.split("\n"):
        key, _, words = line.partition(" ")
        if key == "Use:" and words.strip() in USES.values():
            uses += [use for use in USES if USES[use] == words.strip()]
        elif key not in ("Model:", "Origin:", "Stamp:") and (key, words.strip()) != ("Gaps:", GAPS):
            rest.append(line)
    program = parsing.program_for(rest)
    (use,) = uses
    return use, program


def _notes(text: str) -> Iterator[tuple[str, list[str]]]:
    """The lines `column: words` of a note."""
    for line in filter(None, text.split("\n")):
        match tokens(line):
            case [name, ":", *words]:
                yield parsing.text_of(name), words
            case _:
                raise Unreadable(f"{line!r} is no part of a note")


def _noted(text: str) -> Noted:
    """From lines such as `age: rules 1-3, 7`."""
    runs = ((name, run.split("-")) for name, w in _notes(text) for run in parsing.items(w[1:]))
    return {(name, int(ends[0]), int(ends[-1])) for name, ends in runs}


class _Reader:
    def __init__(self, program: Program, known: dict[str, tuple[Any, ...]], target: str) -> None:
        self.program, self.known, self.target = program, known, target
        # A test recurs in every rule under it.
        self.test = cache(lambda words: parsing.test_of(tokens(words), known))
        self.widened = cache(self._widened)

    def _widened(self, test: Test, missing: bool, unseen: bool) -> Test:
        """A test, with the odd values that the notes let through."""
        if unseen and not test.negated:
            test = test._replace(
                values=frozenset(self.known[test.column]) - test.values, negated=True
            )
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
        fork = Fork(exclusive=not in_order)
        rule, tests, previous = 0, list[Test](), "figures"
        for place, line in enumerate(lines):
            keyword, _, rest = line.lstrip().partition(" ")
            if keyword not in _FOLLOWS and line.startswith(" " * 7):
                keyword = "figures"
            if previous not in _FOLLOWS.get(keyword, ()) or (keyword in _NO_TEST and rest):
                raise Unreadable(f"{line!r} is no part of a rule, or is out of place")
            if keyword in ("IF", "AND"):
                test = self.test(rest)
                key = test.column, rule
                tests.append(self.widened(test, key in missing, key in unseen))
            elif keyword == "Rule":
                rule, tests = int(rest), []
            elif keyword == "THEN":
                after = "".join(lines[place + 1 : place + 2])
                evidence = after.lstrip() if after.startswith(" " * 7) else ""
                fork.branches.append((tests, self.outcome(rest, rule, evidence)))
            previous = keyword
        if previous not in _FOLLOWS["Rule"]:
            raise Unreadable(f"rule {rule} has no THEN")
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
                path[-1][0].branches.append(
                    ([], self.outcome(leaf[1], int(leaf[2]), leaf[3] or ""))
                )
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
            case [target, "=", word] if not self.program.combine:
                if target != self.target:
                    raise Unreadable(
                        f"rule {rule} is for {target}, and the title for {self.target}"
                    )
                stated = evidence.removesuffix(BY_HAND)
                outcome = parsing.outcome_of(parsing.value_of(word), rule, stated)
            case ["vote", "for", word] if self.program.combine == "vote":
                outcome = Outcome(parsing.value_of(word))
            case ["add", word]:
                outcome = Outcome(float(word))
            case ["add", *words]:
                figures = parsing.figures_of(" ".join(words))
                outcome = Outcome({label: float(figure) for label, figure in figures.items()})
            case _:
                raise Unreadable(f"{conclusion!r} is not an outcome")
        return self.program.add(outcome)
