"""Refuse an output that cannot or must not be written, before any work is done."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from trisim.core.errors import InputError

TABLE_SUFFIXES = (".csv", ".parquet", ".xlsx")


def local_path(name: str | Path) -> Path:
    """Expand a leading ~ to the home folder, which a shell does not do in `--out=~/x`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib's raises for "~draft.csv")


def real_path(name: str | Path) -> Path:
    """The path that `name` leads to, after following any links."""
    return Path(os.path.realpath(local_path(name)))


def check_outputs(
    outputs: Iterable[str | Path | None],
    inputs: Collection[str | Path | None] = (),
    suffixes: Collection[str] | None = TABLE_SUFFIXES,
) -> None:
    """Check that each output ends in one of `suffixes`, is writable, and is not also an input.

    If `suffixes` is None, any suffix will do. Paths that are None are skipped. Nothing is created.
    """
    sources = [found for name in inputs if name is not None and (found := _stat(name))]
    seen: set[Path] = set()
    for path in (Path(name) for name in outputs if name is not None):
        real = real_path(path)
        if real.is_dir():
            raise InputError(f"the output {path} is a folder. Name a file.")
        if (old := _stat(real)) and any(os.path.samestat(old, source) for source in sources):
            raise InputError(f"the output {path} is also an input. Choose another name.")
        folders = [name for name in inputs if name and real_path(name) in real.parents]
        if folders and real_path(folders[0]).is_dir():
            raise InputError(
                f"the output {path} is inside the input {folders[0]}, and would be read as part "
                "of it next time. Choose a place outside."
            )
        if suffixes is not None and path.suffix.lower() not in suffixes:
            raise InputError(
                f"cannot tell which format to write {path} in. "
                f"End its name with one of: {', '.join(suffixes)}"
            )
        if real in seen:
            raise InputError(f"two outputs are both called {path}. Give each its own name.")
        seen.add(real)
        folder = next(parent for parent in real.parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: {folder} is a file. Choose another folder.")
        if not os.access(folder, os.W_OK | os.X_OK) or (old and not os.access(real, os.W_OK)):
            raise InputError(f"cannot write {path}: permission denied. Choose another place.")


def _stat(name: str | Path) -> os.stat_result | None:
    try:
        return os.fstat(0) if str(name) == "-" else local_path(name).stat()
    except OSError:
        return None
