"""Published data sets: Allrecipes (foodRecSys-V1), two exports of Food.com, and Ta-da."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from palate.data.layouts.entries import without_headings
from palate.data.tables import cells
from palate.data.tables.numbers import numbers, servings_in
from palate.data.tables.sheet import Sheet

_ALLRECIPES_NUTRIENTS = {
    "calories": "calories",
    "protein_g": "protein",
    "carbohydrate_g": "carbohydrates",
    "sugar_g": "sugars",
    "fat_g": "fat",
    "saturated_fat_g": "saturatedFat",
    "fiber_g": "fiber",
    "sodium_mg": "sodium",
}
_ALLRECIPES_TIME = r"(?:\d+ [dhm] ?)+"

_DAILY_VALUES = {
    "fat_g": 65,
    "sugar_g": 25,
    "sodium_mg": 2_400,
    "protein_g": 50,
    "saturated_fat_g": 20,
    "carbohydrate_g": 300,
}
"""Food.com's `nutrition` lists calories, then percentages of these daily values, in this order."""

_R_ITEM = r'"(?:[^"\\]|\\.)*"|\bNA\b'


@dataclass(frozen=True)
class PublishedSet:
    name: str
    files: Sequence[Mapping[str, str]]
    """Alternative sets of files, best first. Each maps a lower-case stem to its table or split."""
    titles: Mapping[str, Sequence[str]]
    """For each table, columns that together mark it as this set's."""
    adapters: Mapping[str, Callable[[Sheet], None]]
    """For each table, a function that converts the columns that no alias covers."""


def zero_is_unrated(sheet: Sheet) -> None:
    """Food.com stores a review without stars as 0."""
    if sheet.has("rating"):
        ratings = cells.text(sheet, sheet.pop("rating"))
        unrated = (ratings.cast(pl.Float64, strict=False) == 0).fill_null(False)
        sheet.note(unrated, ratings, "ratings read as a like without stars: Food.com writes 0")
        sheet.add(rating=ratings.set(unrated, None))


def _allrecipes(sheet: Sheet) -> None:
    panels = cells.text(sheet, sheet.pop("nutritions"))
    whole = panels.str.starts_with("{") & panels.str.ends_with("}")
    sheet.refuse(~whole, panels, "is cut short. Download the file again.")
    # Picking eight numbers out of the Python 2 literal is far quicker than parsing it.
    amounts = {
        name: pl.first()
        .str.extract(rf"""['"]{key}['"]: \{{[^}}]*?['"]amount['"]: u?['"]?([^,}}'"]+)""")
        .replace("None", None)
        for name, key in _ALLRECIPES_NUTRIENTS.items()
    }
    literals = cells.text(sheet, sheet.pop("cooking_directions")).str.extract(r"(?s): u?(.*)\}$")
    directions = cells.unquoted(literals.replace("None", None))
    lines = cells.text(sheet, sheet.pop("ingredients")).str.split("^")
    sheet.add(
        ingredients=without_headings(sheet, lines),
        minutes=directions.str.extract(rf"(?m)^Ready In\n({_ALLRECIPES_TIME})$"),
        instructions=directions.str.replace(rf"^((Prep|Cook|Ready In)\n{_ALLRECIPES_TIME}\n)+", ""),
        **panels.to_frame().select(**amounts).to_dict(),
    )


FOODRECSYS = PublishedSet(
    name="Allrecipes foodRecSys-V1",
    files=[
        {
            "core-data_recipe": "recipes",
            "core-data-train_rating": "train",
            "core-data-valid_rating": "validation",
            "core-data-test_rating": "test",
        },
        {"raw-data_recipe": "recipes", "raw-data_interaction": "interactions"},
    ],
    titles={
        "recipes": ["recipe_id", "cooking_directions", "nutritions"],
        "interactions": ["user_id", "recipe_id", "dateLastModified"],
    },
    adapters={"recipes": _allrecipes},
)


