"""Measuring vectors on the validation rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from palate.models.graph import Graph
from palate.scoring.arrays import Floats, Ints, RecipeSets, Vectors
from palate.scoring.metrics import hits, ndcg
from palate.scoring.topk import Index

DEPTH = 50
"""The figure is NDCG at this depth, which is steadier than at ten and so chooses better."""
FEWEST_LIKES = 20
"""With fewer held-out likes than this, a choice would follow noise."""


@dataclass(frozen=True, eq=False)
class Validation:
    """The users who have held-out likes, those likes, and what the users saw in training."""

    users: Ints
    relevant: RecipeSets
    seen: RecipeSets

    @classmethod
    def of(cls, graph: Graph) -> Self | None:
        """None if the graph holds out too little."""
        liked = graph.held_out & (graph.weights > 0)
        if liked.sum() < FEWEST_LIKES:
            return None
        users = np.unique(graph.users[liked])
        relevant, seen = (
            RecipeSets.from_pairs(graph.users[rows], graph.recipes[rows], graph.shape[0])
            for rows in (liked, ~graph.held_out)
        )
        return cls(users, relevant.take(users), seen.take(users))

    def figures(self, vectors: Vectors) -> Floats:
        """Each user's NDCG."""
        lists = Index.of(vectors).top(vectors.users[self.users], DEPTH, self.seen)
        return ndcg(hits(lists.recipes, self.relevant), self.relevant.sizes)

    def figure(self, vectors: Vectors) -> float:
        return float(self.figures(vectors).mean())
