"""The things that recipes share: ingredients, tags, cuisines, nutrient levels and the like."""

import polars as pl

from palate.food.ingredients import ingredient_names
from palate.food.nutrients import NUTRIENTS

LABELS = ("cuisine", "course", "method", "taste")
NUTRIENT_LEVELS = ("very low", "low", "middling", "high", "very high")


def entities(recipes: pl.DataFrame) -> pl.DataFrame:
    """One row for each `recipe` (its row in `recipes`), `relation` and `entity`."""
    recipes = recipes.with_row_index("recipe")
    tags = recipes.select("recipe", "tags").explode("tags")
    relations = {
        "ingredient": _ingredients(recipes),
        "tag": tags.select("recipe", entity=_label("tags")),
        **{label: recipes.select("recipe", entity=_label(label)) for label in LABELS},
        "nutrient": pl.concat(recipes.select("recipe", entity=_level(name)) for name in NUTRIENTS),
    }
    rows = pl.concat(
        frame.select("recipe", relation=pl.lit(relation), entity="entity")
        for relation, frame in relations.items()
    )
    return rows.filter(pl.col("entity") != "").unique(maintain_order=True)


def _ingredients(recipes: pl.DataFrame) -> pl.DataFrame:
    lines = recipes.select("recipe", line="ingredients").explode("line").drop_nulls()
    distinct = lines["line"].unique()
    names = pl.DataFrame(
        [(line, name) for line in distinct for name in ingredient_names(line)],
        schema={"line": pl.String, "entity": pl.String},
        orient="row",
    )
    return lines.join(names, on="line", maintain_order="left_right")


def _label(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars().str.to_lowercase()


def _level(nutrient: str) -> pl.Expr:
    """A recipe's fifth of the collection. Nutrients go by calorie, so that serving size cancels."""
    calories = pl.when(pl.col("calories") > 0).then("calories")
    amount = calories if nutrient == "calories" else pl.col(nutrient) / calories
    fifth = ((amount.rank() - 0.5) / amount.count() * len(NUTRIENT_LEVELS)).cast(pl.Int8)
    names = {place: f"{level} {nutrient}" for place, level in enumerate(NUTRIENT_LEVELS)}
    return fifth.replace_strict(names, default=None, return_dtype=pl.String)
