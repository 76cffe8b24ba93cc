"""The recipes table, with checks on its nutrient panels."""

from collections.abc import Callable

import polars as pl

from palate.data.ids import disambiguated, slug
from palate.data.schema import RECIPES
from palate.data.tables import cells
from palate.data.tables.columns import ColumnAliases
from palate.data.tables.numbers import minutes_in, numbers, servings_in
from palate.data.tables.sheet import Sheet
from palate.food.nutrients import NUTRIENTS

_TIMES = ("minutes", "prep_minutes", "cook_minutes")
_AMOUNTS = (*_TIMES, "servings", *NUTRIENTS, "salt_g")
_PHRASES: dict[str, Callable[[str], float | None]] = {
    **dict.fromkeys(_TIMES, minutes_in),
    "servings": servings_in,
}

_NO_TIME = rf"{cells.PLACEHOLDER}|(?i)nan|undefined|null|^p?t?-\d|^p?t?[0\W]*(0[a-z ]*)*$"
"""What sites write where they have no time: "PTNaNM", "PT0S" or "0 min"."""

_MORE_TIME = r"(?i)\b(plus|and|over ?night)\b"

KJ_PER_KCAL = 4.184
SODIUM_MG_PER_SALT_G = 400
MOST_SODIUM_MG = 30_000
"""More than this (75 g of salt) is milligrams labelled as grams, or a brine that nobody eats."""
MOST_CALORIES = 2_500
"""More than a day's energy is a whole dish, whatever the label says."""


def read_recipes(sheet: Sheet, aliases: ColumnAliases) -> pl.DataFrame:
    """One row for each id, in the columns of `RECIPES`. The last of repeated ids wins."""
    sheet.select("recipes", aliases)
    if "recipe_id" not in sheet.cells and "name" in sheet.cells:
        _identify_by_name(sheet)
    sheet.require("recipe_id")
    cells.keep_identified(sheet, "recipe_id")
    ids = sheet.cells["recipe_id"]
    sheet.skip(~ids.is_last_distinct(), ids, "a later row has the same recipe_id")

    parsers = {pl.List: cells.as_lists, pl.Boolean: cells.flags, pl.String: cells.prose}
    described = [
        parsers[RECIPES[column.name].base_type()](sheet, column)
        for column in sheet.cells.drop("recipe_id", *_AMOUNTS, strict=False)
    ]
    recipes = with_all_columns(
        pl.DataFrame([sheet.cells["recipe_id"], *described, *_amounts(sheet)])
    )
    if not all(header.per_serving for header in sheet.headers.values()):
        recipes = recipes.with_columns(per_serving=False)
    return with_checked_nutrients(sheet, recipes)


def with_all_columns(recipes: pl.DataFrame) -> pl.DataFrame:
    return recipes.match_to_schema(RECIPES, missing_columns="insert")


def _identify_by_name(sheet: Sheet) -> None:
    names = cells.text(sheet, sheet.cells["name"]).fill_null("")
    contents = sheet.cells.select("^(name|ingredients)$").rows()
    ids = pl.Series("recipe_id", disambiguated(list(map(slug, names)), contents), dtype=pl.String)
    sheet.note(ids != "", ids, "recipes identified by name: no column is called recipe_id")
    sheet.cells = sheet.cells.with_columns(ids)


def _amounts(sheet: Sheet) -> list[pl.Series]:
    stated = numbers(sheet, (sheet.cells[name] for name in _AMOUNTS if name in sheet.cells))
    unknown = pl.repeat(None, sheet.cells.height, dtype=pl.Float64, eager=True)
    amounts = {
        name: _usable(sheet, name, stated[name]) if name in stated else unknown for name in _AMOUNTS
    }
    times = {name: amounts.pop(name) for name in _TIMES}
    amounts["minutes"] = _total_minutes(sheet, times)
    salt = amounts.pop("salt_g")
    amounts["sodium_mg"] = amounts["sodium_mg"].fill_null(salt * SODIUM_MG_PER_SALT_G)
    return [values.alias(name) for name, values in amounts.items()]


