"""Ids, text and flags, however their cells are typed or spelled."""

from contextlib import suppress

import polars as pl

from palate.data.tables.lexicon import lexicon
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError

PLACEHOLDER = r"(?i)^(n/?a|nan|nat|null|none|\\N|[-–—?])$"
"""What people and programs write in a cell that has no value."""
FORMULA_ERROR = r"^#(N/A|[A-Z/0]+[!?])$"


def text(sheet: Sheet, column: pl.Series) -> pl.Series:
    """The column as trimmed text; a blank cell is null."""
    return cast(sheet, column, pl.String()).str.strip_chars().replace("", None)


def keep_identified(sheet: Sheet, *names: str) -> None:
    """Turn the id columns `names` into text, and skip the rows that lack one."""
    for name in names:
        ids = _ids(sheet, sheet.cells[name])
        if ids.is_null().all():
            state = "has no rows" if ids.is_empty() else f"has no value in the column {name!r}"
            raise PalateError(f"{sheet.source} {state}. Fill it in or export it again.")
        sheet.cells = sheet.cells.with_columns(ids)
        sheet.skip(ids.is_null(), ids, f"{name} is empty")


def flags(sheet: Sheet, column: pl.Series) -> pl.Series:
    words = lexicon("words")
    meanings = dict.fromkeys([*words["yes"], "1", "1.0"], True)
    meanings |= dict.fromkeys([*words["no"], "0", "0.0"], False)
    written = text(sheet, column).str.to_lowercase()
    parsed = written.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    unread = parsed.is_null() & ~written.str.contains(PLACEHOLDER)
    sheet.refuse(unread, column, "is neither true nor false.")
    return parsed


def cast(sheet: Sheet, column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The column as text or as lists of text, or an error if it holds something else."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    # polars would cast a record to text, in a spelling of its own.
    if getattr(column.dtype, "inner", column.dtype) != pl.Struct:
        with suppress(pl.exceptions.PolarsError):
            return column.cast(dtype)
    raise PalateError(
        f"{sheet.source}, column {column.name!r} holds {column.dtype}. "
        "Store it as plain text or numbers."
    )


def _ids(sheet: Sheet, column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return column.cast(pl.String)
    rounded = "has lost digits by being stored as a number. Export the column as text."
    if column.dtype.is_float():
        column = column.fill_nan(None)
        exact_below = 2**53 if column.dtype == pl.Float64 else 2**24
        sheet.refuse(column.abs() >= exact_below, column, rounded)
        return column.cast(pl.String).str.strip_suffix(".0")
    ids = text(sheet, column)
    sheet.refuse(ids.str.contains(r"^\d[.,]\d+[Ee]\+\d+$"), ids, rounded)
    sheet.refuse(ids.str.contains(FORMULA_ERROR), ids, "is a formula error. Mend the formula.")
    # pandas writes a column of whole numbers with gaps as 7.0.
    pointed = ids.str.contains(r"^\d+\.0$")
    if pointed.all():
        sheet.note(pointed, ids, f"{ids.name} cells read without their .0")
        return ids.str.strip_suffix(".0")
    return ids
