"""The files in a zip. It is read in memory, so nothing is ever written."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from palate.data.tables.sources import File, damaged, is_clutter
from palate.errors import PalateError

MAX_UNPACKED_BYTES = 4 * 2**30
"""For everything that one import takes out of archives. Photos are never taken out."""
MAX_RATIO = 200
"""How many times its packed size a large member may be. Real tables stay under 30."""
LARGE_BYTES = 16 * 2**20
MAX_NESTING = 3
MAX_MEMBERS = 500_000


@contextmanager
def unzipping(place: object) -> Iterator[None]:
    """Blame the file for any failure: each decompressor and parser has errors of its own."""
    try:
        yield
    except (PalateError, MemoryError):
        raise
    except Exception as error:
        raise damaged(place, error) from error


@dataclass
class Unpacker:
    """Opens archives within limits that all of them share."""

    unpacked_bytes: int = 0
    members: int = 0

    def unpacked(self, files: Iterable[File], depth: int = 1) -> Iterator[File]:
        """`files`, with each zip replaced by its members."""
        for file in files:
            if file.suffix != ".zip":
                yield file
            elif depth > MAX_NESTING:
                raise _over_limit(file, f"zips may be nested {MAX_NESTING} deep")
            else:
                yield from self.unpacked(self._members(file), depth + 1)

    def admit(self, place: object, member: zipfile.ZipInfo) -> None:
        """The stated size can be trusted, because zipfile stops reading there."""
        self.unpacked_bytes += member.file_size
        if self.unpacked_bytes > MAX_UNPACKED_BYTES:
            raise _over_limit(place, f"at most {MAX_UNPACKED_BYTES / 2**30:g} GiB are unpacked")
        if member.file_size > max(LARGE_BYTES, MAX_RATIO * member.compress_size):
            raise _over_limit(place, f"a file may unpack to {MAX_RATIO} times its packed size")

    def _members(self, file: File) -> list[File]:
        on_disk = isinstance(file.path, Path)
        with unzipping(file):
            archive = zipfile.ZipFile(str(file) if on_disk else io.BytesIO(file.content()))
        self.members += len(archive.infolist())
        if self.members > MAX_MEMBERS:
            raise _over_limit(file, f"archives may hold {MAX_MEMBERS:,} files")
        members = []
        for member in sorted(archive.infolist(), key=lambda each: each.filename):
            inside = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
            if not member.is_dir() and not any(map(is_clutter, inside.parts)):
                path = PurePath(file.path, inside)
                members.append(File(path, partial(self._content, path, archive, member)))
        return members

    def _content(self, path: PurePath, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
        self.admit(path, member)
        with unzipping(path), archive.open(member) as stream:
            return stream.read(member.file_size)


def _over_limit(place: object, limit: str) -> PalateError:
    return PalateError(f"{place} is over a limit: {limit}. If you trust it, unpack it yourself.")
