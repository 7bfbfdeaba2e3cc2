"""Reading the rules merged by outcome, of which a row must fit exactly one."""

from treegen.roundtrip.runners import parsing
from treegen.roundtrip.runners.followed import FollowedRunner
from treegen.roundtrip.runners.program import Fork, Outcome, Program
from treegen.roundtrip.runners.runner import Unreadable
from treegen.schema import Label

Words = list[str]


class ClassRunner(FollowedRunner):
    def read(self, text: str) -> Program:
        notes, fill_lines, cases = self._parts(text)
        program, fills = parsing.program_for(notes), parsing.fills_in(fill_lines)
        known, fork = self.known(program, text), Fork(exclusive=False)
        last = [label for label, own in cases.items() if own == [["otherwise"]]]
        if len(last) > 1:
            raise Unreadable("it has more than one 'otherwise'")
        for label in sorted(cases, key=lambda label: label in last):
            stated = (words for words in cases[label] if words != ["never"])
            premises = [parsing.premise_of(words, known, fills) for words in stated]
            outcome = program.add(Outcome(label))
            fork.branches += [(tests, outcome) for tests in premises]
            if label not in last:
                program.formulas[label] = [*premises]
        program.trees.append(fork)
        return program

    def _parts(self, text: str) -> tuple[list[str], list[Words], dict[Label, list[Words]]]:
        """The notes, the sentences on missing values, and each label's cases."""
        notes, fills = [], []
        cases: dict[Label, list[Words]] = {}
        own: list[Words] = []
        for line in map(parsing.uncommented, text.split("\n")):
            match words := parsing.tokens(line):
                case []:
                    pass
                case ["Reading" | "Known", ":", *_]:
                    notes.append(line)
                case ["If", *_]:
                    fills.append(words)
                case [target, "=", label]:
                    self.require_target(target)
                    own = cases.setdefault(parsing.value_of(label), [])
                case ["if" | "or", *premise] if cases:
                    own.append(premise)
                case ["and", *_] if own:
                    own[-1] += words
                case ["always" | "never" | "otherwise"] if cases:
                    own.append(words)
                case _:
                    raise Unreadable(f"{line.strip()!r} is no part of an outcome")
        return notes, fills, cases
