"""Reading the LaTeX export, by turning its displays into the words that the rules use."""

import re
from collections.abc import Sequence
from typing import Any

from treegen.exporters.text.latex import BEST_OTHER, TOTALS, best
from treegen.roundtrip.runners import parsing
from treegen.roundtrip.runners.followed import FollowedRunner
from treegen.roundtrip.runners.program import Outcome, Program
from treegen.roundtrip.runners.runner import Unreadable

_PART = re.compile(r"\\\[(?P<display>.*?)\\\]|\\noindent(?P<note>.*?)\\par\b|(?P<stray>\S+)")
_PIECE = re.compile(r"\\text\{((?:\\.|[^{}\\]|\{[^{}]*\})*)\}|\\[a-z]+|\\.|&")
_ESCAPE = re.compile(r"\\text([a-z]+)\{\}|\\(.)|\{(.)\}")
_CHARACTERS = {"backslash": "\\", "asciicircum": "^", "asciitilde": "~"}
_CHARACTERS |= {"less": "<", "greater": ">", "bar": "|"}
_WORDS = {r"\land": "and", r"\lor": "or", r"\le": "<=", r"\ge": ">=", r"\{": "(", r"\}": ")"}
_WORDS |= {r"\in": "in", r"\notin": "not in", r"\top": "always", r"\bot": "never"}
_NEXT_CASE = r"\\"
_CONSTANTS = {"c": "classes", "b": "base", "w": "weights", "o": "offsets"}

Words = list[str]
Cases = list[tuple[Words, list[Words]]]  # for each display of cases, its subject and its cases


class LatexRunner(FollowedRunner):
    def read(self, text: str) -> Program:
        notes, tables, equations = _parts(text)
        program = parsing.program_for(notes)
        program.states_probabilities = False
        fills = parsing.fills_in(words for words in equations if words[0] == "If")
        equations = [words for words in equations if words[0] != "If"]
        if equations:
            self._combine(program, equations, len(tables))
        for number, (subject, cases) in enumerate(tables, 1):
            if subject != [f"t_{{{number}}}", "="]:
                self.require_target(subject[0])
            sides = [parsing.split(case, "&") for case in cases]
            stated = (words[1:] if words[0] == "if" else words for _, words in sides)
            premises = [parsing.premise_of(w, {}, fills) for w in stated if w != ["never"]]
            match subject:
                case [_, "="]:
                    outcomes = [_outcome(words, program) for words, _ in sides]
                    program.add_rules(list(zip(premises, outcomes, strict=True)))
                case [_, "=", label, r"\iff"]:
                    program.formulas[parsing.value_of(label)] = [*premises]
                case _:
                    raise Unreadable(f"{' '.join(subject)!r} cannot be followed")
        return program

    def _combine(self, program: Program, equations: list[Words], n_trees: int) -> None:
        """Follow the equations that make the answer of the trees."""
        if len(equations) < 2 or equations[-2][0] not in ("s", "s_k"):
            raise Unreadable("it does not total its trees as treegen now does. Export it again")
        *constants, total, (target, _, *answer) = equations
        self.require_target(target)
        for letter, _, *words in constants:
            setattr(program, _CONSTANTS[letter], _values(words))
        turns = len(program.base) or 1
        sizes = {"trees": n_trees, "rounds": n_trees // turns, "turns": turns}
        kinds = [kind for kind, latex in TOTALS.items() if _says(total, latex % sizes)]
        if not kinds or bool(program.base) != (kinds[0] in ("turns", "sum")):
            raise Unreadable("its total does not go with its trees")
        if not _follow_answer(program, kinds[0], answer):
            raise Unreadable(f"its answer, {' '.join(answer)!r}, cannot be followed")


def _follow_answer(program: Program, total: str, answer: Words) -> bool:
    """Put the way of answering into the program, and tell whether it is a known one."""
    if not program.classes:
        links = {("sum", "s"): "identity", ("sum", r"\exp(s)"): "exp", ("mean", "s"): "mean"}
        program.combine = links.get((total, "".join(answer)))
        return program.combine is not None
    combines = {"votes": "vote", "shares": "mean", "turns": "softmax", "sum": "logistic"}
    program.combine = combines[total]
    match answer:
        case [winner, "if", score, sign, cut, ",", "else", *rest]:
            number = int(winner.removeprefix("c_").strip("{}"))
            program.bar = program.classes[number - 1], sign, float(cut)
            others = f"c_{{{3 - number}}}" if len(program.classes) == 2 else BEST_OTHER
            return _says(rest, others) and score == ("s" if total == "sum" else f"s_{{{number}}}")
    return _says(answer, best(program.weights, program.offsets))


def _parts(text: str) -> tuple[list[str], Cases, list[Words]]:
    """The notes, the displays of cases, and the other displays."""
    text = " ".join(re.sub(r"(\\.)|%.*", r"\1", text).split())
    notes, tables, equations = [], Cases(), []
    for part in _PART.finditer(text):
        if part["stray"]:
            raise Unreadable(f"{part['stray']!r} is no part of a display")
        if part["note"]:
            notes.append(_unescaped(part["note"]))
        elif found := re.fullmatch(r"(.*?)\\begin\{cases\}(.*)\\end\{cases\} ?", part["display"]):
            subject, cases = _words(found[1]), parsing.split(_words(found[2]), _NEXT_CASE)
            if subject == ["(", "continued", ")"]:
                tables[-1][1].extend(cases)
            else:
                tables.append((subject, cases))
        else:
            equations.append(_words(part["display"]))
    return notes, tables, equations


def _words(latex: str) -> Words:
    def in_words(piece: re.Match[str]) -> str:
        words = _WORDS.get(piece[0], piece[0]) if piece[1] is None else _unescaped(piece[1])
        return f" {words} "

    latex = re.sub(r"\\\\ ?& ?\\qquad ?\{\}", "", latex)  # a case that goes on in the next line
    latex = re.sub(r" ?\\times 10\^\{(-?\d+)\}", r"e\1", latex)
    return parsing.tokens(_PIECE.sub(in_words, latex))


def _unescaped(latex: str) -> str:
    return _ESCAPE.sub(lambda found: found[2] or found[3] or _CHARACTERS[found[1]], latex)


def _says(words: Sequence[str], latex: str) -> bool:
    return "".join(words) == "".join(_words(latex))


def _values(words: Words) -> list[Any]:
    """One value, or several in brackets."""
    listed = words[1:-1] if words[0] == "(" else words
    return list(map(parsing.value_of, parsing.items(listed)))


def _outcome(words: Words, program: Program) -> Outcome:
    if words[0] == "(":
        return Outcome(dict(zip(program.classes, _values(words), strict=True)))
    (answer,) = _values(words)
    return Outcome(answer)
