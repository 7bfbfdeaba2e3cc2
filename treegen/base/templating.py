"""The Jinja skeletons of generated files."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from treegen.base.files import cache_folder, read_cached, write_cached
from treegen.version import __version__

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package, and a checkout holds them beside it.
_FOLDER = next(p for p in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if p.is_dir())


class _Compiled(jinja2.BytecodeCache):
    """Compiled templates, kept if possible: compiling them is a tenth of a small build."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(read_cached(self._folder / bucket.key))

    def dump_bytecode(self, bucket: Bucket) -> None:
        write_cached(self._folder / bucket.key, bucket.bytecode_to_string())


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
        bytecode_cache=_Compiled(cache_folder() / f"templates-{__version__}"),
    )


def render(template: str, /, **context: Any) -> str:
    """Fill a template. Only `*.html.j2` escapes by itself; other quoting is the caller's work."""
    return _environment().get_template(template).render(context)
