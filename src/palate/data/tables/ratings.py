"""Ratings on any scale, as stars. A scale that the cells leave open is asked for."""

import re
from dataclasses import dataclass

import polars as pl

from palate.data.tables import cells
from palate.data.tables.lexicon import lexicon
from palate.data.tables.numbers import numbers
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError

_OUT_OF = r"\s*(?:/|out of|of)\s*([3-9]|[1-9]\d{1,3})(?: stars)?$"
_TOO_MANY_ONES = 5
"""From this many ratings on, nothing but 1 may mean "yes" and not "one star"."""
_ADVICE = (
    "Give the scale with --rating-scale, or in Python with rating_scale=: 1-5, 0-5, 1-10 or the "
    "like, or thumbs for 0/1. Leave a cell empty where there is no rating."
)


@dataclass(frozen=True)
class Scale:
    worst: int
    best: int

    @property
    def is_thumbs(self) -> bool:
        return self.best == 1

    def __str__(self) -> str:
        return "a thumb up or down" if self.is_thumbs else f"from {self.worst} to {self.best}"


STARS = Scale(1, 5)
THUMBS = Scale(-1, 1)


def scale_named(name: str) -> Scale:
    written = str(name).strip().lower()
    if written in ("thumbs", "binary", "0/1", "0-1"):
        return THUMBS
    ends = re.fullmatch(r"([01])\s*(?:-|to|\.\.)\s*(\d{1,4})", written)
    if not ends or int(ends[2]) < 3:
        raise PalateError(f"Unknown rating scale {name!r}. {_ADVICE}")
    return Scale(int(ends[1]), int(ends[2]))


def stars(sheet: Sheet, scale: Scale | None) -> tuple[pl.Series, Scale]:
    """The rating column from 1 to 5, and the scale that it was on.

    A row without a rating is a like, so a rating that cannot be read stops the import.
    """
    written = sheet.cells["rating"]
    if written.dtype.is_numeric():
        values = written.cast(pl.Float64).fill_nan(None)
        stated, shown = values.is_not_null(), None
    else:
        written = cells.text(sheet, written)
        stated = ~written.str.contains(cells.PLACEHOLDER)
        problem = "is a formula error. Mend the formula, or empty the cell."
        sheet.refuse(written.str.contains(cells.FORMULA_ERROR), written, problem)
        values, shown = _spelled(sheet, written)
    sheet.note(written.is_not_null() & ~stated, written, "rating cells read as no rating")

    titled = sheet.headers["rating"].unit
    scale = shown or scale or (scale_named(titled) if titled else _evident(sheet, written, values))
    fits = (
        values.is_in([-1.0, 0.0, 1.0])
        if scale.is_thumbs
        else values.is_between(scale.worst, scale.best)
    )
    sheet.refuse(stated & ~fits.fill_null(False), written, f"is not {scale}. {_ADVICE}")

    if scale.is_thumbs:
        # Beside -1, 0 is neutral; without it, 0 is the thumb down.
        converted = 3 + 2 * values if (values < 0).any() else 1 + 4 * values
    else:
        converted = (values * 5 / scale.best).clip(lower_bound=1)
    if scale.best != STARS.best:
        sheet.note(stated, written, f"ratings converted to stars: each is {scale}")
    if not (converted >= 4).any():
        sheet.note(stated, written, "ratings doubted: none has 4 or 5 stars, so none is a like")
    return converted, scale


def _spelled(sheet: Sheet, written: pl.Series) -> tuple[pl.Series, Scale | None]:
    """The cells as numbers, and their scale where they show it, as "8/10" and "yes" do."""
    words = lexicon("words")
    thumbs = dict.fromkeys(words["yes"] + words["thumbs_up"], "1")
    thumbs |= dict.fromkeys(words["no"] + words["thumbs_down"], "-1")
    distinct = written.drop_nulls().unique()
    plain = distinct.str.to_lowercase().str.replace_all(r"[_-](up|down)", " $1")
    plain = plain.str.replace_all(r"[\ufe0f\p{Emoji_Modifier}]", "")
    drawn = plain.str.count_matches("[★⭐]").cast(pl.String)
    digits = drawn.zip_with(plain.str.contains("^[★⭐]+☆*$"), plain.replace(thumbs))
    digits = digits.str.replace(rf"{_OUT_OF}|\s*(stars?|★)$", "")
    column = written.replace_strict(distinct, digits, default=None, return_dtype=pl.String)
    values = numbers(sheet, [column])["rating"]

    if plain.is_in(list(thumbs)).any():
        return values, THUMBS
    bests = plain.str.extract(_OUT_OF).drop_nulls().unique()
    if bests.len() > 1:
        problem = "is in a column that mixes scales. Put every rating on one."
        sheet.refuse(written.str.contains(_OUT_OF), written, problem)
    return values, scale_named(f"0-{bests[0]}") if bests.len() else None


def _evident(sheet: Sheet, written: pl.Series, values: pl.Series) -> Scale:
    if values.min() == -1 and values.max() == 1:
        return THUMBS
    if values.count() >= _TOO_MANY_ONES and values.min() == values.max() == 1:
        problem = f"may be a flag and not one star, as every rating is 1. {_ADVICE}"
        sheet.refuse(values.is_not_null(), written, problem)
    return STARS
