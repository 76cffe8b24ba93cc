"""Food.com, as published from R in recipes.csv and reviews.csv, or their Parquet twins."""

import polars as pl

from palate.data.layouts.published import PublishedSet, zero_is_unrated
from palate.data.tables import cells, lists
from palate.data.tables.numbers import numbers
from palate.data.tables.portions import servings_in
from palate.data.tables.sheet import Sheet

_ITEM = r'"(?:[^"\\]|\\.)*"|\bNA\b'


def _vector(sheet: Sheet, title: str) -> pl.Series:
    """Lists from `c("a", NA)`, a bare `"a"` and `character(0)`, with null for each NA."""
    column = sheet.pop(title)
    if column.dtype.is_nested():
        return column
    written = cells.text(sheet, column).replace("NA", None)
    cut = written.str.starts_with("c(") & ~written.str.ends_with(")")
    sheet.refuse(cut, written, "is cut short. Download the file again.")
    literals = written.str.extract_all(_ITEM).list.eval(pl.element().replace("NA", None))
    return lists.map_items(literals, lists.unquoted)


def _scalar(sheet: Sheet, title: str) -> pl.Series:
    return cells.text(sheet, sheet.pop(title)).replace("NA", None)


def _recipes(sheet: Sheet) -> None:
    parts = _vector(sheet, "RecipeIngredientParts")
    quantities = _vector(sheet, "RecipeIngredientQuantities")
    short = parts.list.drop_nulls().list.len().fill_null(0) < quantities.list.len()
    names = _scalar(sheet, "Name")
    sheet.note(short, names, "ingredient lists marked incomplete: fewer names than quantities")

    servings, yields = _scalar(sheet, "RecipeServings"), _scalar(sheet, "RecipeYield")
    dishes = [each for each in yields.drop_nulls().unique() if servings_in(each) is None]
    count = numbers(sheet, [servings])[servings.name]
    one_dish = (count == 1) & yields.is_in(dishes).fill_null(False)
    category = _scalar(sheet, "RecipeCategory").reshape((-1, 1)).arr.to_list()
    sheet.add(
        name=names.str.replace_many(["&amp;", "&quot;"], ["&", '"']),
        ingredients=parts,
        ingredients_complete=~short,
        tags=lists.merged(category, _vector(sheet, "Keywords")),
        instructions=_vector(sheet, "RecipeInstructions"),
        image_url=_vector(sheet, "Images").list.first(),
        cook_minutes=_scalar(sheet, "CookTime"),
        servings=servings,
        per_serving=pl.when(count.is_null() | one_dish).then(False),
    )


def _reviews(sheet: Sheet) -> None:
    if sheet.has("AuthorId"):
        sheet.add(user_id=sheet.pop("AuthorId"))
    zero_is_unrated(sheet)


FOODCOM_REVIEWS = PublishedSet(
    name="Food.com recipes and reviews",
    files=[],
    titles={
        "recipes": ["RecipeId", "RecipeIngredientParts", "RecipeIngredientQuantities"],
        "interactions": ["RecipeId", "AuthorId", "Rating", "DateSubmitted"],
    },
    adapters={"recipes": _recipes, "interactions": _reviews},
)
