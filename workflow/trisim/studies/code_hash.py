"""Fingerprints of the code behind a rule, so that an edit reruns just the rules it affects."""

import ast
import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Settings reach a rule as values in its params. Following their models would tie every stage
# to the tables of methods that the models validate against.
_NOT_FOLLOWED = "trisim.studies.config"


def code_hash(*modules: str, files: Sequence[str] = ()) -> str:
    """Hash `modules` (named below `trisim`) and all that they import from the package.

    Comments, docstrings and layout do not count. `files` are glob patterns, relative to the
    package, of templates and other data to include.
    """
    pending = [f"trisim.{module}" for module in modules]
    if missing := [name for name in pending if _path(name) is None]:
        raise ModuleNotFoundError(f"no module named {missing[0]}")
    sources: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if name not in sources and not name.startswith(_NOT_FOLLOWED) and (path := _path(name)):
            sources[name], imports = _parse(path)
            pending += imports
    digest = hashlib.sha256(repr(sorted(sources.items())).encode())
    for pattern in files:
        for path in sorted(filter(Path.is_file, PACKAGE.glob(pattern))):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _path(module: str) -> Path | None:
    top, *parts = module.split(".")
    stem = PACKAGE.joinpath(*parts)
    candidates = (stem / "__init__.py", stem.with_suffix(".py")) if top == "trisim" else ()
    return next(filter(Path.is_file, candidates), None)


@cache
def _parse(path: Path) -> tuple[str, list[str]]:
    tree = ast.parse(path.read_bytes())
    package = ("trisim", *path.relative_to(PACKAGE).parts[:-1])
    imports: list[str] = []
    for node in ast.walk(tree):
        imports += _imported(node, package)
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return ast.unparse(tree), imports


def _imported(node: ast.AST, package: tuple[str, ...]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parents = package[: len(package) - node.level + 1] if node.level else ()
        base = ".".join(filter(None, (*parents, node.module)))
        for alias in node.names:
            submodule = f"{base}.{alias.name}"
            yield submodule if _path(submodule) else base
