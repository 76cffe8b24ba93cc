"""Lists and their reasons, from a model alone: the part of answering that workers can share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from palate.ranking import notes
from palate.ranking.audience import Audience
from palate.ranking.model import TrainedModel
from palate.ranking.query import Options
from palate.ranking.ranker import Ranker, Ranking
from palate.ranking.reasons import Reason, Reasons
from palate.ranking.tastes import Cohort
from palate.scoring.arrays import Flags
from palate.scoring.topk import NONE


@dataclass(frozen=True, eq=False)
class Batch:
    audience: Audience
    options: Options
    eligible: Flags | None
    with_reasons: bool


@dataclass(frozen=True, eq=False)
class Listed:
    ids: pl.Series
    ranking: Ranking
    remarks: list[str]
    explain: Callable[[], list[Reason]] | None
    """Gives a reason for each place that is filled."""


@dataclass(frozen=True, eq=False)
class Lister:
    model: TrainedModel

    def __reduce__(self) -> tuple[type["Lister"], tuple[TrainedModel]]:
        return Lister, (self.model,)  # Without what it has cached.

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.model)

    @cached_property
    def reasons(self) -> Reasons:
        model = self.model
        return Reasons(model.catalogue, model.recipe_vectors, model.bias, model.tastes.history_map)

    def cohort(self, audience: Audience) -> Cohort:
        model = self.model
        return model.tastes.cohort(
            audience.ids,
            audience.rows,
            audience.news,
            model.recipe_vectors,
            model.catalogue.like_counts,
        )

    def batch(self, batch: Batch) -> Listed:
        cohort = self.cohort(batch.audience)
        ranking = self.ranker.for_cohort(cohort, batch.options, batch.eligible)
        # Worked out now, on the worker.
        explain = self.explain(cohort, ranking).copy if batch.with_reasons else None
        return Listed(
            cohort.ids, ranking, batch.audience.remarks + notes.on_cohort(cohort), explain
        )

    def explain(self, cohort: Cohort, ranking: Ranking) -> list[Reason]:
        liked, reasons = cohort.histories.liked, []
        for user, recipes in enumerate(ranking.recipes):
            listed = recipes != NONE
            own = liked.items[liked.span(user)]
            reasons += self.reasons.for_list(
                recipes[listed], cohort.vectors[user], own, ranking.lifted[user, listed]
            )
        return reasons
