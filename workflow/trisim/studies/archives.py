"""Open a source: check its checksum, and take members out of it if it is an archive."""

import hashlib
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from trisim.core.errors import InputError


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def checked_file(path: Path, sha256: str | None, member: str | None = None) -> Iterator[Path]:
    """Verify any checksum given, then yield the file or a temporary copy of its `member`."""
    if sha256 and (found := sha256_of(path)) != sha256:
        raise InputError(
            f"{path} has SHA-256 {found}, not {sha256}. Correct the config, or replace the file "
            "(a deleted download is fetched again)."
        )
    if member is None:
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, PurePosixPath(member).name)
        copy.write_bytes(_read_member(path, member))
        yield copy


def _read_member(path: Path, member: str) -> bytes:
    try:
        if not tarfile.is_tarfile(path):
            with zipfile.ZipFile(path) as archive:
                return archive.read(member)
        with tarfile.open(path) as tar:
            if file := tar.extractfile(member):
                return file.read()
            raise KeyError(member)
    except KeyError:
        raise InputError(f"{path} has no member {member!r}") from None
    except (zipfile.BadZipFile, tarfile.TarError):
        raise InputError(f"{path} is not a zip or tar archive, so it has no members") from None
