"""The Jinja skeletons of generated files."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

_PACKAGE = Path(__file__).parent
# A wheel holds the templates inside the package, and a checkout holds them beside it.
_FOLDER = next(p for p in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if p.is_dir())


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def render(template: str, /, **context: Any) -> str:
    """Fill a template. Only `*.html.j2` escapes by itself; other quoting is the caller's work."""
    return _environment().get_template(template).render(context)
