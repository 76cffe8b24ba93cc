"""The files at a path, and their content as bytes, text or JSON."""

import io
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from palate.errors import PalateError

_LIKE_ASCII = ("utf-7", "hz")
"""Plain text can pass for these: an id such as "ab+MKY/3k8Q-" would become Japanese."""


class DamagedError(PalateError):
    """A file that cannot be parsed."""


@dataclass(frozen=True, eq=False)
class File:
    """Libraries get its bytes and not its path, which they might take for a glob or a URL."""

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
