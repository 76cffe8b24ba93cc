"""The columns of palate's two tables."""

from enum import IntEnum

import polars as pl

from palate.food.nutrients import NUTRIENTS

FEWEST_STARS_LIKED = 4
MOST_STARS_DISLIKED = 2


class Opinion(IntEnum):
    """What an interaction says about the user's taste."""

    DISLIKE = -1
    SEEN = 0
    LIKE = 1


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
    }
)

INTERACTIONS = pl.Schema(
    {
        "user_id": pl.String(),
        "recipe_id": pl.String(),
        "rating": pl.Float32(),
        "date": pl.Datetime("us"),
        "opinion": pl.Int8(),
        # "train", "validation" or "test", where the data came with a published split.
        "split": pl.String(),
    }
)
