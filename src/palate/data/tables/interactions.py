"""The interactions table. Ratings on any scale become stars."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.data.events import PAIR, Effect, added_up, effect_of
from palate.data.schema import FEWEST_STARS_LIKED, INTERACTIONS, MOST_STARS_DISLIKED, Opinion
from palate.data.tables import cells
from palate.data.tables.columns import ColumnAliases, lexicon
from palate.data.tables.dates import dates
from palate.data.tables.numbers import numbers
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError

_OUT_OF = r"\s*(?:/|out of|of)\s*([3-9]|[1-9]\d{1,3})(?: stars)?$"
_IS_BARE = pl.col("rating").is_null() & pl.col("event").is_null()
_TOO_MANY_ONES = 5
"""This many ratings or more, all equal to 1, are refused: 1 may mean "yes" and not "one star"."""
_SCALE_ADVICE = (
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


def read_interactions(
    sheet: Sheet,
    aliases: ColumnAliases,
    recipes: pl.DataFrame | None,
    events: Mapping[str, str],
    scale: Scale | None,
) -> pl.DataFrame:
    """One row for each user and recipe, in file order and in the columns of `INTERACTIONS`."""
    sheet.select("interactions", aliases)
    sheet.require(*PAIR)
    _refuse_unread_opinions(sheet)
    cells.keep_identified(sheet, *PAIR)
    given, absent = sheet.cells, pl.lit(None, dtype=pl.String)
    ratings, scale = stars(sheet, scale) if "rating" in given else (absent, STARS)
    sheet.cells = given.with_columns(
        rating=ratings,
        date=dates(sheet, given["date"]) if "date" in given else pl.lit(None),
        event=cells.text(sheet, given["event"]).str.to_lowercase() if "event" in given else absent,
        split=_splits(sheet) if "split" in given else absent,
    ).cast({"rating": pl.Float32, "date": INTERACTIONS["date"]})

    # In a column of "yes" and "no", a blank must not count as a like.
    bare = Opinion.SEEN if scale.is_thumbs else Opinion.LIKE
    effects = _effects(sheet, events)
    weights = {event: effect.weight for event, effect in effects.items()}
    weight = pl.col("event").replace_strict(weights, default=None, return_dtype=pl.Float32)
    sheet.cells = sheet.cells.with_columns(
        opinion=_opinion(effects, bare), weight=pl.when(pl.col("rating").is_null()).then(weight)
    )
    sheet.skip(sheet.cells["opinion"].is_null(), sheet.cells["event"], "the event is ignored")
    if sheet.cells.is_empty():
        raise PalateError(f"{sheet.source} has only ignored events. Map one of them to like.")
    if recipes is not None:
        _keep_known_recipes(sheet, recipes)
    _add_up_events(sheet)
    _keep_latest(sheet)
    if "rating" in given and bare is Opinion.LIKE:
        is_bare = sheet.cells.select(_IS_BARE).to_series()
        sheet.note(is_bare, sheet.cells["recipe_id"], "rows read as likes: the rating is empty")
    return sheet.cells.select(INTERACTIONS.names()).cast(INTERACTIONS)


def _refuse_unread_opinions(sheet: Sheet) -> None:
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


def _effects(sheet: Sheet, meanings: Mapping[str, str]) -> dict[str, Effect]:
    """Of the events that are not ignored."""
    counts = sheet.cells["event"].drop_nulls().value_counts().sort("event")
    unmapped = [(event, count) for event, count in counts.iter_rows() if event not in meanings]
    if unmapped:
        listed = ", ".join(f"{event!r} ({count:,})" for event, count in unmapped[:20])
        raise PalateError(
            f"{sheet.source}, column 'event' has {len(unmapped):,} unmapped: {listed}. Say what "
            "each event means with --event NAME=like|dislike|unlike|seen|ignore or a weight, "
            f"as in view=0.2, or in Python with events={{{unmapped[0][0]!r}: 'like', ...}}."
        )
    return {event: effect for event, each in meanings.items() if (effect := effect_of(each))}


def _opinion(effects: Mapping[str, Effect], bare: Opinion) -> pl.Expr:
    """Stars outrank an event in the same row, and 3.5 and 2.5 stars count as only seen."""
    rating, event = pl.col("rating"), pl.col("event")
    meanings = {name: effect.opinion.value for name, effect in effects.items()}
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
    """Skip rows for unknown recipes. If no id is known, try the ids as recipe names."""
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


def _add_up_events(sheet: Sheet) -> None:
    """Put what a user's events for a recipe come to in the last of them, and drop the others."""
    rows = sheet.cells.with_row_index("index")
    events = rows.drop_nulls("weight").sort("date", maintain_order=True)
    if len(events):
        summed = added_up(events.select("index", *PAIR, "opinion", "weight"))
        sheet.cells = rows.update(summed, on="index").drop("index")
        sheet.keep(rows["weight"].is_null() | rows["index"].is_in(summed["index"].implode()))


