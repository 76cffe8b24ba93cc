"""The same list for everyone: the recipes with the most likes, ever or of late."""

from dataclasses import dataclass

from palate.models.graph import Graph
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, measured
from palate.scoring.arrays import Vectors


@dataclass(frozen=True, kw_only=True)
class PopularitySettings:
    """There is nothing to set."""


@dataclass(frozen=True, kw_only=True)
class RecentSettings:
    half_life: float = limited(0.12, ge=0.01)
    """A like's weight halves once this share of all interactions is newer than it."""


def fit_popularity(
    graph: Graph, settings: PopularitySettings, run: Run, validation: Validation | None = None
) -> Fit[PopularitySettings]:
    return measured(Vectors.for_everyone(graph.like_counts, graph.shape[0]), settings, validation)


def fit_recent(
    graph: Graph, settings: RecentSettings, run: Run, validation: Validation | None = None
) -> Fit[RecentSettings]:
    likes = graph.matrix(graph.weights * graph.freshness(settings.half_life))
    return measured(Vectors.for_everyone(likes.sum(axis=0), graph.shape[0]), settings, validation)
