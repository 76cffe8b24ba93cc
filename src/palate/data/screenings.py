"""Each recipe's allergens and foods, as columns."""

import polars as pl

from palate.data.ragged import by_recipe, name_lists
from palate.food.allergens import screen

_FINDINGS = pl.Schema(
    {"recipe": pl.UInt32(), "tag": pl.String(), "certain": pl.Boolean(), "source": pl.String()}
)
_RECIPES_AT_A_TIME = 10_000


def screened(recipes: pl.DataFrame) -> pl.DataFrame:
    """The recipes, with their `Screening` in columns, and its tags as two plain lists."""
    complete = pl.col("ingredients_complete").fill_null(True)
    evidence = recipes.select("name", "ingredients", "instructions", complete)
    return recipes.hstack(pl.concat(map(_screenings, evidence.iter_slices(_RECIPES_AT_A_TIME))))


def _screenings(evidence: pl.DataFrame) -> pl.DataFrame:
    screenings = [screen(*row) for row in evidence.iter_rows()]
    rows = [
        (recipe, finding.tag, finding.certain, finding.source)
        for recipe, screening in enumerate(screenings)
        for finding in screening.findings
    ]
    findings = pl.DataFrame(rows, _FINDINGS, orient="row")
    certain, count = pl.col("certain"), len(screenings)
    return pl.DataFrame(
        {
            "allergens": by_recipe(
                findings.select("recipe", pl.struct(pl.exclude("recipe"))), count
            ),
            "contains": by_recipe(findings.filter(certain).select("recipe", "tag"), count),
            "may_contain": by_recipe(findings.filter(~certain).select("recipe", "tag"), count),
            "foods": name_lists(sorted(each.foods) for each in screenings),
            "possible_foods": name_lists(sorted(each.possible_foods) for each in screenings),
            "unreadable": pl.Series([each.unreadable for each in screenings], dtype=pl.String),
        }
    )
