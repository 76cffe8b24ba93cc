"""The recipes table."""

import polars as pl

from palate.data import cells
from palate.data.numbers import numbers
from palate.data.schema import RECIPES
from palate.data.sheet import Sheet
from palate.food.nutrients import NUTRIENTS

_UNITS = {
    "minutes": "min|mins|minutes?",
    "servings": "servings?|portions?|people",
    **dict.fromkeys(NUTRIENTS, "g|grams?"),
    "calories": "k?cal|calories",
    "sodium_mg": "mg|milligrams?",
}


def read_recipes(sheet: Sheet) -> pl.DataFrame:
    """One row for each id, in the columns of `RECIPES`. The last of repeated ids wins."""
    sheet.select(RECIPES, required=["recipe_id"])
    cells.keep_identified(sheet, "recipe_id")
    ids = sheet.cells["recipe_id"]
    sheet.skip(~ids.is_last_distinct(), ids, "a later row has the same recipe_id")

    columns = {"recipe_id": sheet.cells["recipe_id"], **_amounts(sheet)}
    for name in sheet.titles:
        if name not in columns:
            parse = cells.lists if RECIPES[name] == pl.List else cells.prose
            columns[name] = parse(sheet, name)
    return with_all_columns(_without_zero_panels(sheet, pl.DataFrame(columns)))


def with_all_columns(recipes: pl.DataFrame) -> pl.DataFrame:
    return recipes.match_to_schema(RECIPES, missing_columns="insert")


def _amounts(sheet: Sheet) -> dict[str, pl.Series]:
    amounts = {}
    for name, values in numbers(sheet, _UNITS).items():
        written = sheet.cells[name]
        if not written.dtype.is_numeric():
            written = cells.text(sheet, name)
        in_range = values > 0 if name == "servings" else values >= 0
        usable = (values.is_finite() & in_range).fill_null(False)
        problem = f"{name} cells read as unknown: not an amount in this column's unit"
        sheet.note(written.is_not_null() & ~usable, written, problem)
        amounts[name] = values.set(~usable, None)
    return amounts


def _without_zero_panels(sheet: Sheet, recipes: pl.DataFrame) -> pl.DataFrame:
    """Sites write zeros for a recipe that they never analysed, but one zero alone is a fact."""
    panel = recipes.select(name for name in NUTRIENTS if name in recipes)
    if panel.is_empty():
        return recipes
    stated = panel.select(pl.all().is_not_null()).sum_horizontal()
    no_energy = panel["calories"].is_not_null() if "calories" in panel else False
    zeros = (panel.sum_horizontal() == 0) & ((stated > 1) | no_energy)
    sheet.note(zeros, recipes["recipe_id"], "nutrient panels read as unknown: every value is zero")
    return recipes.with_columns(column.set(zeros, None) for column in panel)
