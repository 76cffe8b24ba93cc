"""User-based nearest neighbours: a recipe's score is the similarity of those who like it.

With X the likes, the scores are X R Xᵀ A X. The diagonal R makes a shared recipe count more if it
is rare, and A makes a neighbour count more if they like few recipes. Everyone who shares a like
is a neighbour.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import sparse

from palate.models.graph import Graph
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, measured
from palate.scoring.arrays import Floats, Ints, Scores

POWERS = (0.5, 0.25, 0.75)
"""Those that validation chooses among. Without validation rows, it is the first."""


@dataclass(frozen=True, kw_only=True)
class UserKNNSettings:
    rarity: float | None = limited(None, ge=0, le=2)
    """A shared recipe is divided by its likes to this power. None chooses it on validation."""
    activity: float | None = limited(None, ge=0, le=2)
    """A neighbour is divided by their likes to this power. None chooses it on validation."""


DEFAULT = UserKNNSettings()


def fit_user_knn(
    graph: Graph, settings: UserKNNSettings, run: Run, validation: Validation | None = None
) -> Fit[UserKNNSettings]:
    def fit(rarity: float, activity: float) -> Fit[UserKNNSettings]:
        chosen = replace(settings, rarity=rarity, activity=activity)
        return measured(_scorer(graph, rarity, activity), chosen, validation)

    open_choices = POWERS if validation else POWERS[:1]
    given = (settings.rarity, settings.activity)
    choices = product(*(open_choices if power is None else [power] for power in given))
    return max((fit(*powers) for powers in choices), key=lambda each: each.ndcg or 0)


def _scorer(graph: Graph, rarity: float, activity: float) -> Scores:
    likes = graph.likes
    of_recipes = sparse.diags_array((graph.like_counts + 1.0) ** -rarity)
    of_users = sparse.diags_array((np.diff(likes.indptr) + 1.0) ** -activity)
    fans = sparse.csr_array(of_recipes @ likes.T @ of_users, dtype=np.float32)

    def scores(users: Ints) -> Floats:
        return (likes[users] @ fans @ likes).toarray()

    return scores
