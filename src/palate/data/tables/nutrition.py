"""Checks on nutrient panels, which sites and people often get wrong."""

import polars as pl

from palate.data.tables.sheet import Sheet
from palate.food.nutrients import NUTRIENTS

SODIUM_MG_PER_SALT_G = 400
MOST_SODIUM_MG = 30_000
"""More than this (75 g of salt) is milligrams labelled as grams, or a brine that nobody eats."""
MOST_CALORIES = 2_500
"""More than a day's energy is a whole dish, whatever the label says."""


def checked(sheet: Sheet, recipes: pl.DataFrame) -> pl.DataFrame:
    """`recipes` without impossible nutrients. Unlikely ones stay, and are reported."""

    def note(where: pl.Expr, shown: str, problem: str) -> pl.Series:
        rows = recipes.select(where.fill_null(False)).to_series()
        sheet.note(rows, recipes[shown], problem)
        return rows

    calories, protein, sodium = pl.col("calories"), pl.col("protein_g"), pl.col("sodium_mg")
    carbohydrate, fat = pl.col("carbohydrate_g"), pl.col("fat_g")
    stated = pl.sum_horizontal(pl.col(NUTRIENTS).is_not_null())

    # Sites write zeros for a recipe that they never analysed, but one zero alone is a fact.
    zeros = (pl.sum_horizontal(NUTRIENTS) == 0) & ((stated > 1) | calories.is_not_null())
    blank = note(zeros, "recipe_id", "nutrient panels read as unknown: every value is zero")
    problem = "sodium_mg cells read as unknown: too much to be eaten"
    too_salty = note(sodium > MOST_SODIUM_MG, "sodium_mg", problem)
    recipes = recipes.with_columns(sodium_mg=pl.when(~too_salty).then(sodium))
    recipes = recipes.with_columns(pl.when(~blank).then(pl.col(NUTRIENTS)).name.keep())

    too_large = (calories > MOST_CALORIES) & pl.col("per_serving").is_null()
    recipes = recipes.with_columns(
        per_serving=pl.when(too_large).then(False).otherwise("per_serving")
    )
    problem = "nutrient panels used for ratios only: for a whole dish or an unstated amount"
    note(~pl.col("per_serving") & (stated > 0), "recipe_id", problem)

    # The margins allow for rounding, fibre and a little alcohol.
    gap = (4 * protein + 4 * carbohydrate + 9 * fat - calories).abs()
    doubts = {
        "protein, carbohydrate and fat are far from the energy": gap > 30 + 0.25 * calories,
        "more sugar than carbohydrate": pl.col("sugar_g") > 3 + carbohydrate,
        "more saturated fat than fat": pl.col("saturated_fat_g") > 1 + fat,
        "so little sodium that it may be in grams": (sodium > 0) & (sodium < 5) & (protein > 20),
    }
    for reason, where in doubts.items():
        note(where, "recipe_id", f"nutrient panels doubted: {reason}")
    return recipes
