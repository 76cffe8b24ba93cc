"""The import report: what was read, skipped and doubted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from palate.data.schema import Opinion
from palate.food.nutrients import NUTRIENTS

if TYPE_CHECKING:
    from palate.data.dataset import Dataset

EXAMPLES = 3
_COUNTED = re.compile(r"\b(cell|column|file|list|panel|rating|recipe|row|sheet)s\b")


@dataclass(frozen=True)
class Finding:
    """One kind of row that was skipped, or of value that was doubted."""

    source: str
    """The file, or the name of the data frame."""
    problem: str
    """What was counted, in the plural, and what was done: "rows skipped: user_id is empty"."""
    count: int
    examples: tuple[str, ...] = ()
    """The first few, such as "row 12: 'pie'"."""

    def __str__(self) -> str:
        problem = _COUNTED.sub(r"\1", self.problem, count=1) if self.count == 1 else self.problem
        examples = f" ({'; '.join(self.examples)})" if self.examples else ""
        return f"{self.source}: {self.count:,} {problem}{examples}"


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


def report_of(dataset: "Dataset") -> Report:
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
