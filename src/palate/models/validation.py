"""Measuring vectors on the validation rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from palate.models.graph import Graph
from palate.models.run import Fit, S
from palate.scoring.arrays import Ints, Rows, Scores, Vectors
from palate.scoring.metrics import hits, ndcg
from palate.scoring.topk import best_lists

DEPTH = 50
"""The figure is NDCG at this depth, which is steadier than at ten and so chooses better."""
FEWEST_USERS = 20
"""With held-out likes from fewer users than this, a choice would follow noise."""
MOST_USERS = 10_000
"""Enough to choose by; more would only make each measurement slower."""


@dataclass(frozen=True, eq=False)
class Validation:
    """Users with likes on both sides of the split, their held-out likes, and all else they saw."""

    users: Ints
    relevant: Rows
    seen: Rows

    @classmethod
    def of(cls, graph: Graph) -> Self | None:
        """None if the graph holds out too little."""
        liked = graph.held_out & (graph.weights > 0)
        trained = graph.users[~graph.held_out & (graph.weights > 0)]
        users = np.intersect1d(graph.users[liked], trained)
        if len(users) < FEWEST_USERS:
            return None
        users = users[:: -(-len(users) // MOST_USERS)]
        relevant, seen = (
            Rows.from_pairs(graph.users[rows], graph.recipes[rows], graph.shape[0])
            for rows in (liked, ~graph.held_out)
        )
        return cls(users, relevant.take(users), seen.take(users))

    def lists(self, vectors: Vectors | Scores, k: int) -> Ints:
        return best_lists(vectors, self.users, k, self.seen).recipes

    def figure(self, vectors: Vectors | Scores) -> float:
        found = hits(self.lists(vectors, DEPTH), self.relevant)
        return float(ndcg(found, self.relevant.sizes).mean())


def measured(vectors: Vectors | Scores, settings: S, validation: Validation | None) -> Fit[S]:
    """The fit of a model that has nothing to choose."""
    return Fit(vectors, settings, validation.figure(vectors) if validation else None)
