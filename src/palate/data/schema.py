"""The columns of palate's two tables."""

from enum import IntEnum

import polars as pl

from palate.food.nutrients import NUTRIENTS

FEWEST_STARS_LIKED = 4
MOST_STARS_DISLIKED = 2

LONGEST_TEXT = 10_000
"""The most characters in a cell, or in a name that a query gives."""
LONGEST_CELLS = {
    **dict.fromkeys(("ingredients", "tags", "instructions"), 200_000),
    "image_url": 5_000_000,  # It may hold the picture itself.
}
"""Higher limits for the columns that may exceed `LONGEST_TEXT`."""


class Opinion(IntEnum):
    """What an interaction says about the user's taste."""

    DISLIKE = -1
    SEEN = 0
    LIKE = 1


ESTIMATED = "estimated_nutrients"
RECIPES = pl.Schema(
    {
        "recipe_id": pl.String(),
        "name": pl.String(),
        "ingredients": pl.List(pl.String),
        "tags": pl.List(pl.String),
        "course": pl.String(),
        "cuisine": pl.String(),
        "method": pl.String(),
        "taste": pl.String(),
        "minutes": pl.Float64(),
        "servings": pl.Float64(),
        "url": pl.String(),
        "image_url": pl.String(),
        "instructions": pl.String(),
        **dict.fromkeys(NUTRIENTS, pl.Float64()),
        # False where lines are known to be missing. Null means true.
        "ingredients_complete": pl.Boolean(),
        # False where the nutrients are for a whole dish or an unstated amount. Null means true.
        "per_serving": pl.Boolean(),
        # The names of the nutrients that are estimates. Null if none is.
        ESTIMATED: pl.List(pl.String),
    }
)

EVIDENCE = ("name", "ingredients", "instructions", "ingredients_complete")
"""The columns that allergen screening reads."""

MERGED = pl.Schema(
    {
        # Another version of the recipe, which may be the newer. Its allergens count too.
        "other_version": pl.Struct({name: RECIPES[name] for name in EVIDENCE}),
        # The `Posted.key` of the database's version, if training has merged it with this row.
        "merged_with": pl.String(),
    }
)
"""The columns that merging with the service's database adds to a recipe."""

INTERACTIONS = pl.Schema(
    {
        "user_id": pl.String(),
        "recipe_id": pl.String(),
        "rating": pl.Float32(),
        "date": pl.Datetime("us"),
        "opinion": pl.Int8(),
        # "train", "validation" or "test", where the data came with a published split.
        "split": pl.String(),
        # What the row's events add up to, from 0 to 1. Null for a row that comes from no event.
        "weight": pl.Float32(),
    }
)
