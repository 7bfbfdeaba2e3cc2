"""A file's lines as branches: flat IF/THEN rules, nested if/else, or a mix of the two."""

import codecs
import json
import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from treegen.base import limits
from treegen.base.errors import LimitError
from treegen.base.files import StrPath
from treegen.rulebook.grammar import MIRRORED, STRING, Garbled, text_of
from treegen.rulebook.headings import Headings
from treegen.rulebook.sheet import Branch, Conclusion, RulesError, Sheet
from treegen.rulebook.typed_tests import Token, literal, premise, scan, source

_NUMBERED = re.compile(r"(?i)rule\s+(\d{1,9})(?:\w*\s*[:.)]|\w*(?=\s|$))|\d{1,9}[.)]\s|[-*•]\s")
_LEAF = re.compile(rf'((?:{STRING}|[^"\[])*)\[rule (\d{{1,9}})(?:, (.*))?\]\s*(?:#.*)?')
_EVIDENCE = re.compile(
    r"(?:[\d,]+ rows?|no training rows|weight [\d.,e+-]+|[\d.]+% confidence"
    rf"|standard deviation \S+|(?:{STRING}|\S+) rate [\d.]+%)(?:$|[,;]| \(| +#)"
)
_OPENERS = ("if", "elif", "elseif", "elsif", "when")
_DEFAULTS = ("else", "otherwise", "always")
_STARTS_A_PIECE = ("then", "else", "otherwise", "elif", "if")
_UNFINISHED = ("and", "or", "not", "in", "is", "between", ",", "=", "!=", *MIRRORED)
LONGEST_SHOWN = 60
_EXAMPLE = "Write a rule as IF age <= 30 THEN bad, and start a comment with #"


def load_sheet(path: StrPath) -> Sheet:
    name = os.fsdecode(path)
    try:
        with Path(path).open("rb") as file:
            content = file.read(limits.MAX_RULES_BYTES + 1)
    except OSError as error:
        raise RulesError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    return sheet_of(content, name)


def sheet_of(content: bytes, name: str) -> Sheet:
    if len(content) > limits.MAX_RULES_BYTES:
        raise LimitError(
            f"{name} is over {limits.MAX_RULES_BYTES >> 20} MB, the limit for a file of rules. "
            "Use a smaller model, or the nested layout."
        )
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeError as error:
        line = content[: getattr(error, "start", 0)].count(b"\n") + 1
        raise RulesError(f"Line {line} of {name} is not UTF-8 text. Save it as UTF-8.") from None
    return _Reader(Sheet(name, text)).read()


class _Reader:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.headings = sheet, Headings(sheet)
        self.blocks = [(-1, sheet.top)]  # the branches that may yet get others, with their indents
        self.last: Branch | None = None
        self.lines_of_tests: list[tuple[int, str]] | None = None  # of `last`, until its THEN
        self.number: int | None = None  # for the next branch
        self.line = self.indent = self.n_rules = 0

    def read(self) -> Sheet:
        try:
            for line in re.split(r"\r\n?|\n", self.sheet.text):
                self.line += 1
                self.take(line)
            self.close(0)
        except Garbled as fault:
            raise self.sheet.mistake(self.line, str(fault)) from None
        except json.JSONDecodeError:
            raise self.sheet.mistake(self.line, f"this cannot be read. {_EXAMPLE}") from None
        if not self.sheet.top.branches:
            raise RulesError(f"{self.sheet.name} holds no rules. {_EXAMPLE}.")
        return self.sheet

    def take(self, line: str) -> None:
        text = line.strip()
        if not text or text[0] == "#":
            return
        if self.lines_of_tests is None:
            if self.headings.take(self.line, text):
                return
            if _EVIDENCE.match(text):
                if self.last:
                    self.last.evidence = self.last.evidence or text
                return
        self.indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        if numbered := _NUMBERED.match(text):
            self.number = int(numbered[1]) if numbered[1] else None
            text = text[numbered.end() :]
        leaf = _LEAF.fullmatch(text) if "[rule " in text else None
        text = leaf[1] if leaf else text
        for piece in _pieces(scan(text)):
            self.piece(text, piece)
        if leaf and self.last:
            self.last.number, self.last.evidence = int(leaf[2]), leaf[3] or "no figures"

    def piece(self, text: str, run: Sequence[Token]) -> None:
        """Part of a line, from one keyword to the next."""
        word = run[0].word
        if [token.word for token in run[1:2]] == ["="] and word not in _STARTS_A_PIECE:
            word = ""  # a column may be called `when` or `always`
        if word in _OPENERS:
            self.sheet.has_else_if |= word.startswith("el")
            self.open()
            self.lines_of_tests = []
            self.more_tests(text, run[1:])
        elif word in _DEFAULTS:
            self.open()
            self.after_tests(text, run[1:])
        elif word == "then":
            if not self.awaits_outcome:
                raise Garbled("this THEN has no IF before it. Remove it, or give it tests")
            self.after_tests(text, run[1:])
        elif self.lines_of_tests is not None:
            if not _goes_on(self.lines_of_tests, run):
                raise _stray(text, run, "Start it with AND or THEN")
            self.more_tests(text, run)
        elif self.awaits_outcome:
            self.conclude(text, run)
        elif word in ("and", "or"):
            raise Garbled(f"this {word.upper()} has no IF before it. Start the rule with IF")
        elif [token.word for token in run[1:2]] == ["="]:  # the last word of a block
            self.open()
            self.conclude(text, run)
        else:
            raise _stray(text, run, _EXAMPLE)

    @property
    def awaits_outcome(self) -> bool:
        return self.last is not None and self.last.conclusion is None

    def open(self) -> None:
        self.close(self.indent)
        self.last = Branch(self.line, number=self.number)
        self.number = None
        self.blocks[-1][1].branches.append(self.last)
        self.blocks.append((self.indent, self.last))

    def close(self, indent: int) -> None:
        """End the branches that a line so indented is not inside."""
        while self.blocks[-1][0] >= indent or self.lines_of_tests is not None:
            _, branch = self.blocks.pop()
            if not branch.branches:
                raise self.sheet.mistake(
                    branch.line, "this rule has no outcome. End it with THEN and an outcome"
                )

    def more_tests(self, text: str, run: Sequence[Token]) -> None:
        assert self.lines_of_tests is not None
        end = next((at for at, token in enumerate(run) if token.word == ":"), len(run))
        if end:
            self.lines_of_tests.append((self.line, source(text, run[:end])))
        if end < len(run):
            self.after_tests(text, run[end:])

    def after_tests(self, text: str, run: Sequence[Token]) -> None:
        assert self.last is not None
        if self.lines_of_tests == []:
            raise Garbled(f"this IF has no test. {_EXAMPLE}")
        for line, tests in _grouped(self.lines_of_tests or []):
            try:
                self.last.premises.append((line, premise(tests)))
            except Garbled as fault:
                raise self.sheet.mistake(line, str(fault)) from None
        self.lines_of_tests = None
        if run and run[0].word in (":", ","):
            self.last.is_nested, run = run[0].word == ":", run[1:]
        if run:
            self.conclude(text, run)

    def conclude(self, text: str, run: Sequence[Token]) -> None:
        assert self.last is not None
        words = [token.word for token in run]
        if "and" in words or "or" in words:
            raise Garbled(f"{source(text, run)!r} is not one outcome. Put tests before THEN")
        sign = next((at for at, word in enumerate(words) if at and word in ("=", "is")), None)
        if sign is None or words[sign - 1] in ("<", ">"):
            self.last.conclusion = Conclusion(self.line, None, literal(text, run))
        else:
            target = text_of(literal(text, run[:sign]))
            self.last.conclusion = Conclusion(self.line, target, literal(text, run[sign + 1 :]))
        self.blocks.pop()
        self.n_rules += 1
        if self.n_rules > limits.MAX_RULES:
            raise LimitError(
                f"{self.sheet.name} has over {limits.MAX_RULES:,} rules, the limit for a file of "
                "rules. Use a smaller model."
            )


