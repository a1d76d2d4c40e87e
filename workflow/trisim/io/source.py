"""Read files, folders, zips or standard input as uncompressed bytes, and decode those."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import chardet
import pyarrow as pa

from trisim.core.errors import InputError, naming, parameter
from trisim.core.outputs import local_path, real_path
from trisim.core.resources import available_memory
from trisim.core.wording import count
from trisim.data.notes import Notes

Source = str | Path
Sources = Source | Sequence[Source]  # files, folders and zips that together are one input
ZIP = b"PK\x03\x04"
STANDARD_INPUT = "-"
# With every encoding that chardet knows, small files are often taken for rare ones. cp1250 is left
# out because chardet prefers it for half of the Western files that have few accents.
DETECTED = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "iso8859-1",
    "cp1251", "cp1252", "cp1253", "cp1254", "cp932", "euc-jp", "gb18030", "big5hkscs", "cp949",
)  # fmt: skip
_SUPERSETS = {"ascii": "utf-8", "iso8859-1": "cp1252"}
_BACKUP = re.compile(r"(~|#|\.(bak|backup|old|orig|swp|tmp|xlk)\d*)$", re.IGNORECASE)
MEMORY_PER_BYTE, MEMORY_PER_ROW = 5, 200  # bytes of memory that reading a file needs, as measured
_SURELY_FREE = 100_000  # a file that needs fewer bytes is read without checking the free memory
_CHUNK = 1 << 22
_DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def as_list(sources: Sources) -> list[Source]:
    listed = list(sources) if isinstance(sources, list | tuple) else [sources]
    for source in listed:
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"give a file's name or -, not a {type(source).__name__}")
    if not listed:
        raise InputError("the list of files is empty. Name at least one.")
    return cast(list[Source], listed)


def name_of(sources: Sources) -> str:
    first, *rest = as_list(sources)
    name = "standard input" if str(first) == STANDARD_INPUT else str(first)
    return f"{name} and {count(len(rest), 'other file')}" if rest else name


def read_files(
    sources: Sources, notes: Notes, without: Sources = ()
) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and uncompressed bytes. In folders, skip the files in `without`."""
    seen = {real_path(name) for name in as_list(without)} if without else set()
    for source in as_list(sources):
        files = [source]
        is_folder = str(source) != STANDARD_INPUT and local_path(source).is_dir()
        if is_folder and not (files := list(_walk(Path(source), seen, notes))):
            raise InputError(f"{source}: the folder has no files to read. Check the name.")
        for file in files:
            with naming(name := name_of(file)):
                yield from _unpacked(name, _read(file), notes)
            seen.add(real_path(file))


def _walk(folder: Path, seen: set[Path], notes: Notes) -> Iterator[Path]:
    """Yield the files in a folder and below it. Follow links, but visit nothing twice."""
    for name in _wanted([path.name for path in local_path(folder).iterdir()], notes):
        if (real := real_path(path := folder / name)) not in seen:
            seen.add(real)
            if real.is_dir():
                yield from _walk(path, seen, notes)
            elif real.is_file() or not real.exists():  # a broken link is an error
                yield path


def _wanted(names: list[str], notes: Notes) -> list[str]:
    """Drop a README, and the files that an operating system or an editor leaves behind."""
    hidden = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini", "README.", "readme.")
    shown = sorted(n for n in names if not any(p.startswith(hidden) for p in Path(n).parts))
    if backups := list(filter(_BACKUP.search, shown)):
        notes.add(f"skipped {count(len(backups), 'backup')}, such as {backups[0]}")
    return [name for name in shown if name not in backups]


def _read(source: Source) -> bytes:
    try:
        if str(source) == STANDARD_INPUT:
            return _drain(sys.stdin.buffer)
        path = local_path(source)
        check_fits(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the name.") from None


def _unpacked(name: str, data: bytes, notes: Notes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    try:
        for magic, unpack in _UNPACKERS.items():
            data = _drain(unpack(io.BytesIO(data))) if data.startswith(magic) else data
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
        entries = {one.filename: one.file_size for one in archive.infolist()} if archive else {}
        check_fits(sum(entries.values()))
        # A workbook is a zip too, but must be passed on whole.
        if not archive or entries.keys() & {"[Content_Types].xml", "mimetype"}:
            yield name, data
            return
        members = _wanted([entry for entry in entries if not entry.endswith("/")], notes)
        if depth or not members:
            problem = "holds another zip. Unpack both" if depth else "holds no files. Check it"
            raise InputError(f"{problem}, and name the files.")
        for member in members:
            shown = f"{name}/{member}" if len(members) > 1 else name
            yield from _unpacked(shown, archive.read(member), notes, depth + 1)
    except _DAMAGED as error:
        raise InputError(f"cannot be unpacked ({error}). Get a whole copy of it.") from None


def check_fits(size: int, rows: int = 0) -> None:
    """Refuse content of `size` bytes, uncompressed, that could not be read in the free memory."""
    needed = size * MEMORY_PER_BYTE + rows * MEMORY_PER_ROW
    if needed >= _SURELY_FREE and needed > (free := available_memory()):
        raise InputError(
            f"needs at least {needed / 1e6:,.0f} MB of memory to read, and the free memory is "
            f"{free / 1e6:,.0f} MB. Keep only the rows and columns that you need."
        )


def decode(data: bytes, named: str | None, notes: Notes) -> tuple[bytes, str]:
    """Return the text in UTF-8, with "\\n" for every line end, and the encoding that it was in.

    It stays bytes because one emoji would make a `str` of the whole file four times the size.
    """
    option = parameter("encoding")
    if not (encoding := named or detect(data)):
        raise InputError(f"is not text. Save it as CSV in UTF-8, or pass {option}.")
    utf8 = io.BytesIO()
    try:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace")
        while chunk := stream.read(_CHUNK):
            utf8.write(chunk.replace("\ufeff", "").encode())
    except LookupError:
        raise InputError(f"no encoding is called {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        raise InputError(f"is not {encoding} ({error}). Pass another {option}.") from None
    text = utf8.getvalue()
    if not re.fullmatch(r"(?i)utf.?8.*", encoding):
        # A wrong encoding would garble this word, so the user can judge by it.
        start = odd.start() if (odd := re.search(rb"[\x80-\xff]", text)) else len(text)
        found = re.search(rb"[A-Za-z]*[\x80-\xff]+[A-Za-z]*", text[max(0, start - 9) : start + 60])
        word = found and found[0].decode(errors="ignore")[:20]
        advice = f" (if {word!r} is garbled, pass {option})" if word else ""
        # UTF-16 and UTF-32 cannot be mistaken for anything else.
        notes.add(f"decoded as {encoding}{advice}", risky=not named and "utf" not in encoding)
    if not text.isascii() and (marks := text.count("\ufffd".encode())):  # some may be the file's
        lost = marks - data.decode(encoding, "ignore").count("\ufffd")
        notes.add_count("replaced {}", lost, "undecodable byte", risky=True)
    return text, encoding


def detect(data: bytes) -> str | None:
    """Return the likeliest encoding, or None if the data is not text."""
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=DETECTED, compat_names=False
    )["encoding"]
    return found and _SUPERSETS.get(found, found)


def _drain(stream: Any) -> bytes:
    """Read a stream of unknown size, stopping as soon as it is too large."""
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        whole.write(chunk)
        check_fits(whole.tell())
    return whole.getvalue()


_UNPACKERS: dict[bytes | tuple[bytes, ...], Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, "zstd"),
}
