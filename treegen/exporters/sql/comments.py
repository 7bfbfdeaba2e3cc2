"""What an export says of itself. The user's text in it stays a comment, in SQL and in Jinja."""

import json
import re
from collections.abc import Mapping

from treegen.base.wording import counted
from treegen.exporters.plan import Plan
from treegen.words import captions, phrasing

# A space parts these pairs, which open or close a comment, a Jinja tag or a variable of Spark's.
_ACTIVE = re.compile(r"\*(?=/)|/(?=\*)|\$(?=\{)|\{(?=[{%#])")
_RENAMES = re.compile(r"(?:^-- |/\* )treegen rename=(\{[^{}]*\})", re.MULTILINE)


def comment(text: str, block: bool) -> str:
    """A block comment is safe wherever an expression is pasted. `text` is one printable line."""
    text = _ACTIVE.sub(r"\g<0> ", text)
    return f"/* {text} */" if block else f"-- {text}"


def outcomes(plan: Plan) -> list[str]:
    """For each leaf of a lone tree, its answer and the training rows that stand behind it."""
    figures = captions.Leaves(plan.model, 0)
    lines = []
    for node in plan.leaves().nodes.tolist():
        weight = figures.weights[node]
        if figures.by_class:
            answer = figures.words[figures.best[node]]
            right = phrasing.rounded(figures.evidence[node][figures.best[node]])
            total = sum(figures.evidence[node])
            evidence = f"{right} of {phrasing.rounded(total)}"
            evidence += " by weight" if figures.weighted else f" {'row' if total == 1 else 'rows'}"
        else:
            answer = phrasing.rounded(figures.outputs[node][0])
            evidence = counted(figures.rows[node], "row") if figures.rows else figures.size(node)
        lines.append(f"{answer}: {evidence if weight else 'no training rows'}")
    return lines


def renames_mark(renames: Mapping[str, str]) -> str:
    """JSON in which nothing needs to be made safe, so that `renames_in` can read it back."""
    text = json.dumps(renames)[1:-1]
    escaped = re.sub(r"[*${}]", lambda found: f"\\u{ord(found[0]):04x}", text)
    return f"treegen rename={{{escaped}}}"


def renames_in(sql: str) -> dict[str, str]:
    """The table's name for each column of the model that an export was told to rename."""
    found = _RENAMES.search(sql)
    return json.loads(found[1]) if found else {}