def _keep_latest(sheet: Sheet) -> None:
    """Keep each user's last row for a recipe, by date and then file order. Undated is oldest.

    A rating outranks any event, and an event outranks a row with neither.
    """
    pair = pl.struct(PAIR)
    # Hashes single out the few rows that may repeat, so that only those are sorted.
    hashes = sheet.cells.select(pair.hash()).to_series()
    ordered = np.sort(hashes.to_numpy())
    repeated = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    outdated = (
        sheet.cells.with_row_index()
        .filter(hashes.is_in(repeated.implode()))
        .sort(pl.col("rating").is_not_null(), ~_IS_BARE, "date", "index")
        .filter(~pair.is_last_distinct())
    )
    where = pl.repeat(False, sheet.cells.height, eager=True).scatter(outdated["index"], True)
    reason = "the user has a later row for this recipe, or one with a rating"
    sheet.skip(where, sheet.cells["recipe_id"], reason)


def scale_named(name: str) -> Scale:
    written = str(name).strip().lower()
    if written in ("thumbs", "binary", "0/1", "0-1"):
        return THUMBS
    ends = re.fullmatch(r"([01])\s*(?:-|to|\.\.)\s*(\d{1,4})", written)
    if not ends or int(ends[2]) < 3:
        raise PalateError(f"Unknown rating scale {name!r}. {_SCALE_ADVICE}")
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
        cells.refuse_formula_errors(sheet, written)
        values, shown = _spelled(sheet, written)
    sheet.note(written.is_not_null() & ~stated, written, "rating cells read as no rating")

    titled = sheet.headers["rating"].unit
    scale = (
        shown
        or scale
        or (scale_named(titled) if titled else _inferred_scale(sheet, written, values))
    )
    fits = (
        values.is_in([-1.0, 0.0, 1.0])
        if scale.is_thumbs
        else values.is_between(scale.worst, scale.best)
    )
    sheet.refuse(stated & ~fits.fill_null(False), written, f"is not {scale}. {_SCALE_ADVICE}")

    if scale.is_thumbs:
        # If the column has any -1, then 0 is neutral; otherwise 0 is a thumb down.
        converted = 3 + 2 * values if (values < 0).any() else 1 + 4 * values
    else:
        converted = (values * 5 / scale.best).clip(lower_bound=1)
    if scale.best != STARS.best:
        sheet.note(stated, written, f"ratings converted to stars: each is {scale}")
    if not (converted >= FEWEST_STARS_LIKED).any():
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


def _inferred_scale(sheet: Sheet, written: pl.Series, values: pl.Series) -> Scale:
    if values.min() == -1 and values.max() == 1:
        return THUMBS
    if values.count() >= _TOO_MANY_ONES and values.min() == values.max() == 1:
        problem = f"may be a flag and not one star, as every rating is 1. {_SCALE_ADVICE}"
        sheet.refuse(values.is_not_null(), written, problem)
    return STARS
