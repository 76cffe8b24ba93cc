"""LDA (Blei et al., 2003), with a user's likes as a document and recipes as its words."""

from dataclasses import dataclass

import numpy as np

from palate.models.graph import Graph
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, measured
from palate.scoring.arrays import Vectors


@dataclass(frozen=True, kw_only=True)
class LDASettings:
    topics: int = limited(4, ge=1, le=1024)
    user_prior: float = limited(1.0, gt=0, le=1)
    """The Dirichlet prior on a user's topics."""
    recipe_prior: float = limited(1.0, gt=0, le=1)
    """The Dirichlet prior on a topic's recipes."""
    epochs: int = limited(15, ge=1)


DEFAULT = LDASettings()


def fit_lda(
    graph: Graph, settings: LDASettings, run: Run, validation: Validation | None = None
) -> Fit[LDASettings]:
    """The score is Σ p(topic | user) p(recipe | topic)."""
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(
        settings.topics,
        doc_topic_prior=settings.user_prior,
        topic_word_prior=settings.recipe_prior,
        max_iter=settings.epochs,
        random_state=run.seed,
    )
    users = model.fit_transform(graph.likes)
    recipes = model.components_.T / model.components_.sum(axis=1)
    vectors = Vectors(users, recipes, np.zeros(len(recipes), np.float32))
    return measured(vectors, settings, validation)
