"""The things that recipes share: ingredients, tags, cuisines, nutrient levels and the like."""

import polars as pl

from palate.food.ingredients import ingredient_names
from palate.food.nutrients import LEVELS, NUTRIENTS, levels

LABELS = ("cuisine", "course", "method", "taste")
RELATIONS = ("ingredient", "tag", *LABELS, "nutrient")


def entities(recipes: pl.DataFrame) -> pl.DataFrame:
    """One row for each `recipe` (its row in `recipes`), `relation` and `entity`."""
    recipes = recipes.with_row_index("recipe")
    tags = recipes.select("recipe", "tags").explode("tags")
    relations = {
        "ingredient": _ingredients(recipes),
        "tag": tags.select("recipe", entity=_label("tags")),
        **{label: recipes.select("recipe", entity=_label(label)) for label in LABELS},
        "nutrient": _nutrient_levels(recipes),
    }
    rows = pl.concat(
        frame.select("recipe", relation=pl.lit(relation), entity="entity")
        for relation, frame in relations.items()
    )
    return rows.filter(pl.col("entity") != "").unique(maintain_order=True)


def _ingredients(recipes: pl.DataFrame) -> pl.DataFrame:
    lines = recipes.select("recipe", line="ingredients").explode("line").drop_nulls()
    names = pl.DataFrame(
        [(line, name) for line in lines["line"].unique() for name in ingredient_names(line)],
        schema={"line": pl.String, "entity": pl.String},
        orient="row",
    )
    return lines.join(names, on="line", maintain_order="left_right")


def _label(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars().str.to_lowercase()


def _nutrient_levels(recipes: pl.DataFrame) -> pl.DataFrame:
    places = levels(recipes.select(NUTRIENTS).to_numpy())
    frames = []
    for nutrient, place in zip(NUTRIENTS, places.T, strict=True):
        names = pl.Series([*(f"{level} {nutrient}" for level in LEVELS), None])  # -1 is the None
        frames.append(recipes.select("recipe", entity=names.gather(place)))
    return pl.concat(frames)
