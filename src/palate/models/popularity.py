"""The same list for everyone: the recipes with the most likes, ever or of late."""

from dataclasses import dataclass

import numpy as np

from palate.models.graph import Graph
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, measured
from palate.scoring.arrays import Floats, Ints, Vectors


@dataclass(frozen=True, kw_only=True)
class PopularitySettings:
    """There is nothing to set."""


@dataclass(frozen=True, kw_only=True)
class RecentSettings:
    half_life: float = limited(0.12, ge=0.01)
    """A like counts half once this share of all the rows has come after it."""


def fit_popularity(
    graph: Graph, settings: PopularitySettings, run: Run, validation: Validation | None = None
) -> Fit[PopularitySettings]:
    return measured(_for_everyone(graph, graph.like_counts), settings, validation)


def fit_recent(
    graph: Graph, settings: RecentSettings, run: Run, validation: Validation | None = None
) -> Fit[RecentSettings]:
    likes = graph.matrix(graph.weights * graph.freshness(settings.half_life))
    return measured(_for_everyone(graph, likes.sum(axis=0)), settings, validation)


def _for_everyone(graph: Graph, scores: Floats | Ints) -> Vectors:
    users, recipes = (np.zeros((count, 0), np.float32) for count in graph.shape)
    return Vectors(users, recipes, scores.astype(np.float32))
