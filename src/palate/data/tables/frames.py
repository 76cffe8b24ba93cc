"""Data frames in, sheets out, without importing pandas or pyarrow."""

import json
from contextlib import suppress
from typing import Any

import polars as pl

from palate.data.tables.sheet import Sheet
from palate.errors import PalateError


def open_frame(name: str, frame: Any) -> Sheet:
    """`name` is the argument that `frame` was given as."""
    source = f"the {name} frame"
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return from_polars(source, frame.lazy().collect())
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _from_pandas(source, frame)
    raise PalateError(
        f"{name}= takes a pandas or polars data frame, not {type(frame).__name__}. "
        "Give a file or folder as the first argument."
    )


def from_polars(source: str, cells: pl.DataFrame) -> Sheet:
    return Sheet(source, cells.columns, cells, pl.int_range(1, cells.height + 1, eager=True))


def as_text(value: Any) -> str | None:
    """A Python value as a file would spell it, for columns that mix types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case None:
            return None
        case float() if value != value:
            return None
        case float() if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        case list() | tuple() | dict():
            return json.dumps(value, ensure_ascii=False, default=as_text)
    return str(value)


def _from_pandas(source: str, frame: Any) -> Sheet:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [_series(column).alias(str(at)) for at, (_, column) in enumerate(frame.items())]
    sheet = from_polars(source, pl.DataFrame(columns))
    sheet.titles = [str(title) for title in frame.columns]
    return sheet


def _series(column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if column.dtype.kind == "M":
        return pl.Series(column.astype("datetime64[us]").to_numpy())
    if column.dtype.kind in "iuf" and (column.dtype.kind == "f" or not column.hasnans):
        # NaN is how pandas writes an empty cell.
        return pl.Series(column.to_numpy(), nan_to_null=True)
    values = column.astype(object).to_numpy(na_value=None).tolist()
    with suppress(TypeError, ValueError):
        return pl.Series(values, dtype=pl.String)
    return pl.Series([as_text(value) for value in values], dtype=pl.String)
