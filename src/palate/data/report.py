"""What a dataset holds, what was doubted in it, and what allergen screening cannot read."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from palate.data.dataset import EXAMPLES, Dataset, Finding
from palate.data.estimation import check_labels, estimated_flags, without_estimates
from palate.data.schema import Opinion
from palate.food.glossary import NO_GLOSSARY, Glossary
from palate.food.nutrients import NUTRIENTS

MOST_UNREAD = 500


@dataclass(frozen=True)
class Unread:
    """A word that allergen screening cannot read, or a line in which no one word is the cause."""

    text: str
    recipes: int
    example: str


@dataclass(frozen=True)
class Report:
    """What a dataset holds. Shares are of its recipes, from 0 to 1."""

    layout: str
    recipes: int
    users: int
    likes: int
    seen: int
    dislikes: int
    ingredient_share: float
    nutrient_shares: Mapping[str, float]
    """For each of `NUTRIENTS`, in that order. Only stated values count."""
    estimated_shares: Mapping[str, float]
    """Likewise, for estimates."""
    estimate_errors: Mapping[str, float]
    """The estimates' median error against the labels, where there are enough of them."""
    findings: tuple[Finding, ...]
    unread_recipes: int
    """How many have a line that cannot be read, and so are withheld under any allergy or diet."""
    unread: tuple[Unread, ...]
    """The commonest causes of that."""


def report_of(dataset: Dataset) -> Report:
    recipes = without_estimates(dataset.recipes)

    def share(column: str) -> float:
        return recipes[column].count() / max(recipes.height, 1)

    unread = _unread(recipes, dataset.glossary or NO_GLOSSARY)
    estimated = estimated_flags(dataset.recipes).sum(axis=0) / max(recipes.height, 1)
    check = check_labels(recipes)
    far = recipes["recipe_id"].filter(check.far)
    problem = "nutrient panels doubted: the energy is far from what the ingredients come to"
    doubt = Finding("recipes", problem, len(far), tuple(map(repr, far.head(EXAMPLES))))
    return Report(
        layout=dataset.layout,
        recipes=recipes.height,
        users=len(dataset.user_ids),
        likes=dataset.count(Opinion.LIKE),
        seen=dataset.count(Opinion.SEEN),
        dislikes=dataset.count(Opinion.DISLIKE),
        ingredient_share=share("ingredients"),
        nutrient_shares={nutrient: share(nutrient) for nutrient in NUTRIENTS},
        estimated_shares=dict(zip(NUTRIENTS, estimated.tolist(), strict=True)),
        estimate_errors=check.errors,
        findings=(*dataset.findings, doubt) if doubt.count else dataset.findings,
        unread_recipes=unread["recipe_id"].n_unique(),
        unread=_commonest(unread),
    )


def _unread(recipes: pl.DataFrame, glossary: Glossary) -> pl.DataFrame:
    """A row for each `recipe_id`, `line` and unread `text` in it."""
    lines = recipes.select("recipe_id", line="ingredients").explode("line").drop_nulls()
    parsed = map(glossary.parse, lines["line"].unique())
    causes = pl.DataFrame(
        [
            (each.line, text.lower())
            for each in parsed
            if not each.recognised
            for text in each.unread or [each.line]
        ],
        {"line": pl.String, "text": pl.String},
        orient="row",
    )
    return lines.join(causes, on="line", maintain_order="left")


def _commonest(unread: pl.DataFrame) -> tuple[Unread, ...]:
    counted = unread.group_by("text").agg(pl.col("recipe_id").n_unique(), pl.col("line").first())
    rows = counted.sort("recipe_id", "text", descending=[True, False]).head(MOST_UNREAD)
    return tuple(Unread(*row) for row in rows.iter_rows())
