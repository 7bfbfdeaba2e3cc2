"""Kernels: hot loops that run compiled by Numba, or as plain Python when that is quicker.

Loading compiled code takes a third of a second and compiling takes several, so a kernel is
interpreted until the work done and foreseen would pay for the switch. Both ways give one result.

A kernel allocates nothing. It takes numbers, contiguous arrays and named tuples of those, and may
call plain functions of treegen, which are compiled with it. Interpreted, it gets its arrays as
memory views, which are three times as quick to index. So it reads and writes single elements only,
never divides by zero, and never relies on integers wrapping round.
"""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from treegen.base.files import cache_folder
from treegen.base.progress import note

Array = Any  # a NumPy array when compiled, a memory view when interpreted

STEP_SECONDS = 1e-6  # a "step" is a pass through a small loop body in the interpreter
START_SECONDS = 0.3  # to import Numba and load a first kernel
LOAD_SECONDS = 0.02  # to load each further kernel
FIRST_COMPILE_SECONDS = 2.5  # what a first compile must save, however small the kernel

# Without reference counts, calls between functions cost nothing and compiling is far quicker.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED: set[Callable[..., Any]] = set()
_VECTORISED: set[Callable[..., Any]] = set()


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that a kernel calls in its innermost loop."""
    _INLINED.add(function)
    return function


def vectorised(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function whose loops are worth vectorising. Others are left as they are written."""
    _VECTORISED.add(function)
    return function


def bare(arrays: Any) -> Any:
    """A flat array, or a named tuple of them, as plain pointers when compiled.

    These have no length and no negative indices, which makes them quicker to use and to compile.
    """
    return arrays


class Kernel:
    _lock: ClassVar = threading.RLock()
    _registered: ClassVar[set[Callable[..., Any]]] = set()
    _started: ClassVar = False
    _announced: ClassVar = False

    def __init__(self, function: Callable[..., Any], compile_seconds: float) -> None:
        self._function = function
        self._compile_seconds = compile_seconds
        self._compiled: Callable[..., Any] | None = None
        self._wanted = False
        self._seconds_interpreted = 0.0

    def expect(self, steps: float) -> bool:
        """Give notice of coming work, and learn whether it will run compiled."""
        if forced := os.environ.get("TREEGEN_COMPILE"):
            return forced != "never"
        seconds = self._seconds_interpreted + steps * STEP_SECONDS
        to_load = LOAD_SECONDS if Kernel._started else START_SECONDS
        if not self._wanted and seconds > to_load:
            to_compile = self._compile_seconds
            if not Kernel._started:
                to_compile = max(to_compile, FIRST_COMPILE_SECONDS)
            self._wanted = seconds > to_compile or self._is_cached()
        return self._wanted

    def __call__(self, *arguments: Any, steps: float = 0) -> Any:
        if not self.expect(steps):
            return self._interpret(*arguments)
        compiled = self._compiled or self._compile(arguments)
        return compiled(*arguments)

    def _interpret(self, *arguments: Any) -> Any:
        started = time.perf_counter()
        result = self._function(*map(_viewed, arguments))
        self._seconds_interpreted += time.perf_counter() - started
        return result

    @cached_property
    def _family(self) -> list[Any]:
        """The kernel's function and all that it calls."""
        family: list[Any] = [self._function]
        for function in family:
            for name in function.__code__.co_names:
                callee = function.__globals__.get(name)
                ours = isinstance(callee, FunctionType) and callee.__module__.startswith("treegen")
                if ours and callee not in (bare, *family):
                    family.append(callee)
        return family

    @cached_property
    def _folder(self) -> Path:
        """Where its compiled code is kept, named after all that went into it."""
        numba = find_spec("numba")
        sources = {function.__code__.co_filename for function in self._family}
        sources.update(map(str, Path(__file__).parent.glob("*.py")))
        if numba and numba.origin:
            sources.add(numba.origin)
        stamps = [(source, Path(source).stat().st_mtime_ns) for source in sorted(sources)]
        digest = hashlib.sha256(ascii((stamps, sys.version)).encode()).hexdigest()
        return cache_folder() / f"{self._function.__name__}-{digest[:16]}"

    def _is_cached(self) -> bool:
        return any(self._folder.glob("*.kernel"))

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        import numba

        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return self._interpret
        with Kernel._lock:
            if self._compiled is None:
                if not self._is_cached() and not Kernel._announced:
                    note("Compiling treegen's kernels for large tables. This happens once.")
                    Kernel._announced = True
                dispatcher = self._dispatcher()
                dispatcher.compile(tuple(map(numba.typeof, arguments)))
                self._compiled, Kernel._started = dispatcher, True
            return self._compiled

    def _dispatcher(self) -> Any:
        import numba
        from numba.extending import register_jitable

        from treegen.jit.cache import KernelCache
        from treegen.jit.loops import PlainLoops
        from treegen.jit.pointers import teach_numba

        teach_numba(bare)
        options = {"pipeline_class": PlainLoops, **_OPTIONS}
        for callee in set(self._family[1:]) - Kernel._registered:
            own = _OPTIONS if callee in _VECTORISED else options
            register_jitable(forceinline=callee in _INLINED, **own)(callee)
            Kernel._registered.add(callee)
        dispatcher = numba.njit(nogil=True, **options)(self._function)
        dispatcher._cache = KernelCache(self._folder)
        return dispatcher


def kernel(compile_seconds: float = 0.2) -> Callable[[Callable[..., Any]], Kernel]:
    """Make a function a kernel. Call it with `steps=`, a rough count of its inner-loop passes."""
    return lambda function: Kernel(function, compile_seconds)


def _viewed(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.data
    if isinstance(argument, tuple):
        return tuple.__new__(type(argument), map(_viewed, argument))
    return argument


class Rows(NamedTuple):
    cells: Array
    row_step: int
    column_step: int


def flattened(matrix: Array) -> Rows:
    """A matrix's cells and the steps between them, so that one kernel serves either layout."""
    rows, columns = matrix.shape
    by_column = matrix.flags.f_contiguous and not matrix.flags.c_contiguous
    cells = matrix.ravel("F" if by_column else "C").view()
    cells.flags.writeable = False  # Numba would compile twice for writable and read-only arrays
    return Rows(cells, 1, rows) if by_column else Rows(cells, columns, 1)