def _total_minutes(sheet: Sheet, times: dict[str, pl.Series]) -> pl.Series:
    """The stated total, or else the sum of its parts. No part stands in for a time in words."""
    total, *parts = times.values()
    is_unread = pl.repeat(False, len(total), eager=True)
    for name, minutes in times.items():
        if name in sheet.cells and not sheet.cells[name].dtype.is_numeric():
            has_words = ~cells.text(sheet, sheet.cells[name]).str.contains(_NO_TIME)
            is_unread |= minutes.is_null() & has_words.fill_null(False)
    work = (parts[0].fill_null(0) + parts[1].fill_null(0)).replace(0, None).set(is_unread, None)
    longest = pl.select(pl.max_horizontal(*map(pl.lit, times.values()))).to_series()
    return longest.zip_with(total.is_not_null(), work)


def _usable(sheet: Sheet, name: str, values: pl.Series) -> pl.Series:
    written = sheet.cells[name]
    if not written.dtype.is_numeric():
        written = cells.text(sheet, written)
        if name in _TIMES:  # A number with a unit is not all of "20 min plus chilling".
            values = values.set(written.str.contains(_MORE_TIME).fill_null(False), None)
        if name in _PHRASES:
            phrases = written.filter(values.is_null()).drop_nulls().unique()
            meanings = pl.Series(list(map(_PHRASES[name], phrases)), dtype=pl.Float64)
            read = written.replace_strict(phrases, meanings, default=None, return_dtype=pl.Float64)
            values = values.fill_null(read)
    in_range = values > 0 if name in ("minutes", "servings") else values >= 0
    usable = (values.is_finite() & in_range).fill_null(False)
    problem = f"{name} cells read as unknown: not a usable amount"
    sheet.note(written.is_not_null() & ~usable, written, problem)
    return values.set(~usable, None)


def with_checked_nutrients(sheet: Sheet, recipes: pl.DataFrame) -> pl.DataFrame:
    """`recipes` without impossible nutrients. Unlikely ones stay, and are reported."""

    def note(where: pl.Expr, shown: str, problem: str) -> pl.Series:
        rows = recipes.select(where.fill_null(False)).to_series()
        sheet.note(rows, recipes[shown], problem)
        return rows

    calories, protein, sodium = pl.col("calories"), pl.col("protein_g"), pl.col("sodium_mg")
    carbohydrate, fat = pl.col("carbohydrate_g"), pl.col("fat_g")
    stated = pl.sum_horizontal(pl.col(NUTRIENTS).is_not_null())

    # Sites write zeros for a recipe that they never analysed, but a single zero is a real value.
    zeros = (pl.sum_horizontal(NUTRIENTS) == 0) & ((stated > 1) | calories.is_not_null())
    blank = note(zeros, "recipe_id", "nutrient panels read as unknown: every value is zero")
    problem = "sodium_mg cells read as unknown: too much to be eaten"
    too_salty = note(sodium > MOST_SODIUM_MG, "sodium_mg", problem)
    problem = "sodium_mg cells read as unknown: so little that it may be in grams"
    too_bland = note((sodium > 0) & (sodium < 5) & (protein > 20), "sodium_mg", problem)
    recipes = recipes.with_columns(sodium_mg=pl.when(~(too_salty | too_bland)).then(sodium))

    expected = 4 * protein + 4 * carbohydrate + 9 * fat
    is_kj = (
        (calories / KJ_PER_KCAL / expected).is_between(0.85, 1.15) & (protein > 3) & (expected > 50)
    )
    problem = "calories cells read as kJ: that is what protein, carbohydrate and fat come to"
    in_kj = note(is_kj, "calories", problem)
    recipes = recipes.with_columns(
        calories=pl.when(in_kj).then(calories / KJ_PER_KCAL).otherwise(calories)
    )
    recipes = recipes.with_columns(pl.when(~blank).then(pl.col(NUTRIENTS)).name.keep())

    too_large = (calories > MOST_CALORIES) & pl.col("per_serving").is_null()
    recipes = recipes.with_columns(
        per_serving=pl.when(too_large).then(False).otherwise("per_serving")
    )
    problem = "nutrient panels used for ratios only: for a whole dish or an unstated amount"
    note(~pl.col("per_serving") & (stated > 0), "recipe_id", problem)

    # The margins allow for rounding, fibre and a little alcohol.
    gap = (expected - calories).abs()
    doubts = {
        "protein, carbohydrate and fat are far from the energy": gap > 30 + 0.25 * calories,
        "more sugar than carbohydrate": pl.col("sugar_g") > 3 + carbohydrate,
        "more saturated fat than fat": pl.col("saturated_fat_g") > 1 + fat,
    }
    for reason, where in doubts.items():
        note(where, "recipe_id", f"nutrient panels doubted: {reason}")
    return recipes
