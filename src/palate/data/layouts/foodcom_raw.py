"""Food.com, as published in RAW_recipes.csv and RAW_interactions.csv."""

import polars as pl

from palate.data.layouts.published import PublishedSet, zero_is_unrated
from palate.data.tables import cells
from palate.data.tables.sheet import Sheet

_DAILY_VALUES = {
    "fat_g": 65,
    "sugar_g": 25,
    "sodium_mg": 2_400,
    "protein_g": 50,
    "saturated_fat_g": 20,
    "carbohydrate_g": 300,
}
"""After the calories, `nutrition` lists the percentages of these, in this order."""


def _recipes(sheet: Sheet) -> None:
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
    # Punctuation was replaced with spaces.
    names = cells.text(sheet, sheet.pop("name")).str.replace_all(" +", " ")
    sheet.add(name=names, calories=panels.list.first(), **amounts)


FOODCOM_RAW = PublishedSet(
    name="Food.com RAW",
    files=[{"raw_recipes": "recipes", "raw_interactions": "interactions"}],
    titles={"recipes": ["id", "contributor_id", "nutrition", "n_steps"]},
    adapters={"recipes": _recipes, "interactions": zero_is_unrated},
)
