"""Decorators that compile trisim's Numba functions and cache the machine code on disk.

Numba's own cache numbers its files in a shared index, so two processes can swap their code. It
watches only the function's own file, and raises if a file is damaged or cannot be written. Here a
file is named after everything its code depends on, so it needs no index and no lock.
"""

import gc
import hashlib
import pickle
import re
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, config, serialize
from numba.core.runtime import rtsys

from trisim.core.progress import notice

Function = TypeVar("Function", bound=Callable[..., object])

_IMPORT = re.compile(r"\n(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?")
_STARTED = time.time()
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function, fastmath: bool = False, **options: bool) -> Function:
    """Compile on first use, release the GIL, and cache on disk wherever a folder is writable."""
    dispatcher = numba.njit(function, fastmath=fastmath, **_OPTIONS, **options)
    dispatcher._compiler.compile = _compiling()(dispatcher._compiler.compile)
    with suppress(RuntimeError, OSError):  # Skip the cache if its folder or the source is unusable.
        dispatcher._cache = _Cache(function, fastmath)
    return cast(Function, dispatcher)


def compiled_fastmath(function: Function) -> Function:
    """As `compiled`, but sums may be reordered, which lets LLVM vectorise them."""
    return compiled(function, fastmath=True)


def kernel(function: Function) -> Function:
    """As `compiled`, but quicker to compile. The function must not make or return an array."""
    return compiled(function, _nrt=False)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of each of them."""
    return cast(Function, numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS))


@contextmanager
def _compiling() -> Iterator[None]:
    """While Numba compiles, tell the user why they are waiting, and pause garbage collection."""
    notice("Compiling trisim's inner loops. This takes a few seconds, and is kept for later runs.")
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A disk cache of compiled code. If a file cannot be used, the function is compiled again."""

    def __init__(self, function: Any, fastmath: bool) -> None:
        super().__init__(function)
        sources = _sources(function.__module__)
        if not sources or any(_STARTED < path.stat().st_mtime <= time.time() for path in sources):
            raise RuntimeError("the source on disk may not be what was imported")
        self.stem = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self.edition = _digest("".join(_read(path)[0] for path in sources).encode())
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        self.settings = *versions, fastmath, config.BOUNDSCHECK

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            path = self._path(signature, context.codegen())
            checksum, _, content = path.read_bytes().partition(b"\n")
            if checksum.decode() == _digest(path.name.encode() + content):
                # Numba's own loader imports its whole compiler, but cached code needs only this.
                rtsys.initialize(context)
                return self._impl.rebuild(context, pickle.loads(content))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        # A callee's environment is slow to load, and matters only if it holds constants.
        *code, environments = result._reduce()
        content = serialize.dumps((*code, [each for each in environments if each.consts]))
        path = self._path(signature, result.codegen)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(f"{_digest(path.name.encode() + content)}\n".encode() + content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            for other in path.parent.glob(f"{self.stem}-*"):
                if self.edition not in other.name:
                    other.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        types, *processor_and_code = self._index_key(signature, codegen)
        key = repr(([str(kind) for kind in types], processor_and_code, self.settings))
        return Path(self.cache_path, f"{self.stem}-{self.edition}-{_digest(key.encode())}.nbc")


@cache
def _sources(module: str) -> list[Path]:
    """List the files of a module and of all it imports, directly or not, from its own package."""
    package = module.partition(".")[0]
    if not hasattr(sys.modules.get(package), "__path__"):
        raise RuntimeError(f"{module} is not in a package")
    found: set[Path] = set()
    pending = [module]
    while pending:
        path = _file(pending.pop(), package)
        if path and path not in found:
            found.add(path)
            pending += _read(path)[1]
    return sorted(found)


@cache
def _file(module: str, package: str) -> Path | None:
    top, *parts = module.split(".")
    if top != package:
        return None
    stem = Path(sys.modules[package].__path__[0], *parts)
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


@cache
def _read(path: Path) -> tuple[str, list[str]]:
    """Return a file's hash, and every name in its top-level imports that could be a module."""
    text = "\n" + path.read_text("utf-8")
    modules = [
        name
        for parent, members in _IMPORT.findall(text)
        for name in (parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members)))
    ]
    return _digest(text.encode()), modules


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
