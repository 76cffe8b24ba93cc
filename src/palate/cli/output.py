"""Tables for a program to read, written as they come."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from palate.cli.terminal import CONTROLS, tell
from palate.errors import PalateError
from palate.writing import replacing

Format = Literal["table", "json", "csv"]
ENDINGS = (".csv", ".json", ".parquet")
_FORMULA = r"^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])"


def check_ending(
    out: Path | None, format: str | None = None, endings: Sequence[str] = ENDINGS
) -> None:
    if out is None:
        return
    if out.suffix.lower() not in endings:
        raise PalateError(f"--out {out} must end in one of {', '.join(endings)}.")
    if format and out.suffix.lower() != f".{format}":
        raise PalateError(f"--format {format} does not match --out {out}. Give only --out.")


def write(tables: Iterable[pl.DataFrame], format: Format | None, out: Path | None) -> None:
    """Write parts of one table to `out`, by its ending, or else to standard output."""
    if out is None:
        sys.stdout.flush()
        if sys.stdout.isatty():
            tables = map(_without_controls, tables)
        # Under PYTHONUNBUFFERED, sys.stdout would drop the end of a write that does not fit.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            _STREAMS[f".{format}"](tables, stream)
        return
    with replacing(out) as draft:
        if out.suffix.lower() == ".parquet":
            _parquet(tables, draft)
        else:
            with draft.open("wb") as file:
                _STREAMS[out.suffix.lower()](tables, file)


def _without_controls(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        pl.col(pl.String).str.replace_all(CONTROLS, " "),
        pl.col(pl.List(pl.String)).list.eval(pl.element().str.replace_all(CONTROLS, " ")),
    )


def _csv(tables: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Lists are joined by semicolons. Text that a spreadsheet would run gets a leading quote."""
    warned = False
    for number, table in enumerate(tables):
        flat = table.with_columns(pl.col(pl.List(pl.String)).list.join("; ").replace("", None))
        ids = (column for column in flat if column.name.endswith("_id"))
        if not warned and any(column.str.contains(_FORMULA).any() for column in ids):
            tell("Ids that a spreadsheet would run begin with ' here. JSON and Parquet are exact.")
            warned = True
        inert = flat.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
        file.write(inert.write_csv(include_header=not number).encode())


def _json(tables: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """One array, with an object on each line."""
    file.write(b"[")
    separator = "\n"
    for table in tables:
        if len(table):
            file.write((separator + table.write_ndjson().rstrip().replace("\n", ",\n")).encode())
            separator = ",\n"
    file.write(b"\n]\n")


def _parquet(tables: Iterable[pl.DataFrame], path: Path) -> None:
    parts = []
    for number, table in enumerate(tables):
        parts.append(path.with_name(f"{number}.part"))
        table.write_parquet(parts[-1], compression="lz4")
    pl.scan_parquet(parts, glob=False).sink_parquet(path)


_STREAMS = {".csv": _csv, ".json": _json}
