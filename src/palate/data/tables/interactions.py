"""The interactions table."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from palate.data.schema import FEWEST_STARS_LIKED, INTERACTIONS, MOST_STARS_DISLIKED, Opinion
from palate.data.tables import cells
from palate.data.tables.columns import Vocabulary
from palate.data.tables.dates import dates
from palate.data.tables.lexicon import lexicon
from palate.data.tables.ratings import STARS, Scale, stars
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError, unknown

IDS = ("user_id", "recipe_id")
_MEANINGS = {"like": Opinion.LIKE, "dislike": Opinion.DISLIKE, "ignore": None}


def read_interactions(
    sheet: Sheet,
    vocabulary: Vocabulary,
    recipes: pl.DataFrame | None,
    events: Mapping[str, str],
    scale: Scale | None,
) -> pl.DataFrame:
    """One row for each user and recipe, in file order and in the columns of `INTERACTIONS`."""
    sheet.select("interactions", vocabulary)
    sheet.require(*IDS)
    _refuse_unread_verdicts(sheet)
    cells.keep_identified(sheet, *IDS)
    given, absent = sheet.cells, pl.lit(None, dtype=pl.String)
    ratings, scale = stars(sheet, scale) if "rating" in given else (absent, STARS)
    sheet.cells = given.with_columns(
        rating=ratings,
        date=dates(sheet, given["date"]) if "date" in given else pl.lit(None),
        event=cells.text(sheet, given["event"]).str.to_lowercase() if "event" in given else absent,
        split=_splits(sheet) if "split" in given else absent,
    ).cast({"rating": pl.Float32, "date": INTERACTIONS["date"]})

    # A blank beside "yes" and "no" is no yes.
    bare = Opinion.SEEN if scale.is_thumbs else Opinion.LIKE
    sheet.cells = sheet.cells.with_columns(opinion=_opinion(_meanings(sheet, events), bare))
    sheet.skip(sheet.cells["opinion"].is_null(), sheet.cells["event"], "the event is ignored")
    if sheet.cells.is_empty():
        raise PalateError(f"{sheet.source} has only ignored events. Map one of them to like.")
    if recipes is not None:
        _keep_known_recipes(sheet, recipes)
    _keep_latest(sheet)
    return sheet.cells.select(INTERACTIONS.names()).cast(INTERACTIONS)


def _refuse_unread_verdicts(sheet: Sheet) -> None:
    if "rating" in sheet.cells or "event" in sheet.cells:
        return
    if name := next(filter(sheet.has, lexicon("words")["verdicts"]), None):
        raise PalateError(
            f"{sheet.source} has a column {name!r} but none called 'rating' or 'event', so every "
            f"row would be a like. Use --column rating={name} or --column event={name}, or "
            "remove it."
        )


def _splits(sheet: Sheet) -> pl.Series:
    written = cells.text(sheet, sheet.cells["split"])
    splits = written.str.to_lowercase().replace_strict(lexicon("words")["splits"], default=None)
    problem = "split cells read as unknown: not train, validation or test"
    sheet.note(written.is_not_null() & splits.is_null(), written, problem)
    return splits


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


def _opinion(meanings: Mapping[str, Opinion | None], bare: Opinion) -> pl.Expr:
    """Stars outrank an event in the same row, and half stars lean to the middle."""
    rating, event = pl.col("rating"), pl.col("event")
    return (
        pl.when(rating >= FEWEST_STARS_LIKED)
        .then(Opinion.LIKE.value)
        .when(rating <= MOST_STARS_DISLIKED)
        .then(Opinion.DISLIKE.value)
        .when(rating.is_not_null())
        .then(Opinion.SEEN.value)
        .when(event.is_null())
        .then(bare.value)
        .otherwise(event.replace_strict(meanings, default=None, return_dtype=pl.Int8))
    )


def _keep_known_recipes(sheet: Sheet, recipes: pl.DataFrame) -> None:
    """A log in which no id is known may give names instead."""
    written, recipe_ids = sheet.cells["recipe_id"], recipes["recipe_id"]
    known = written.is_in(recipe_ids.implode())
    if not known.any():
        named = recipes.drop_nulls("name").filter(pl.col("name").is_unique())
        ids = written.replace_strict(named["name"], named["recipe_id"], default=None)
        sheet.cells, known = sheet.cells.with_columns(ids), ids.is_not_null()
    if not known.any():
        raise PalateError(
            f"No recipe_id in {sheet.source} is in the recipes table: it has {written[0]!r} where "
            f"the recipes have {recipe_ids[0]!r}. Use the same ids, spelled alike, in both, or "
            "name their column with --column recipe_id=NAME."
        )
    sheet.skip(~known, written, "the recipe is not in the recipes table")


def _keep_latest(sheet: Sheet) -> None:
    """By date, then by file order. A row without a date is older than any with one."""
    pair = pl.struct(IDS)
    # Hashes single out the few rows that may repeat, so that only those are sorted.
    hashes = sheet.cells.select(pair.hash()).to_series()
    ordered = np.sort(hashes.to_numpy())
    repeated = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    outdated = (
        sheet.cells.with_row_index()
        .filter(hashes.is_in(repeated.implode()))
        .sort("date", "index")
        .filter(~pair.is_last_distinct())
    )
    where = pl.repeat(False, sheet.cells.height, eager=True).scatter(outdated["index"], True)
    reason = "the user has a later row for this recipe"
    sheet.skip(where, sheet.cells["recipe_id"], reason)
