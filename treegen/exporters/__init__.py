"""Writing a model as text. Each format is a module with `export`, imported when first used."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from treegen.base.errors import OptionError, suggest

if TYPE_CHECKING:
    from treegen.model.model import Model


class Format(NamedTuple):
    module: str
    suffix: str
    style: bool = False  # whether the module writes several formats, and is told which


FORMATS = {
    "rules": Format("text.rules", ".txt"),
    "json": Format("text.rules_json", ".json"),
    "python": Format("code.python", ".py"),
    "sql": Format("sql", ".sql"),
    "dot": Format("picture.dot", ".dot"),
    "svg": Format("picture.graphviz", ".svg", style=True),
    "png": Format("picture.graphviz", ".png", style=True),
    "markdown": Format("text.rule_table", ".md", style=True),
    "csv": Format("text.rule_table", ".csv", style=True),
    "classes": Format("text.per_class", ".txt"),
    "sympy": Format("text.symbolic", ".py", style=True),
    "latex": Format("text.symbolic", ".tex", style=True),
}


def export(model: "Model", to: str, **options: Any) -> Any:
    """The model as text in the format `to`, one of FORMATS. Only "png" gives bytes."""
    from treegen.model.model import require_model

    require_model(model)
    if to not in FORMATS:
        raise OptionError(f"Unknown format {to!r}. {suggest(to, FORMATS)}")
    write = import_module(f"{__name__}.{FORMATS[to].module}").export
    leading = (model, to) if FORMATS[to].style else (model,)
    _check_keywords(write, len(leading), to, options)
    return write(*leading, **options)


def _check_keywords(write: Callable[..., Any], skip: int, to: str, given: dict[str, Any]) -> None:
    from inspect import Parameter, signature

    parameters = list(signature(write).parameters.values())[skip:]
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters):
        return
    known = [parameter.name for parameter in parameters]
    for keyword in given:
        if keyword not in known:
            cure = suggest(keyword, known) if known else "It takes none."
            raise OptionError(f"The {to} format has no option {keyword!r}. {cure}")
