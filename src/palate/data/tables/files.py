"""The files at a path and inside zips, as bytes, text or JSON. Zips are read in memory."""

import io
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from palate.errors import PalateError

_LIKE_ASCII = ("utf-7", "hz")
"""Encodings that ASCII can be mistaken for: an id such as "ab+MKY/3k8Q-" would become Japanese."""

MAX_UNPACKED_BYTES = 4 * 2**30
"""The limit on all that one import extracts from archives. Photos are never extracted."""
MAX_RATIO = 200
"""The highest compression ratio for a member over `LARGE_BYTES`. Real tables stay under 30."""
LARGE_BYTES = 16 * 2**20
MAX_NESTING = 3
MAX_MEMBERS = 500_000


class DamagedError(PalateError):
    """A file that cannot be parsed."""


@dataclass(frozen=True, eq=False)
class File:
    """A file or zip member. Parsers get its bytes, as they might take a path for a glob or URL."""

    path: PurePath
    """For a member of a zip, as if the zip were a folder."""
    content: Callable[[], bytes]

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def text(self) -> str:
        from chardet import detect

        content = self.content()
        encoding = detect(
            content,
            max_bytes=len(content) + 1,
            exclude_encodings=_LIKE_ASCII,
            no_match_encoding=None,
        )["encoding"]
        if encoding is None:
            raise damaged(self, "it is not text")
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()

    def json(self) -> Any:
        try:
            return json.loads(self.text(), strict=False)
        except (ValueError, RecursionError) as error:
            raise damaged(self, error) from error


def damaged(place: object, cause: object) -> DamagedError:
    detail = str(cause).partition("\n")[0]
    return DamagedError(f"{place} is damaged or cut short ({detail}). Mend it or export it again.")


def files_at(path: Path) -> list[File]:
    """The file at `path`, or all the files under it."""
    if not path.exists():
        raise PalateError(f"{path} does not exist. Give a file or folder on this computer.")
    if not path.is_dir():
        return [File(path, path.read_bytes)]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not is_clutter(name)]
        found += [Path(folder, name) for name in names if not is_clutter(name)]
    return [File(each, each.read_bytes) for each in sorted(found) if each.is_file()]


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that systems and editors leave beside real ones."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


@contextmanager
def unzipping(place: object) -> Iterator[None]:
    """Report any failure as a damaged file: each decompressor has errors of its own."""
    try:
        yield
    except (PalateError, MemoryError):
        raise
    except Exception as error:
        raise damaged(place, error) from error


@dataclass
class Unpacker:
    """Opens zips, with limits on size and member count that apply to all of them together."""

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
        """Count a member against the limits by its stated size, past which zipfile never reads."""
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
