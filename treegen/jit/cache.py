"""Compiled kernels on disk. It is imported only when a kernel is compiled or loaded."""

import hashlib
import pickle
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from treegen.base.files import read_cached, write_cached


class KernelCache(NullCache):
    """Takes the place of Numba's cache for one kernel.

    Numba's own has one folder for the whole process, trusts a damaged file, and imports the whole
    compiler and SciPy before it reads one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        content = read_cached(self._path(signature, context.codegen()))
        return CompileResult._rebuild(context, *pickle.loads(content)) if content else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses hold only in this process
            write_cached(self._path(signature, compiled.codegen), dumps(compiled._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path:
        """One file for each list of argument types, on each kind of processor."""
        key = ascii((list(map(str, signature)), codegen.magic_tuple()))
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.kernel"
