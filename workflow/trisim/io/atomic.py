"""Write files whole or not at all."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from trisim.io.outputs import real_path


@contextmanager
def atomic_paths(paths: Iterable[str | Path]) -> Iterator[list[Path]]:
    """Yield paths to write to, which replace `paths` only if the whole block succeeds.

    Each has its target's extension, so writers that choose a format by name still work.
    """
    names = [Path(path) for path in paths]
    targets = [real_path(name) for name in names]  # write through a link, not over it
    partials = [
        target.with_name(f".partial-{uuid4().hex[:8]}{name.suffix}")
        for name, target in zip(names, targets, strict=True)
    ]
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partials
        for partial, target in zip(partials, targets, strict=True):
            partial.stat()  # all must exist before any takes its place
            if target.exists():
                shutil.copymode(target, partial)  # a private file stays private
        for partial, target in zip(partials, targets, strict=True):
            partial.replace(target)
    finally:
        for partial in partials:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """`atomic_paths` for one file."""
    with atomic_paths([path]) as (partial,):
        yield partial