def _goes_on(lines: list[tuple[int, str]], run: Sequence[Token]) -> bool:
    """Whether a line carries on from a rule's earlier lines of tests."""
    if not lines or run[0].word in (*_UNFINISHED, ")", ":"):
        return True
    words = [token.word for _, text in lines for token in scan(text)]
    return words[-1] in _UNFINISHED or words.count("(") > words.count(")")


def _stray(text: str, run: Sequence[Token], cure: str) -> Garbled:
    typed = source(text, run)
    keywords = ("if", "and", "then", "else", "elif", "otherwise")
    alike = [word for word in keywords if sorted(word) == sorted(run[0].word)]
    if nearest := alike or get_close_matches(run[0].word, keywords, n=1, cutoff=0.7):
        cure = f"Did you mean {nearest[0].upper()}?"
    shown = typed if len(typed) <= LONGEST_SHOWN else f"{typed[:LONGEST_SHOWN]}..."
    return Garbled(f"{shown!r} is no part of a rule. {cure}")


def _pieces(run: Sequence[Token]) -> list[list[Token]]:
    """A line cut before each keyword, less the commas and semicolons that end a clause."""
    pieces: list[list[Token]] = []
    for token in run:
        if token.word == "if" and pieces and [own.word for own in pieces[-1]] == ["else"]:
            pieces[-1] = [token._replace(word="elif")]
        elif not pieces or token.word in _STARTS_A_PIECE:
            if pieces and pieces[-1][-1].word in (",", ";"):
                pieces[-1].pop()
            pieces.append([token])
        else:
            pieces[-1].append(token)
    if pieces and pieces[-1][-1].word == ";":
        pieces[-1].pop()
    return [piece for piece in pieces if piece]


def _grouped(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """A rule's lines of tests, as groups that must all hold. An AND between lines parts two."""
    groups: list[tuple[int, str]] = []
    depth, is_open = 0, False
    for number, text in lines:
        run = scan(text)
        words = [token.word for token in run]
        if not depth and "or" in (words[0], words[-1]):
            return [(lines[0][0], " ".join(text for _, text in lines))]
        if not groups or is_open:
            groups.append((number, text))
        elif words[0] == "and" and not depth and not _lacks_upper_end(groups[-1][1]):
            groups.append((number, source(text, run[1:])))
        else:
            groups[-1] = groups[-1][0], f"{groups[-1][1]} {text}"
        depth += words.count("(") - words.count(")")
        if is_open := words[-1] == "and" and not depth and number != lines[-1][0]:
            groups[-1] = groups[-1][0], groups[-1][1][: run[-1].start - len(text)]
    return groups


def _lacks_upper_end(text: str) -> bool:
    words = [token.word for token in scan(text)]
    return len(words) > 2 and words[-2] == "between" and words[-3] not in ("<", "<=", "(", ",")
