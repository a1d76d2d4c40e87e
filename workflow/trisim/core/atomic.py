"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from trisim.core.errors import writing
from trisim.core.outputs import real_path


@contextmanager
def atomic_path(path: str | Path, private: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the whole block succeeds.

    It has the same extension, so writers that choose a format by name still work. A `private`
    file holds secrets: only its owner can read it, and it is synced to disk.
    """
    target = Path(path) if private else real_path(path)  # write through a link, not over it
    partial = target.with_name(f".partial-{uuid4().hex[:8]}{Path(path).suffix}")
    try:
        with writing(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            if private:
                partial.touch(0o600, exist_ok=False)
            yield partial
            if private:
                with partial.open("ab") as file:
                    os.fsync(file.fileno())
            elif target.exists():
                shutil.copymode(target, partial)  # The new file keeps the old one's permissions.
            partial.replace(target)
    finally:
        with suppress(OSError):  # The file may be gone, or its folder may never have been made.
            partial.unlink()
