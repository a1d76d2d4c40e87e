"""A file or standard input as bytes, uncompressed, and those bytes as UTF-8 text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import chardet
import pyarrow as pa

from trisim.clean import count
from trisim.errors import InputError

Source = str | Path
STANDARD_INPUT = "-"
# Given every encoding to choose from, chardet takes a third of small Windows-1252 files for others.
DETECTED = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp932", "euc-jp",
)  # fmt: skip


def name_of(source: Source) -> str:
    return "standard input" if str(source) == STANDARD_INPUT else str(source)


def load(source: Source) -> bytes:
    """The content. Compression is known by the first bytes, so it also works in a pipe."""
    try:
        piped = str(source) == STANDARD_INPUT
        data = sys.stdin.buffer.read() if piped else Path(source).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the name.") from None
    try:
        for magic, unpack in _UNPACKERS.items():
            if data.startswith(magic):
                return unpack(data)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"cannot be unpacked ({error}). Get a whole copy of it.") from None
    return data


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text, with "\\n" for every line end."""
    encoding = (
        encoding
        or chardet.detect(
            data, max_bytes=len(data), include_encodings=DETECTED, compat_names=False
        )["encoding"]
    )
    if encoding is None:
        raise InputError("is not text in a known encoding. Save it as CSV, or pass --encoding.")
    try:
        text = data.decode(encoding, errors="replace")
    except LookupError:
        raise InputError(f"no encoding is called {encoding!r}. Try utf-8 or cp1252.") from None
    if codecs.lookup(encoding).name not in ("ascii", "utf-8", "utf-8-sig"):
        sample = re.search(r"[A-Za-z]{0,10}[^\x00-\x7f]+[A-Za-z]{0,10}", text.lstrip("\ufeff"))
        check = f" (if {sample[0][:20]!r} is garbled, pass --encoding)" if sample else ""
        notes.append(f"decoded as {encoding}{check}")
    if lost := text.count("\ufffd"):
        notes.append(f"replaced {count(lost, 'undecodable byte')}")
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        if "[Content_Types].xml" in names or "mimetype" in names:  # a workbook
            return data
        names = [name for name in names if not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise InputError(f"holds {count(len(names), 'file')}. Unpack it, and name one.")
        return archive.read(names[0])


_UNPACKERS: dict[bytes | tuple[bytes, ...], Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.decompress,
    b"\xfd7zXZ\0": lzma.decompress,
    b"\x28\xb5\x2f\xfd": lambda data: pa.input_stream(pa.py_buffer(data), "zstd").read(),
    b"PK\x03\x04": _unzip,
}
