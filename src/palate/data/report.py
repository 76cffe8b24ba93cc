"""The import report: what was read, skipped and doubted."""

from collections.abc import Mapping
from dataclasses import dataclass

from palate.data.dataset import Dataset
from palate.data.findings import Finding
from palate.data.schema import Opinion
from palate.food.nutrients import NUTRIENTS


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
    """For each of `NUTRIENTS`, in that order."""
    findings: tuple[Finding, ...]


def report_of(dataset: Dataset) -> Report:
    recipes, opinions = dataset.recipes, dataset.interactions["opinion"]

    def share(column: str) -> float:
        return recipes[column].count() / max(recipes.height, 1)

    return Report(
        layout=dataset.layout,
        recipes=recipes.height,
        users=len(dataset.user_ids),
        likes=int((opinions == Opinion.LIKE).sum()),
        seen=int((opinions == Opinion.SEEN).sum()),
        dislikes=int((opinions == Opinion.DISLIKE).sum()),
        ingredient_share=share("ingredients"),
        nutrient_shares={nutrient: share(nutrient) for nutrient in NUTRIENTS},
        findings=dataset.findings,
    )
