"""The interactions table."""

from collections.abc import Mapping

import polars as pl

from palate.data import cells
from palate.data.dates import dates
from palate.data.numbers import numbers
from palate.data.schema import INTERACTIONS, Opinion
from palate.data.sheet import Sheet
from palate.errors import PalateError, unknown

_IDS = ("user_id", "recipe_id")
_MEANINGS = {"like": Opinion.LIKE, "dislike": Opinion.DISLIKE, "ignore": None}
_VERDICTS = (
    *("ratings", "user_rating", "rate", "stars", "star_rating", "score", "vote", "label"),
    *("like", "liked", "opinion", "events", "event_type", "event_name", "action"),
)
"""Columns that say what users thought. Were one ignored, its dislikes would be read as likes."""
_TOO_MANY_ONES = 5
"""From this many ratings on, nothing but 1 means "yes" and not "one star"."""


def read_interactions(
    sheet: Sheet, recipe_ids: pl.Series | None, events: Mapping[str, str]
) -> pl.DataFrame:
    """One row for each user and recipe, in file order and in the columns of `INTERACTIONS`."""
    _refuse_unread_verdicts(sheet)
    sheet.select([*_IDS, "rating", "date", "event"], required=_IDS)
    cells.keep_identified(sheet, *_IDS)
    absent = pl.lit(None)
    sheet.cells = sheet.cells.with_columns(
        rating=_stars(sheet) if sheet.has("rating") else absent,
        date=dates(sheet, "date") if sheet.has("date") else absent,
        event=cells.text(sheet, "event").str.to_lowercase() if sheet.has("event") else absent,
        split=absent,
    ).cast({"rating": pl.Float32, "date": INTERACTIONS["date"], "event": pl.String})

    sheet.cells = sheet.cells.with_columns(opinion=_opinion(_meanings(sheet, events)))
    sheet.skip(sheet.cells["opinion"].is_null(), sheet.cells["event"], "the event is ignored")
    if sheet.cells.is_empty():
        raise PalateError(f"{sheet.source} has only ignored events. Map one of them to like.")
    if recipe_ids is not None:
        _skip_unknown_recipes(sheet, recipe_ids)
    _keep_latest(sheet)
    return sheet.cells.select(INTERACTIONS.names()).cast(INTERACTIONS)


def _refuse_unread_verdicts(sheet: Sheet) -> None:
    if sheet.has("rating") or sheet.has("event"):
        return
    if name := next(filter(sheet.has, _VERDICTS), None):
        raise PalateError(
            f"{sheet.source} has a column {name!r} but none called 'rating' or 'event', so every "
            "row would be a like. Rename it to 'rating' (1-5 stars) or 'event', or remove it."
        )


def _stars(sheet: Sheet) -> pl.Series:
    """A row without a rating is a like, so a rating that cannot be read stops the import."""
    stars = numbers(sheet, {"rating": r"stars?|/\s*5"})["rating"].fill_nan(None)
    written = sheet.cells["rating"]
    stated = stars.is_not_null()
    if not written.dtype.is_numeric():
        written = cells.text(sheet, "rating")
        stated = ~written.str.contains(cells.PLACEHOLDER)
    sheet.note(written.is_not_null() & ~stated, written, "rating cells read as no rating")

    advice = (
        "Convert ratings to 1-5 stars and leave the cell empty where there is none, or rename "
        "the column to 'event' and map its values."
    )
    in_range = stars.is_between(1, 5).fill_null(False)
    sheet.refuse(stated & ~in_range, written, f"is not 1 to 5 stars. {advice}")
    if stars.count() >= _TOO_MANY_ONES and stars.max() == 1:
        sheet.refuse(stated, written, f"looks like a flag, as every rating is 1. {advice}")
    if not (stars >= 4).any():
        sheet.note(stated, written, "ratings doubted: none has 4 or 5 stars, so none is a like")
    return stars


def _meanings(sheet: Sheet, events: Mapping[str, str]) -> dict[str, Opinion | None]:
    meanings = {}
    for event, meaning in events.items():
        if meaning not in _MEANINGS:
            raise unknown("event meaning", str(meaning), _MEANINGS)
        meanings[str(event).strip().lower()] = _MEANINGS[meaning]
    counts = sheet.cells["event"].drop_nulls().value_counts().sort("event")
    unmapped = [(event, count) for event, count in counts.iter_rows() if event not in meanings]
    if unmapped:
        listed = ", ".join(f"{event!r} ({count:,})" for event, count in unmapped[:20])
        raise PalateError(
            f"{sheet.source}, column 'event' has {len(unmapped):,} unmapped: {listed}. Say what "
            "each event means with --event NAME=like|dislike|ignore, or in Python with "
            f"events={{{unmapped[0][0]!r}: 'like', ...}}."
        )
    return meanings


def _opinion(meanings: Mapping[str, Opinion | None]) -> pl.Expr:
    """Stars outrank an event in the same row, and half stars lean to the middle."""
    stars, event = pl.col("rating"), pl.col("event")
    return (
        pl.when(stars >= 4)
        .then(Opinion.LIKE.value)
        .when(stars <= 2)
        .then(Opinion.DISLIKE.value)
        .when(stars.is_not_null())
        .then(Opinion.SEEN.value)
        .when(event.is_null())
        .then(Opinion.LIKE.value)
        .otherwise(event.replace_strict(meanings, default=None, return_dtype=pl.Int8))
    )


def _skip_unknown_recipes(sheet: Sheet, recipe_ids: pl.Series) -> None:
    ids = sheet.cells["recipe_id"]
    known = ids.is_in(recipe_ids.implode())
    if not known.any():
        raise PalateError(
            f"No recipe_id in {sheet.source} is in the recipes table: it has {ids[0]!r} where the "
            f"recipes have {recipe_ids[0]!r}. Use the same ids, spelled alike, in both."
        )
    sheet.skip(~known, ids, "the recipe is not in the recipes table")


def _keep_latest(sheet: Sheet) -> None:
    """By date, then by file order. A row without a date is older than any with one."""
    pair = pl.struct(_IDS)
    # Hashes single out the few rows that may repeat, so that only those are sorted.
    outdated = (
        sheet.cells.with_row_index()
        .filter(pair.hash().is_duplicated())
        .sort("date", "index")
        .filter(~pair.is_last_distinct())
    )
    where = pl.repeat(False, sheet.cells.height, eager=True).scatter(outdated["index"], True)
    reason = "the user has a later row for this recipe"
    sheet.skip(where, sheet.cells["recipe_id"], reason)