def _raw_recipes(sheet: Sheet) -> None:
    written = sheet.pop("nutrition")
    panels = written
    if not written.dtype.is_nested():
        written = cells.text(sheet, written)
        panels = written.str.strip_chars("[]").str.replace_all(" ", "").str.split(",")
    panels = panels.cast(pl.List(pl.Float64), strict=False)
    problem = "is not a list of seven numbers. Download the file again."
    sheet.refuse(panels.list.drop_nulls().list.len() != 7, written, problem)
    amounts = {
        name: panels.list.get(position) * daily / 100
        for position, (name, daily) in enumerate(_DAILY_VALUES.items(), 1)
    }
    # The data set has spaces in place of punctuation, so collapse them.
    names = cells.text(sheet, sheet.pop("name")).str.replace_all(" +", " ")
    sheet.add(name=names, calories=panels.list.first(), **amounts)


FOODCOM_RAW = PublishedSet(
    name="Food.com RAW",
    files=[{"raw_recipes": "recipes", "raw_interactions": "interactions"}],
    titles={"recipes": ["id", "contributor_id", "nutrition", "n_steps"]},
    adapters={"recipes": _raw_recipes, "interactions": zero_is_unrated},
)


def _r_vector(sheet: Sheet, title: str) -> pl.Series:
    """Lists from `c("a", NA)`, a bare `"a"` and `character(0)`, with null for each NA."""
    column = sheet.pop(title)
    if column.dtype.is_nested():
        return column
    written = cells.text(sheet, column).replace("NA", None)
    cut = written.str.starts_with("c(") & ~written.str.ends_with(")")
    sheet.refuse(cut, written, "is cut short. Download the file again.")
    literals = written.str.extract_all(_R_ITEM).list.eval(pl.element().replace("NA", None))
    return cells.map_items(literals, cells.unquoted)


def _r_scalar(sheet: Sheet, title: str) -> pl.Series:
    return cells.text(sheet, sheet.pop(title)).replace("NA", None)


def _r_recipes(sheet: Sheet) -> None:
    parts = _r_vector(sheet, "RecipeIngredientParts")
    quantities = _r_vector(sheet, "RecipeIngredientQuantities")
    short = parts.list.drop_nulls().list.len().fill_null(0) < quantities.list.len()
    names = _r_scalar(sheet, "Name")
    sheet.note(short, names, "ingredient lists marked incomplete: fewer names than quantities")

    servings, yields = _r_scalar(sheet, "RecipeServings"), _r_scalar(sheet, "RecipeYield")
    dishes = [each for each in yields.drop_nulls().unique() if servings_in(each) is None]
    count = numbers(sheet, [servings])[servings.name]
    one_dish = (count == 1) & yields.is_in(dishes).fill_null(False)
    category = _r_scalar(sheet, "RecipeCategory").reshape((-1, 1)).arr.to_list()
    sheet.add(
        name=names.str.replace_many(["&amp;", "&quot;"], ["&", '"']),
        ingredients=parts,
        ingredients_complete=~short,
        tags=cells.concatenated(category, _r_vector(sheet, "Keywords")),
        instructions=_r_vector(sheet, "RecipeInstructions"),
        image_url=_r_vector(sheet, "Images").list.first(),
        cook_minutes=_r_scalar(sheet, "CookTime"),
        servings=servings,
        per_serving=pl.when(count.is_null() | one_dish).then(False),
    )


def _r_reviews(sheet: Sheet) -> None:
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
    adapters={"recipes": _r_recipes, "interactions": _r_reviews},
)


def _tada_recipes(sheet: Sheet) -> None:
    main, minor = (cells.as_lists(sheet, sheet.pop(title)) for title in ("主料", "辅料"))
    sheet.add(
        ingredients=cells.concatenated(main, minor),
        # 难度 (difficulty) is a tag unless 未知 (unknown). 一天 (one day) needs a digit to parse.
        tags=cells.text(sheet, sheet.pop("难度")).replace("未知", None),
        minutes=cells.text(sheet, sheet.pop("时间")).replace("一天", "1天"),
        per_serving=pl.lit(False),
    )


TADA = PublishedSet(
    name="Ta-da",
    files=[{"demo-recipe": "recipes", "demo_interactions": "interactions"}],
    titles={"recipes": ["名字", "主料", "辅料"], "interactions": ["menus_id", "user_id", "评分"]},
    adapters={"recipes": _tada_recipes},
)
