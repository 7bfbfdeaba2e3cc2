"""The Jinja skeletons of generated files."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from treegen.base.files import cache_folder
from treegen.version import __version__

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package, and a checkout holds them beside it.
_FOLDER = next(p for p in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if p.is_dir())


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiled templates, kept if possible: compiling them is a tenth of a small build."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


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
        bytecode_cache=_Compiled(str(cache_folder() / f"templates-{__version__}")),
    )


def render(template: str, /, **context: Any) -> str:
    """Fill a template. Only `*.html.j2` escapes by itself; other quoting is the caller's work."""
    return _environment().get_template(template).render(context)
