"""metapath2vec (Dong et al., 2017): users and recipes that share random walks lie close."""

from dataclasses import dataclass, replace

import numpy as np
from torch.nn import functional

from palate.models.graph import Graph
from palate.models.neural.pretraining import metapath2vec
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, fit_choosing, measured
from palate.scoring.arrays import Vectors

TYPICAL_POPULARITY_WEIGHT = 0.5


@dataclass(frozen=True, kw_only=True)
class Metapath2vecSettings:
    dimensions: int = limited(64, ge=1, le=1024)
    steps: int = limited(300, ge=1)
    through_entities: bool = False
    """Walk user-recipe-entity-recipe-user instead of user-recipe-user."""
    popularity_weight: float | None = limited(None, ge=0)
    """The score is the cosine plus this times log(1 + likes), for negative sampling divides
    popularity out. None chooses it on the validation rows."""


DEFAULT = Metapath2vecSettings()


def fit_metapath2vec(
    graph: Graph, settings: Metapath2vecSettings, run: Run, validation: Validation | None = None
) -> Fit[Metapath2vecSettings]:
    path = [graph.likes]
    if settings.through_entities and graph.relations:
        path.append(graph.has_entity())
    tables = metapath2vec(path, settings.dimensions, run, settings.steps)
    users, recipes = (functional.normalize(table).cpu().numpy() for table in tables[:2])
    popularity = np.log1p(graph.like_counts, dtype=np.float32)

    def fit(weight: float) -> Fit[Metapath2vecSettings]:
        vectors = Vectors(users, recipes, weight * popularity)
        return measured(vectors, replace(settings, popularity_weight=weight), validation)

    return fit_choosing(fit, settings.popularity_weight, TYPICAL_POPULARITY_WEIGHT, validation)
