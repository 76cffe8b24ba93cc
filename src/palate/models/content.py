"""Recipes that resemble the user's likes, in name, ingredients and labels."""

from dataclasses import dataclass

import numpy as np

from palate.models.graph import Graph
from palate.models.neural.pretraining import truncated_svd
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, measured
from palate.scoring.arrays import Vectors


@dataclass(frozen=True, kw_only=True)
class ContentSettings:
    dimensions: int = limited(128, ge=1, le=1024)
    """The rank to which TF-IDF is reduced."""
    popularity_power: float = limited(0.5, ge=0, le=1)
    """Similarity is multiplied by a recipe's number of likes to this power."""


def fit_content(
    graph: Graph, settings: ContentSettings, run: Run, validation: Validation | None = None
) -> Fit[ContentSettings]:
    _, _, axes = truncated_svd(graph.content, settings.dimensions, run)
    recipes = graph.content @ axes.cpu().numpy()
    described = np.diff(graph.content.indptr) > 0
    likes = graph.like_counts + 1
    if described.any():  # What every liked recipe has, such as salt, says nothing about a user.
        recipes[described] -= np.average(recipes[described], axis=0, weights=likes[described])
    users = graph.likes @ recipes
    recipes *= likes[:, None] ** settings.popularity_power
    vectors = Vectors(users, recipes, np.zeros(len(recipes), np.float32))
    return measured(vectors, settings, validation)
