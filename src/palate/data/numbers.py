"""Numbers, with either decimal mark."""

from collections.abc import Mapping

import polars as pl

from palate.data.cells import text
from palate.data.sheet import Sheet

_SPELLINGS = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?$",
}


def numbers(sheet: Sheet, units: Mapping[str, str]) -> dict[str, pl.Series]:
    """The columns in `units` as floats, with null for a cell that is not a number.

    `units` has a pattern for the unit that may follow each column's numbers. The columns are read
    together because 12,5 in one settles what 1.234 means in another.
    """
    names = [name for name in units if sheet.has(name)]
    written = {
        name: text(sheet, name) for name in names if not sheet.cells[name].dtype.is_numeric()
    }
    readings = {name: _readings(column, units[name]) for name, column in written.items()}
    mark = _decimal_mark(sheet, list(readings.values()))
    parsed = {name: sheet.cells[name] for name in names}
    for name, column in written.items():
        reading = readings[name]
        if mark is None:
            doubtful = reading.filter(pl.col(".") != pl.col(","))["written"]
            sheet.refuse(
                column.is_in(doubtful.implode()),
                column,
                "may have a decimal mark or a thousands separator. Write numbers with a decimal "
                "point and no separator, such as 1234 or 1.2340.",
            )
        values = reading.select(pl.coalesce(mark or ".", *_SPELLINGS)).to_series()
        parsed[name] = column.replace_strict(reading["written"], values, default=None)
    return {name: column.cast(pl.Float64) for name, column in parsed.items()}


def _readings(written: pl.Series, unit: str) -> pl.DataFrame:
    """Each distinct cell, and its value under each decimal mark that it is well formed for."""
    digits = (
        pl.col("written")
        .str.normalize("NFKC")
        .str.replace(rf"(?i)\s*({unit})\.?$", "")
        .str.replace_all(r"[ '’](\d{3})\b", "$1")
    )
    return (
        written.unique()
        .to_frame("written")
        .with_columns(
            pl.when(digits.str.contains(spelling))
            .then(digits.str.replace_all(rf"[.,&&[^{mark}]]", "").str.replace(",", "."))
            .cast(pl.Float64, strict=False)
            .alias(mark)
            for mark, spelling in _SPELLINGS.items()
        )
    )


def _decimal_mark(sheet: Sheet, readings: list[pl.DataFrame]) -> str | None:
    """The table's one decimal mark, or None where its cells show both or neither."""
    if not readings:
        return None
    cells = pl.concat(readings)
    point, comma = cells["."], cells[","]
    # 1.234 is taken at face value, except in the files of places that mean 1234 by it.
    face_value = (point < comma).any() and not sheet.semicolons
    uses_point = face_value or (point.is_not_null() & comma.is_null()).any()
    uses_comma = (comma.is_not_null() & point.is_null()).any()
    if uses_point == uses_comma:
        return None
    return "." if uses_point else ","
