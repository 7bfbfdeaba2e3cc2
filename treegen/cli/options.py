"""Command-line options made from the library's option classes, so that the two cannot drift."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Any

import typer

Command = Callable[..., None]


def with_options(*groups: type, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command an option for each field of `groups`, in a panel named by their docstrings.

    The command takes `**options`, and receives those that the user set to other than the default.
    """
    declared = [(g, part) for g in groups for part in fields(g) if part.name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            for _, part in declared:
                value = given.pop(part.name)
                if value not in (None, part.default, []):
                    given[part.name] = part.metadata.get("parse", lambda same: same)(value)
            command(**given)

        own = inspect.signature(command).parameters.values()
        parameters = [parameter for parameter in own if parameter.kind != parameter.VAR_KEYWORD]
        parameters += [_parameter(part, group.__doc__) for group, part in declared]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(part: Field[Any], panel: str | None) -> inspect.Parameter:
    rules = part.metadata
    as_text = "parse" in rules
    choices = f" One of: {', '.join(rules['choices'])}." if "choices" in rules else ""
    option = typer.Option(
        None if as_text else part.default,
        help=rules["help"] + choices,
        metavar=rules.get("metavar"),
        rich_help_panel=panel and panel.splitlines()[0].rstrip("."),
    )
    text = list[str] | None if rules.get("repeat") else str | None
    annotation = text if as_text else part.type
    return inspect.Parameter(
        part.name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=annotation
    )
