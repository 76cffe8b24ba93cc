"""The same list for everyone: the recipes with the most likes."""

from dataclasses import dataclass

import numpy as np

from palate.models.graph import Graph
from palate.models.run import Fit, Run
from palate.models.validation import Validation
from palate.scoring.arrays import Vectors


@dataclass(frozen=True, kw_only=True)
class PopularitySettings:
    """There is nothing to set."""


def fit_popularity(
    graph: Graph, settings: PopularitySettings, run: Run, validation: Validation | None = None
) -> Fit[PopularitySettings]:
    users, recipes = (np.zeros((count, 0), np.float32) for count in graph.shape)
    likes = np.bincount(graph.likes.indices, minlength=graph.shape[1])
    vectors = Vectors(users, recipes, likes.astype(np.float32))
    return Fit(vectors, settings, validation.figure(vectors) if validation else None)
