"""Amounts, with either decimal mark and with a unit in the cell or the header."""

from collections.abc import Iterable

import polars as pl

from palate.data.tables.cells import text
from palate.data.tables.lexicon import lexicon, units_of
from palate.data.tables.sheet import Sheet

_SPELLINGS = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?$",
}
_LABEL = r"(?:\p{L}[\p{L}\s()]*[\s:]|ca\.)?[\s<~≈]*"
_AMOUNT = r"(?<digits>[+-]?[\d.,]*\d\.?(?:e[+-]?\d+)?)\s*(?<after>\p{L}[\p{L}\s./]*)?"
_KCAL_BESIDE_KJ = r"^.*kj.*?([\d.,]+\s*kcal).*$|^(.*kcal)\W.*\d\s*kj\W*$"
_THOUSANDS = r"^([1-9]\d{0,2},|[1-9]\.)\d{3}$"


def numbers(sheet: Sheet, columns: Iterable[pl.Series]) -> dict[str, pl.Series]:
    """`columns` as floats in their own units, with null for a cell that is no such amount.

    They are read together because 12,5 in one settles what 1.234 means in another.
    """
    parsed, written = {}, []
    for column in columns:
        if column.dtype.is_numeric():
            parsed[column.name] = column.cast(pl.Float64) * _header_size(sheet, column.name)
        else:
            written.append(text(sheet, column))
    readings = [_readings(sheet, column) for column in written]
    mark = _decimal_mark(sheet, readings)
    for column, reading in zip(written, readings, strict=True):
        if sheet.many_authors:
            value = pl.min_horizontal(*_SPELLINGS)
        else:
            value = pl.coalesce(mark or ".", *_SPELLINGS)
            if mark is None:
                _refuse_ambiguous(sheet, column, reading)
        values = reading.select(value * pl.col("size")).to_series()
        parsed[column.name] = column.replace_strict(
            reading["written"], values, default=None, return_dtype=pl.Float64
        )
    return parsed


def _header_size(sheet: Sheet, name: str) -> float:
    header = sheet.headers.get(name)
    return units_of(name).get(header.unit, 1.0) if header and header.unit else 1.0


def _readings(sheet: Sheet, written: pl.Series) -> pl.DataFrame:
    """Each distinct cell, the size of its unit, and its value under each decimal mark."""
    units, small = units_of(written.name), lexicon("units")["small"]
    cell = (
        pl.col("written")
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"(\d)[ '’](\d{3})(?:[ '’](\d{3}))?\b", "$1$2$3")
        .str.replace(_KCAL_BESIDE_KJ, "$1$2")
    )
    named = "|".join(sorted(units, key=len, reverse=True))
    parts = (
        written.unique()
        .to_frame("written")
        .with_columns(
            cell.str.extract_groups(f"^{_LABEL if units else ''}{_AMOUNT}$").struct.unnest(),
            unit=cell.str.extract(rf"(?:^|\P{{L}})({named})(?:\P{{L}}|$)").replace("", None),
        )
    )
    unit, digits = pl.col("unit"), pl.col("digits")
    size = pl.coalesce(
        unit.replace_strict(units, default=None, return_dtype=pl.Float64),
        pl.when(pl.col("after").is_null()).then(_header_size(sheet, written.name)),
    )
    small_by_default = sheet.many_authors and written.name in ("calories", "sodium_mg")
    whole = unit.is_in(small).fill_null(digits.str.contains(",") & small_by_default)
    digits = (
        pl.when(whole & digits.str.contains(_THOUSANDS))
        .then(digits.str.replace("[.,]", ""))
        .otherwise(digits)
    )
    values = (
        pl.when(digits.str.contains(spelling))
        .then(digits.str.replace_all(rf"[.,&&[^{mark}]]", "").str.replace(",", "."))
        .cast(pl.Float64, strict=False)
        .alias(mark)
        for mark, spelling in _SPELLINGS.items()
    )
    return parts.select("written", *values, size=size)


def _refuse_ambiguous(sheet: Sheet, column: pl.Series, reading: pl.DataFrame) -> None:
    doubtful = reading.filter(pl.col(".") != pl.col(","))["written"]
    sheet.refuse(
        column.is_in(doubtful.implode()),
        column,
        "may have a decimal mark or a thousands separator. Write numbers with a decimal point and "
        "no separator, such as 1234 or 1.2340.",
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
