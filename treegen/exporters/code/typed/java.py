"""The model as a Java class."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, count

from treegen.base.errors import UnsupportedError
from treegen.exporters.code.typed.language import TypedLanguage, filled, listed
from treegen.exporters.code.typed.literals import Literals, shortest, utf16_escape
from treegen.exporters.code.typed.naming import check_name, check_package, words
from treegen.exporters.code.typed.scorer import Scorer
from treegen.model.model import Model

# A literal holds 65,535 bytes, and a character takes up to six.
LONGEST_STRING = 10_000
# A method holds 65,535 bytes too. Each column, class and packed string takes its share of one.
MOST_COLUMNS = 3_000  # where a column of categories counts as five
MOST_NODES = 2_000_000

KEYWORDS = words(
    """abstract assert boolean break byte case catch char class const continue default do double
    else enum extends false final finally float for goto if implements import instanceof int
    interface long native new null package private protected public return short static strictfp
    super switch synchronized this throw throws transient true try void volatile while _"""
)
_NO_CLASS_NAMES = KEYWORDS | words(
    """permits record sealed var yield Arrays Boolean Double HashMap Integer LinkedHashMap List
    LocalDate Long Map Math Object Pattern Row String System Values"""
)
_literal = Literals("Double.POSITIVE_INFINITY", is_plain=lambda c: " " <= c <= "~")


def _in_ascii(comment: str) -> str:
    """javac may not expect UTF-8, and it reads a backslash and u as an escape even in comments."""
    paired = re.sub(r"\\\\|\\(?=u|[^ -~])", r"\\\\", comment)
    return re.sub(r"[^ -~]", lambda found: utf16_escape(found[0]), paired)


def _packed_numbers(helper: str, values: Sequence[float]) -> str:
    parts = filled(list(map(shortest, values)), LONGEST_STRING)
    return listed(f"{helper}(", [f'"{part}"' for part in parts], ")", 50)


def _packed_texts(values: Sequence[str]) -> str:
    used = set("".join(values))
    separator = next(mark for mark in chain("|~^", map(chr, count())) if mark not in used)
    whole = separator.join(values)
    parts = [whole[at : at + LONGEST_STRING] for at in range(0, len(whole), LONGEST_STRING)]
    return listed("texts(", list(map(_literal, [separator, *parts])), ")", 50)


JAVA = TypedLanguage(
    title="Java",
    template="model.java.j2",
    literal=_literal,
    reserved=KEYWORDS,
    ascii_names=True,
    safe=_in_ascii,
    types={
        "int": "int",
        "long": "long",
        "float": "double",
        "bool": "boolean",
        "str": "String",
        "row": "Row",
        "values": "Values",
        "places": "Map<String, Integer>",
        "spellings": "Map<String, String>",
    },
    packers={
        "int": partial(_packed_numbers, "integers"),
        "float": partial(_packed_numbers, "doubles"),
        "str": _packed_texts,
    },
    constant="private static final {type} {name} = {value};",
    reads={
        "number": "row.{member}",
        "text": "text(row.{member})",
        "boolean": "flag(row.{member})",
        "date": "digits(row.{member})",
    },
    text_equals="{}.equals({})",
    text_differs="!{}.equals({})",
    is_nan="Double.isNaN({})",
    is_null="{}.isEmpty()",
    is_not_null="!{}.isEmpty()",
)


def export(model: Model, class_name: str = "Model", package: str | None = None) -> str:
    check_name("class name", class_name, JAVA, _NO_CLASS_NAMES)
    check_package(package, JAVA, KEYWORDS)
    _check_size(model)
    return Scorer(model, JAVA).text(class_name=class_name, package=package)


def _check_size(model: Model) -> None:
    features = [model.features[place] for place in model.used]
    columns = len(model.classes) + sum(1 if feature.ordered else 5 for feature in features)
    nodes = sum(len(t) + len(t.leaves) * t.value.shape[1] // 2 + len(t.keys) for t in model.trees)
    texts = chain(model.classes, *((f.name, *f.categories, *f.aliases) for f in features))
    if columns > MOST_COLUMNS:
        limit = f"{MOST_COLUMNS:,} columns and classes, where a column of categories counts as five"
    elif nodes > MOST_NODES * 2:
        limit = f"about {MOST_NODES:,} nodes"
    elif any(len(str(text)) > LONGEST_STRING for text in texts):
        limit = f"names and categories of up to {LONGEST_STRING:,} characters"
    else:
        return
    raise UnsupportedError(
        f"Java limits a method or a literal to 64 kB, so one class has room for {limit}. "
        "Learn a smaller model, or use another format."
    )
