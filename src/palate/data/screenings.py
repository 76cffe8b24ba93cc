"""Each recipe's allergens and foods, as columns."""

import polars as pl

from palate.food.allergens import screen

_SCHEMA = pl.Schema(
    {
        "allergens": pl.List(
            pl.Struct({"tag": pl.String, "certain": pl.Boolean, "source": pl.String})
        ),
        "contains": pl.List(pl.String),
        "may_contain": pl.List(pl.String),
        "foods": pl.List(pl.String),
        "possible_foods": pl.List(pl.String),
        "unreadable": pl.String(),
    }
)
_RECIPES_AT_A_TIME = 10_000


def screened(recipes: pl.DataFrame) -> pl.DataFrame:
    """The recipes, with their `Screening` in columns, and its tags as two plain lists."""
    complete = pl.col("ingredients_complete").fill_null(True)
    evidence = recipes.select("name", "ingredients", "instructions", complete)
    return recipes.hstack(pl.concat(map(_screenings, evidence.iter_slices(_RECIPES_AT_A_TIME))))


def _screenings(evidence: pl.DataFrame) -> pl.DataFrame:
    rows = [
        (
            [{"tag": f.tag, "certain": f.certain, "source": f.source} for f in found.findings],
            [finding.tag for finding in found.findings if finding.certain],
            [finding.tag for finding in found.findings if not finding.certain],
            sorted(found.foods),
            sorted(found.possible_foods),
            found.unreadable,
        )
        for found in (screen(*row) for row in evidence.iter_rows())
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")
