"""What a column expects, in words, for the header of an export."""

import datetime
import re

from treegen.reading import GAP_WORDS, MONTHS, Form, Reading
from treegen.schema import Feature
from treegen.words import phrasing

MOST_SPELLINGS = 4
_EXAMPLE_DAY = datetime.date(2024, 1, 31)
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def expectation(feature: Feature, in_full: bool = False) -> str | None:
    """Such as `rate: 50% or 0.5; -999 is missing`. None for a column of plain values.

    It is one line of printable text, in which the user's words are in JSON's quotes if need be.
    """
    reading = feature.reading
    if reading is None:
        return None
    clauses = [examples(feature)] if examples(feature) else []
    shown = reading.spellings if in_full else reading.spellings[:MOST_SPELLINGS]
    clauses += [f"{phrasing.quoted(text)} is {phrasing.value(known)}" for text, known in shown]
    if len(reading.spellings) > len(shown):
        clauses.append(f"and {len(reading.spellings) - len(shown):,} more such spellings")
    if marks := own_marks(feature):
        clauses.append(f"{' or '.join(map(_shown, marks))} is missing")
    return f"{phrasing.name(feature.name)}: {'; '.join(clauses)}" if clauses else None


def own_marks(feature: Feature) -> list[str]:
    """Gap words are missing in any column that holds no text, so they go without saying."""
    marks = feature.reading.missing if feature.reading else ()
    return [mark for mark in marks if feature.holds_text or mark.lower() not in GAP_WORDS]


def examples(feature: Feature) -> str:
    """A number or date as training spelt them and as a program would, or else nothing."""
    reading = feature.reading
    if reading is None:
        return ""
    if reading.date_layouts:
        spelt = [spell_date(_EXAMPLE_DAY, layout) for layout in reading.date_layouts[:3]]
        return " or ".join(map(_shown, [*spelt, _EXAMPLE_DAY.isoformat()]))
    if not (reading.forms or reading.thousands or reading.decimal == ","):
        return ""
    form = usual_form(reading)
    digits = "1250" if reading.thousands else "50"
    digits += ".5" if reading.decimal == "," else ""
    number = float(digits + ("e-2" if form.percent else ""))
    plain = phrasing.number(-number if form.negative else number)
    return f"{_shown(spell_digits(digits, reading, form))} or {plain}"


def usual_form(reading: Reading) -> Form:
    """The form that shows a column's currency, unit or % sign."""
    return min(reading.forms, key=lambda form: form.negative, default=Form())


def spell_digits(digits: str, reading: Reading, form: Form) -> str:
    """Digits such as 1250.5, with a reading's marks and within one of its forms."""
    whole, point, fraction = digits.partition(".")
    if reading.thousands:
        whole = f"{int(whole):,}".replace(",", reading.thousands[0])
    decimal = (reading.decimal or ".") if point else ""
    return f"{form.before}{whole}{decimal}{fraction}{form.after}"


def spell_date(day: datetime.date, layout: str) -> str:
    """A day in a layout. `strftime` would follow the machine's language."""
    ending = {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10 if day.day // 10 != 1 else 0, "th")
    parts = {
        "%d": f"{day.day:02}",
        "%m": f"{day.month:02}",
        "%Y": f"{day.year:04}",
        "%y": f"{day.year % 100:02}",
        "%b": MONTHS[day.month - 1][:3].title(),
        "%a": _WEEKDAYS[day.weekday()],
        "%o": ending,
    }
    return re.sub("%.", lambda field: parts[field[0]], layout)


def _shown(text: str) -> str:
    plain = text.isprintable() and text == text.strip() and not re.search(r'[";#|`\\]|\bor\b', text)
    return text if text and plain else phrasing.quoted(text)
