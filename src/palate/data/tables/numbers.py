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
from palate.food.amounts import SPELLINGS
from palate.food.words import singular, tokens_of, word_lists

_SPELLINGS = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?$",
}
_LABEL = r"(?:\p{L}[\p{L}\s()]*[\s:]|ca\.)?[\s<~≈]*"
_AMOUNT = r"(?<digits>[+-]?[\d.,]*\d\.?(?:e[+-]?\d+)?)\s*(?<after>\p{L}[\p{L}\s./]*)?"
_KCAL, _KJ = r"(?:k?cal(?:orie)?s?|kilocalories)", r"(?:kj|kilojoules)"
_KCAL_BESIDE_KJ = rf"^.*{_KJ}.*?([\d.,]*\d\s*{_KCAL})\b.*$|^(.*\d\s*{_KCAL})\W.*\d\s*{_KJ}\W*$"
_THOUSANDS = r"^([1-9]\d{0,2},|[1-9]\.)\d{3}$"
_UNITS_FIRST = rf"^\D*{_KJ}\W*\d[\d.,]*\W+({_KCAL})\W*(\d[\d.,]*)$"  # "kJ 1046 kcal 250".
_ROUND_THOUSANDS = r"\d{3},000\b"
"""Too large for thousands, and too round for decimals."""

_LONGEST_DURATION = 60
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::00)?")
_RANGE_START = re.compile(r"^(?:about )?\d[\d ./\u2044]*(?:min\w*|h\w*|m)?\.? ?(?:-|–|to) ?(?=\d)")
_HYPHENATED = re.compile(r"(?<=\d)-(?=\d[/\u2044]\d)")
"""The hyphen of a mixed number such as "1-1/2 hours", which is not a range."""
_FILLER = re.compile(r"^(?:about |~|pt?)|\b(?:and|plus)\b|[+]|,(?= )")
_IN_WORDS = {"half an hour": "30 min", "an hour": "1 h", "overnight": "8 h", "over night": "8 h"}
_TIME_IN_WORDS = re.compile("|".join(_IN_WORDS))
_MOST_MONTHS = 6
"""A higher "P30M" is minutes from a site that leaves out the T."""
_PART = re.compile(r"\s*(?=\d)(\d+(?:[.,]\d+)?)??\s*(?:(\d)[/\u2044]([1-9]))?\s*([^\W\d]+)\.?")

_LONGEST_YIELD = 200  # The count comes early, so reading no further bounds the work on any cell.
_OR_MORE = r"(?:\s*(?:-|to|or)\s*[\d.]+)?"
_STATED = re.compile(
    rf"\bserves:? (\d+)\b(?! doz)|(?<![\d/])(?<!\d[.,])(\d+(?:\.\d\d?)?){_OR_MORE}"
    r"\s*(?:servings?|portions?|people|persons?)\b"
)
_EATERS = re.compile(r"\b(\d+) (?:adult|kid|child|toddler)")
_TIN_SIZE = re.compile(r"""\b\d+(?:\.\d+)?(?:[ -]?(?:inch|cm\b|")| ?[x×] ?\d+)""")
_YIELD = re.compile(rf"(?<![-\d.,/])(\d+(?:[.,/]\d+)?){_OR_MORE}\s*(\w*)")
_FRACTION = re.compile(r"(?<![\d/])(?:(\d{1,4})(?: and |[ -]))?(\d)/([1-9])(?!\d)")
_NUMBER_WORDS = {"a dozen": "1 dozen", "half a dozen": "0.5 dozen"} | {
    word: str(value) for word, value in word_lists("line_grammar.toml")["numbers"].items()
}
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b(?!-[a-z])")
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
            is_unclear = pl.col("written").str.contains(_ROUND_THOUSANDS) & (
                pl.col(".") != pl.col(",")
            )
            value: pl.Expr = pl.when(~is_unclear.fill_null(False)).then(
                pl.min_horizontal(*_SPELLINGS)
            )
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
        .str.replace(_UNITS_FIRST, "$2 $1")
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
    whole = unit.is_in(small).fill_null(small_by_default)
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
        if isinstance(duration, isodate.Duration) and duration.months <= _MOST_MONTHS:
            duration = duration.tdelta + timedelta(
                float(30 * duration.months + 365 * duration.years)
            )
        if (
            isinstance(duration, timedelta)
            and duration >= timedelta(0)
            and re.search(r"\d", written)
        ):
            return round(duration / timedelta(minutes=1), 2)
    written = _HYPHENATED.sub(" ", unicodedata.normalize("NFKC", written).lower().strip())
    if clock := _CLOCK.fullmatch(written):
        return 60.0 * int(clock[1]) + int(clock[2])
    written = _TIME_IN_WORDS.sub(lambda words: _IN_WORDS[words[0]], written)
    written = _RANGE_START.sub("", _FILLER.sub("", written))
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
    """4 from "Serves 4-6" and 30 from "2½ dozen"; nothing from "1½ cups" or "9-inch pie"."""
    written = _in_decimals(written[:_LONGEST_YIELD])
    if stated := _STATED.search(written):
        return float(stated[1] or stated[2]) or None
    if len(eaters := _EATERS.findall(written)) > 1 and " or " not in written:
        return float(sum(map(int, eaters))) or None
    found = _YIELD.search(_TIN_SIZE.sub("", written))
    if not found or not re.fullmatch(r"\d+(\.\d+)?", found[1]):
        return None
    count, unit = float(found[1]), singular(found[2])
    if unit in ("dozen", "doz"):
        return 12 * count or None
    if not count.is_integer() or unit in SPELLINGS or unit in lexicon("words")["measures"]:
        return None
    return None if count <= 2 and _names_a_dish(written) else count or None


def _in_decimals(written: str) -> str:
    """In lower case, with 1.5 for "1½" and 4 for "four"."""
    plain = "".join(tokens_of(written).parts).lower()
    plain = _NUMBER_WORD.sub(lambda word: _NUMBER_WORDS[word[0]], plain)
    return _FRACTION.sub(lambda n: f"{int(n[1] or 0) + int(n[2]) / int(n[3]):.2f}", plain)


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
