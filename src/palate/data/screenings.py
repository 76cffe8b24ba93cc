"""Each recipe's allergens and foods, as columns."""

from typing import Any

import polars as pl

from palate.data.ragged import by_recipe, name_lists
from palate.data.schema import EVIDENCE, MERGED
from palate.food.allergens import Screening, screen

_FINDINGS = pl.Schema(
    {"recipe": pl.UInt32(), "tag": pl.String(), "certain": pl.Boolean(), "source": pl.String()}
)
_RECIPES_AT_A_TIME = 10_000


def screened(recipes: pl.DataFrame) -> pl.DataFrame:
    """The recipes with their `verdicts`, and with the columns of `MERGED`."""
    return with_verdicts(recipes, verdicts(recipes))


def verdicts(recipes: pl.DataFrame) -> pl.DataFrame:
    """Each recipe's `Screening` in columns, and its tags as two plain lists."""
    evidence = _with_merged(recipes).select(*EVIDENCE, "other_version")
    return pl.concat(map(_verdicts, evidence.iter_slices(_RECIPES_AT_A_TIME)))


def with_verdicts(recipes: pl.DataFrame, columns: pl.DataFrame) -> pl.DataFrame:
    return _with_merged(recipes).with_columns(columns)


def _with_merged(recipes: pl.DataFrame) -> pl.DataFrame:
    absent = (
        pl.lit(None, kind).alias(name) for name, kind in MERGED.items() if name not in recipes
    )
    return recipes.with_columns(absent)


def _screening(
    name: str | None,
    lines: list[str] | None,
    steps: str | None,
    complete: bool | None,
    other: dict[str, Any] | None = None,
) -> Screening:
    own = screen(name, lines, steps, complete is not False)
    return own if other is None else own.or_else(_screening(*other.values()))


def _verdicts(evidence: pl.DataFrame) -> pl.DataFrame:
    screenings = [_screening(*row) for row in evidence.iter_rows()]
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
