"""The recipes table."""

from collections.abc import Callable

import polars as pl

from palate.data.schema import RECIPES
from palate.data.tables import cells, lists, nutrition
from palate.data.tables.columns import Vocabulary
from palate.data.tables.durations import minutes_in
from palate.data.tables.identifiers import slug, told_apart
from palate.data.tables.numbers import numbers
from palate.data.tables.portions import servings_in
from palate.data.tables.sheet import Sheet
from palate.food.nutrients import NUTRIENTS

_TIMES = ("minutes", "prep_minutes", "cook_minutes")
_AMOUNTS = (*_TIMES, "servings", *NUTRIENTS, "salt_g")
_PHRASES: dict[str, Callable[[str], float | None]] = {
    **dict.fromkeys(_TIMES, minutes_in),
    "servings": servings_in,
}


def read_recipes(sheet: Sheet, vocabulary: Vocabulary) -> pl.DataFrame:
    """One row for each id, in the columns of `RECIPES`. The last of repeated ids wins."""
    sheet.select("recipes", vocabulary)
    if "recipe_id" not in sheet.cells and "name" in sheet.cells:
        _identify_by_name(sheet)
    sheet.require("recipe_id")
    cells.keep_identified(sheet, "recipe_id")
    ids = sheet.cells["recipe_id"]
    sheet.skip(~ids.is_last_distinct(), ids, "a later row has the same recipe_id")

    parsers = {pl.List: lists.parsed, pl.Boolean: cells.flags, pl.String: lists.prose}
    described = [
        parsers[RECIPES[column.name].base_type()](sheet, column)
        for column in sheet.cells.drop("recipe_id", *_AMOUNTS, strict=False)
    ]
    recipes = with_all_columns(
        pl.DataFrame([sheet.cells["recipe_id"], *described, *_amounts(sheet)])
    )
    if not all(header.per_serving for header in sheet.headers.values()):
        recipes = recipes.with_columns(per_serving=False)
    return nutrition.checked(sheet, recipes)


def with_all_columns(recipes: pl.DataFrame) -> pl.DataFrame:
    return recipes.match_to_schema(RECIPES, missing_columns="insert")


def _identify_by_name(sheet: Sheet) -> None:
    names = cells.text(sheet, sheet.cells["name"]).fill_null("")
    contents = sheet.cells.select("^(name|ingredients)$").rows()
    ids = pl.Series("recipe_id", told_apart(list(map(slug, names)), contents), dtype=pl.String)
    sheet.note(ids != "", ids, "recipes identified by name: no column is called recipe_id")
    sheet.cells = sheet.cells.with_columns(ids)


def _amounts(sheet: Sheet) -> list[pl.Series]:
    stated = numbers(sheet, (sheet.cells[name] for name in _AMOUNTS if name in sheet.cells))
    unknown = pl.repeat(None, sheet.cells.height, dtype=pl.Float64, eager=True)
    amounts = {
        name: _usable(sheet, name, stated[name]) if name in stated else unknown for name in _AMOUNTS
    }
    work = amounts.pop("prep_minutes").fill_null(0) + amounts.pop("cook_minutes").fill_null(0)
    amounts["minutes"] = amounts["minutes"].fill_null(work.replace(0, None))
    salt = amounts.pop("salt_g")
    amounts["sodium_mg"] = amounts["sodium_mg"].fill_null(salt * nutrition.SODIUM_MG_PER_SALT_G)
    return [values.alias(name) for name, values in amounts.items()]


def _usable(sheet: Sheet, name: str, values: pl.Series) -> pl.Series:
    written = sheet.cells[name]
    if not written.dtype.is_numeric():
        written = cells.text(sheet, written)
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
