"""Allrecipes, as published in foodRecSys-V1."""

import polars as pl

from palate.data.layouts.headings import without_headings
from palate.data.layouts.published import PublishedSet
from palate.data.tables import cells, lists
from palate.data.tables.sheet import Sheet

_KEYS = {
    "calories": "calories",
    "protein_g": "protein",
    "carbohydrate_g": "carbohydrates",
    "sugar_g": "sugars",
    "fat_g": "fat",
    "saturated_fat_g": "saturatedFat",
    "fiber_g": "fiber",
    "sodium_mg": "sodium",
}
_TIME = r"(?:\d+ [dhm] ?)+"


def _recipes(sheet: Sheet) -> None:
    panels = cells.text(sheet, sheet.pop("nutritions"))
    whole = panels.str.starts_with("{") & panels.str.ends_with("}")
    sheet.refuse(~whole, panels, "is cut short. Download the file again.")
    # Picking eight numbers out of the Python 2 literal is far quicker than parsing it.
    amounts = {
        name: pl.first()
        .str.extract(rf"""['"]{key}['"]: \{{[^}}]*?['"]amount['"]: u?['"]?([^,}}'"]+)""")
        .replace("None", None)
        for name, key in _KEYS.items()
    }
    literals = cells.text(sheet, sheet.pop("cooking_directions")).str.extract(r"(?s): u?(.*)\}$")
    directions = lists.unquoted(literals.replace("None", None))
    lines = cells.text(sheet, sheet.pop("ingredients")).str.split("^")
    sheet.add(
        ingredients=without_headings(sheet, lines),
        minutes=directions.str.extract(rf"(?m)^Ready In\n({_TIME})$"),
        instructions=directions.str.replace(rf"^((Prep|Cook|Ready In)\n{_TIME}\n)+", ""),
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
    adapters={"recipes": _recipes},
)
