"""Amounts with units, cooking times and servings, as sites and cooks write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

import isodate
import polars as pl

from palate.data.tables.cells import text
from palate.data.tables.columns import lexicon, units_of
from palate.data.tables.sheet import Sheet

_SPELLINGS = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?$",
}
_LABEL = r"(?:\p{L}[\p{L}\s()]*[\s:]|ca\.)?[\s<~≈]*"
_AMOUNT = r"(?<digits>[+-]?[\d.,]*\d\.?(?:e[+-]?\d+)?)\s*(?<after>\p{L}[\p{L}\s./]*)?"
_KCAL_BESIDE_KJ = r"^.*kj.*?([\d.,]+\s*kcal).*$|^(.*kcal)\W.*\d\s*kj\W*$"
_THOUSANDS = r"^([1-9]\d{0,2},|[1-9]\.)\d{3}$"

_LONGEST_DURATION = 60
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::00)?")
_HYPHENATED = re.compile(r"(?<=\d)-(?=\d[/\u2044]\d)")
"""The hyphen of a mixed number such as "1-1/2 hours", which is not a range."""
_FILLER = re.compile(r"^(?:about |~|pt?)?(?:\d+\s*(?:-|–|to)\s*(?=\d))?|\band\b|,(?= )")
_PART = re.compile(r"\s*(?=\d)(\d+(?:[.,]\d+)?)??\s*(?:(\d)[/\u2044]([1-9]))?\s*([^\W\d]+)\.?")

_LONGEST_YIELD = 200  # The count comes early, so reading no further bounds the work on any cell.
_OR_MORE = r"(?: \d/\d|\s*(?:-|–|to)\s*\d+)?"
_STATED = re.compile(
    rf"\bserves:? (\d+)|(?<![\d/])(?<!\d[.,])(\d+(?:\.\d\d?)?){_OR_MORE}"
    r"\s*(?:servings?|portions?|people|persons?)\b"
)
_TIN_SIZE = re.compile(r"""\b\d+(?:\.\d+)?(?:[ -]?(?:inch|cm\b|["”])| ?[x×] ?\d+)""")
_YIELD = re.compile(rf"(?<![-\d.,/])(\d+(?:[.,/]\d+)?){_OR_MORE}\s*(\w*)")
_PER_WEIGHT = re.compile(r"(per )?100 ?(g|grams|ml)\b")
_ONE_SERVING = re.compile(r"(1 ?)?(servings?|portion)?")


def numbers(sheet: Sheet, columns: Iterable[pl.Series]) -> dict[str, pl.Series]:
    """`columns` as floats in their own units, with null for a cell that cannot be parsed.

    They are parsed together to infer one decimal mark: 12,5 in one column makes 1.234 mean 1234.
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
    # An ambiguous 1.234 implies a decimal point, except in semicolon-separated (European) files.
    face_value = (point < comma).any() and not sheet.semicolons
    uses_point = face_value or (point.is_not_null() & comma.is_null()).any()
    uses_comma = (comma.is_not_null() & point.is_null()).any()
    if uses_point == uses_comma:
        return None
    return "." if uses_point else ","


def minutes_in(written: str) -> float | None:
    """90 from "PT1H30M", "1 hr 30 mins", "1½ hours" or "1:30". A range counts as its end.

    What only looks like ISO 8601, such as "PT0D1H30M" or "P30M", is parsed as free text.
    """
    if len(written) > _LONGEST_DURATION:
        return None
    with suppress(ValueError, OverflowError):
        duration = isodate.parse_duration(written.replace(" ", "").upper())
        if (
            isinstance(duration, timedelta)
            and duration >= timedelta(0)
            and re.search(r"\d", written)
        ):
            return round(duration / timedelta(minutes=1), 2)
    written = _HYPHENATED.sub(" ", unicodedata.normalize("NFKC", written).lower().strip())
    if clock := _CLOCK.fullmatch(written):
        return 60.0 * int(clock[1]) + int(clock[2])
    written = _FILLER.sub("", written)
    written = re.sub(r"(?<=\dh)\s*(\d\d)$", r"\1m", written)
    units, parts = units_of("minutes"), _PART.findall(written)
    if not parts or _PART.sub("", written) or any(unit not in units for *_, unit in parts):
        return None
    minutes: float = sum(
        (float(whole.replace(",", ".") or 0) + int(above or 0) / int(below or 1)) * units[unit]
        for whole, above, below, unit in parts
    )
    return round(minutes, 2)


def servings_in(written: str) -> float | None:
    """4 from "Serves 4-6" and 12 from "12 muffins"; nothing from "1 loaf" or "9-inch pie"."""
    written = written[:_LONGEST_YIELD].lower()
    if stated := _STATED.search(written):
        return float(stated[1] or stated[2]) or None
    found = _YIELD.search(_TIN_SIZE.sub("", written))
    if not found or not found[1].isdecimal() or found[2] in lexicon("words")["measures"]:
        return None
    count = float(found[1])
    return None if count <= 2 and _names_a_dish(written) else count or None


def is_per_serving(recipe_yield: str, serving_size: str) -> bool:
    """Whether nutrients are for one serving, judging by the stated yield and serving size."""
    size = serving_size.lower().strip()
    if _PER_WEIGHT.match(size):
        return False
    if servings_in(recipe_yield):
        return True
    # Recipe plug-ins call a whole cake "1 serving" when the yield is one cake.
    if _ONE_SERVING.fullmatch(size):
        return bool(size) and not _names_a_dish(recipe_yield.lower())
    return not (re.match(r"1 (?!/|of\b|slice|piece)", size) and _names_a_dish(size))


def _names_a_dish(written: str) -> bool:
    words = {word.removesuffix("s") for word in re.findall(r"\w+", written)}
    return not words.isdisjoint(lexicon("words")["dishes"])
