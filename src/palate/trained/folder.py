"""The model folder: JSON, Parquet and plain arrays, saved all at once or not at all.

The files lie in a version folder. A pointer file names that folder and holds their checksums.
Saving writes a new version and then replaces the pointer, so a reader sees one whole model.
The pointer also lists the earlier versions that are kept.
A version may later gain derived tables, which have their checksums in their names.
"""

import json
import logging
import os
import re
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.store.link import LINK_FILE
from palate.writing import replacing

log = logging.getLogger(__name__)
FORMAT = 2
"""Format 1 lacks only parts that have a default, and is read as it is."""
KEPT_VERSIONS = 2
"""Earlier ones, besides the current."""
POINTER = "palate-model.json"
_LOCK = ".palate-model.lock"
_CHUNK = 1 << 18
_VERSION = re.compile(r"version-[0-9a-f]{16}")
_PART = re.compile(r"\w+\.(json|parquet|npy)")
Version = dict[str, Any]
"""Its name under "version", and its "checksums"."""


def check_destination(folder: Path) -> None:
    """Refuse a place where saving would mix a model into other files."""
    if not folder.exists():
        parent = next(parent for parent in folder.absolute().parents if parent.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise PalateError(
                f"Cannot make {folder}: {parent} is not a folder that can be written."
            )
    elif not folder.is_dir():
        raise PalateError(f"{folder} is a file. Give a new or empty folder, or a model's.")
    elif not (folder / POINTER).exists() and not all(map(_is_ours, folder.iterdir())):
        raise PalateError(f"{folder} holds files that are not a model. Give a new or empty folder.")


def write(folder: Path, parts: Mapping[str, Any]) -> None:
    """Save each part in the format that its name ends in. The model that is there is kept."""
    check_destination(folder)
    _revise(folder, lambda versions: [_new_version(folder, parts), *versions[:KEPT_VERSIONS]])


def versions(folder: Path) -> list[str]:
    """The current one's name, then those of the earlier ones, the latest first."""
    return [each["version"] for each in _versions(folder)]


def rewrite(folder: Path, version: str, parts: Mapping[str, Any] | None) -> None:
    """Put other parts in a version's place or, with None, drop it."""

    def revised(versions: list[Version]) -> list[Version]:
        new = [] if parts is None else [_new_version(folder, parts)]
        return [each for old in versions for each in (new if old["version"] == version else [old])]

    _revise(folder, revised)


def read(folder: Path, back: int = 0) -> tuple[str, dict[str, Any]]:
    """The name of the current version, or of the one so many before it, and its parts."""
    pointer = _versions(folder)[back]
    while True:
        try:
            names, read_part = pointer["checksums"], partial(_read_part, folder, pointer["version"])
            with ThreadPoolExecutor() as pool:
                parts = pool.map(read_part, names, names.values())
                return pointer["version"], dict(zip(names, parts, strict=True))
        except OSError as error:
            pointer, earlier = _versions(folder)[back], pointer
            if pointer == earlier:  # Otherwise a save removed that version meanwhile.
                raise damaged(folder, f"cannot read {error.filename}: {error.strerror}") from error


def read_one(folder: Path, name: str, back: int = 0) -> Any:
    """One part of a version, or None if there is no such part or no model."""
    if not (folder / POINTER).exists():
        return None
    pointer = _versions(folder)[back]
    if name not in pointer["checksums"]:
        return None
    try:
        return _read_part(folder, pointer["version"], name, pointer["checksums"][name])
    except OSError as error:
        raise damaged(folder, f"cannot read {error.filename}: {error.strerror}") from error


def derived(
    folder: Path, version: str, name: str, derive: Callable[[], pl.DataFrame]
) -> pl.DataFrame:
    """A table that is worked out from a version the first time, and kept with it.

    The pointer does not change, so a running service sees no new model.
    """
    for path in (folder / version).glob(f"{name}-*.parquet"):
        with suppress(OSError, ValueError, PalateError):
            return _read_part(folder, version, path.name, int(path.stem.rpartition("-")[2], 16))
    table, buffer = derive(), BytesIO()
    table.write_parquet(buffer, compression="lz4")
    path = folder / version / f"{name}-{zlib.crc32(buffer.getbuffer()):08x}.parquet"
    try:
        with replacing(path) as draft:
            draft.write_bytes(buffer.getbuffer())
    except PalateError as error:
        log.warning("%s Until it can be, the work is repeated whenever the model is opened.", error)
    return table


def damaged(folder: Path, cause: str) -> PalateError:
    return PalateError(f"The model in {folder} is damaged: {cause}. Restore it or train it again.")


def _is_ours(path: Path) -> bool:
    return path.name in (_LOCK, LINK_FILE) or bool(_VERSION.fullmatch(path.name))


def _revise(folder: Path, revised: Callable[[list[Version]], list[Version]]) -> None:
    """Change the list of versions in one step, and then remove those that it has lost."""
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            known: list[Version] = []
            with suppress(PalateError):  # There may be no model yet, or a damaged one.
                known = _versions(folder)
            current, *earlier = kept = revised(known)
            draft = folder / current["version"] / POINTER
            _write_part(draft, {"format": FORMAT, **current, "earlier": earlier})
            draft.replace(folder / POINTER)
            _flush_folder(folder)
            names = {each["version"] for each in kept}
            for path in folder.iterdir():
                if _VERSION.fullmatch(path.name) and path.name not in names:
                    shutil.rmtree(path, ignore_errors=True)
    except OSError as error:
        raise PalateError(
            f"Cannot save to {folder}: {error.strerror}. Any earlier model there is unharmed."
        ) from error


def _new_version(folder: Path, parts: Mapping[str, Any]) -> Version:
    version = folder / f"version-{secrets.token_hex(8)}"
    version.mkdir()
    try:
        checksums = {name: _write_part(version / name, part) for name, part in parts.items()}
        _flush_folder(version)
    except BaseException:
        shutil.rmtree(version, ignore_errors=True)
        raise
    return {"version": version.name, "checksums": checksums}


class _Checksummed:
    """A file to write to, and the CRC of all that has gone into it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.checksum = file, 0

    def write(self, content: bytes | memoryview) -> None:
        self._file.write(content)
        self.checksum = zlib.crc32(content, self.checksum)


def _write_part(path: Path, part: Any) -> int:
    with path.open("wb") as file:
        sink = _Checksummed(file)
        match path.suffix:
            case ".npy":
                np.save(sink, part, allow_pickle=False)
            case ".parquet":
                buffer = BytesIO()
                part.write_parquet(buffer, compression="lz4")
                sink.write(buffer.getbuffer())
            case _:
                sink.write(json.dumps(part, indent=2).encode())
        file.flush()
        _flush(file.fileno())
    return sink.checksum


def _flush(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        with suppress(OSError):  # Network file systems refuse it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _flush_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def _versions(folder: Path) -> list[Version]:
    path = folder / POINTER
    if not folder.exists():
        raise PalateError(
            f"{folder} does not exist. Make a model with: palate train DATA --out DIR"
        )
    if not path.exists():
        raise PalateError(f"{folder} is not a model folder: it has no {POINTER}.")
    try:
        pointer: dict[str, Any] = json.loads(path.read_bytes())
        if pointer["format"] > FORMAT:
            raise PalateError(
                f"The model in {folder} has format {pointer['format']}, and this palate reads "
                f"formats up to {FORMAT}. Upgrade palate."
            )
        found = [
            {"version": each["version"], "checksums": dict(each["checksums"])}
            for each in (pointer, *pointer.get("earlier", ()))
        ]
        names = (name for each in found for name in dict(each["checksums"]))
        if all(_VERSION.fullmatch(each["version"]) for each in found) and all(
            map(_PART.fullmatch, names)
        ):
            # A pointer that was copied to another machine may list versions that were not.
            return [found[0], *(each for each in found[1:] if (folder / each["version"]).is_dir())]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise damaged(folder, f"{POINTER} cannot be read")


def _read_part(folder: Path, version: str, name: str, checksum: int) -> Any:
    with (folder / version / name).open("rb") as file:
        found = 0
        while chunk := file.read(_CHUNK):
            found = zlib.crc32(chunk, found)
        if found != checksum:
            raise damaged(folder, f"{name} has changed since it was saved")
        file.seek(0)
        match Path(name).suffix:
            case ".npy":
                return np.load(file, allow_pickle=False)
            case ".parquet":
                return pl.read_parquet(file.read())
            case _:
                return json.load(file)
