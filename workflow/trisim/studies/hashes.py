"""Hashes of a job's source files and of the user's inputs, so that a change reruns that job."""

import ast
import hashlib
import inspect
import time
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from trisim.core.registry import LazyModule
from trisim.studies.archives import sha256_of

PACKAGE = Path(__file__).parents[1]
# Some file systems round times to two seconds, so a newer file could change again unnoticed.
SETTLED_SECONDS = 2


def content_hash(path: Path, memory: Path) -> str:
    """Return a file's SHA-256, which is cached in the folder `memory` until the file changes.

    The cache key includes the ctime, because `mv`, `unzip` and `cp -p` can keep the size and mtime.
    """
    status = path.stat()
    version = path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    folder = memory / hashlib.sha256(repr(version).encode()).hexdigest()
    for note in folder.glob("*"):  # The hash is stored as a file name, so it is never partial.
        return note.name
    settled = time.time() - status.st_ctime > SETTLED_SECONDS
    digest = sha256_of(path)
    if settled:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / digest).touch()
    return digest


def source_hash(*code: object, files: Sequence[str] = ()) -> str:
    """Hash the source files of some code, and every file of the package that they import.

    Give a module by its name below `trisim`, or a lambda that loads one, such as a method's
    `load`; lists may be nested. Other lazy modules are not followed, so a job depends only on the
    methods that it runs. `files` are glob patterns of templates, relative to the package.
    """
    pending, paths = set(_modules(code)), {p for pattern in files for p in PACKAGE.glob(pattern)}
    if missing := [module for module in pending if _source_file(module) is None]:
        raise ModuleNotFoundError(f"no module named {missing[0]}")
    while pending:
        path = _source_file(pending.pop())
        # Settings reach a job as values in its recipe, so the code that checks them is left out.
        if path and path not in paths and path.stem not in ("config", "settings"):
            paths.add(path)
            pending |= _imports(path)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:16]


def _modules(code: object) -> Iterator[str]:
    if isinstance(code, str):
        yield "trisim." + code.removeprefix("trisim.")
    elif isinstance(code, LazyModule):
        yield code.module_name
    elif isinstance(code, list | tuple):
        for part in code:
            yield from _modules(part)
    elif inspect.isfunction(code):
        scope = inspect.getclosurevars(code)
        used = *scope.globals.values(), *scope.nonlocals.values()
        yield code.__module__
        yield from _modules([each for each in used if isinstance(each, LazyModule)])


def _source_file(module: str) -> Path | None:
    top, *parts = module.split(".")
    stem = PACKAGE.joinpath(*parts)
    candidates = (stem / "__init__.py", stem.with_suffix(".py")) if top == "trisim" else ()
    return next(filter(Path.is_file, candidates), None)


@cache
def _imports(path: Path) -> set[str]:
    """Return the names that a file imports at run time. `from a import b` gives a and a.b."""
    package = ".".join(("trisim", *path.relative_to(PACKAGE).parts[:-1]))
    names, pending = set(), list[ast.AST](ast.parse(path.read_bytes()).body)
    while pending:
        match node := pending.pop():
            case ast.If(test=ast.Name("TYPE_CHECKING"), orelse=at_run_time):
                pending += at_run_time
            case ast.Import():
                names |= {alias.name for alias in node.names}
            case ast.ImportFrom():
                module = resolve_name("." * node.level + (node.module or ""), package)
                names |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
            case ast.stmt() | ast.ExceptHandler() | ast.match_case():
                pending += ast.iter_child_nodes(node)
    return names
