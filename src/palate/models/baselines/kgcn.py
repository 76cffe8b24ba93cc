"""KGCN (Wang et al., 2019): a recipe gathers its entities by the relations that a user cares for.

A neighbour's weight depends only on its relation. So a softmax over a recipe's entities is a
softmax over its relations, raised by the log of their sizes, of each relation's mean entity.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from palate.models.baselines.knowledge import KnowledgeNetwork, row_means
from palate.models.baselines.parts import PairwiseSettings
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.layers import Linear
from palate.models.neural.network import Output
from palate.models.neural.operators import aggregate, select
from palate.models.neural.sampling import Batch, needed
from palate.models.run import Run
from palate.scoring.arrays import Floats, Ints, Scores

FEATURES_AT_A_TIME = {"cpu": 1 << 20, "cuda": 1 << 26}
_NO_NEIGHBOURS = 1e-30
"""Stands for 0, whose log would make NaN of a recipe with no entities."""


@dataclass(frozen=True, kw_only=True)
class KGCNSettings(PairwiseSettings):
    loss: Literal["pairwise"] = "pairwise"
    """Each like and its sampled negative enter a cross-entropy. There is no squared loss."""


DEFAULT = KGCNSettings(l2=3.0, l2_growth=0.3, epochs=30, validate_every=10)


class KGCN(KnowledgeNetwork):
    def __init__(self, graph: Graph, settings: KGCNSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        matrices = graph.relations.values()
        self.edges = [Edges.of(row_means(matrix), run.device) for matrix in matrices]
        sizes = np.reshape([np.diff(m.indptr) for m in matrices], (len(matrices), graph.shape[1]))
        self.log_sizes = torch.tensor(
            np.log(sizes.T + _NO_NEIGHBOURS), dtype=self.users.dtype, device=run.device
        )
        self.relations = self.embeddings(len(matrices), settings.dimensions)
        self.linear = Linear(settings.dimensions, settings.dimensions, self.generator)

    def loss(self, batch: Batch, ranking: Callable[[Output, Batch], Tensor]) -> Tensor:
        assert batch.triples is not None
        needed_users, needed_recipes = needed(batch)
        users = select(select(self.users, needed_users), batch.triples[0])
        own = self.linear(select(self.recipes, needed_recipes))
        parts = [select(part, needed_recipes) for part in (self.log_sizes, *self.entity_means())]
        own, log_sizes, *means = (  # (2, likes, ...): the liked recipes, then the negatives
            select(part, batch.triples[1:].flatten()).unflatten(0, (2, len(users)))
            for part in (own, *parts)
        )
        liked, negatives = _scores(users, own, means, users @ self.relations.T + log_sizes)
        return (functional.softplus(-liked) + functional.softplus(negatives)).mean()

    @torch.no_grad()
    def scores(self) -> Scores:
        users, own, means = self.users.clone(), self.linear(self.recipes), self.entity_means()
        interests = users @ self.relations.T
        step = max(1, FEATURES_AT_A_TIME[own.device.type] // own.numel())

        def scores(rows: Ints) -> Floats:
            blocks = [
                _scores(users[some, None], own, means, interests[some, None] + self.log_sizes)
                for some in torch.tensor(rows, dtype=torch.int64, device=own.device).split(step)
            ]
            return torch.cat(blocks).cpu().numpy()

        return scores

    def entity_means(self) -> list[Tensor]:
        """For each relation, each recipe's mean entity, already through the aggregator's matrix."""
        return [
            aggregate(edges, entities @ self.linear.weight.T)
            for edges, entities in zip(self.edges, self.entities, strict=True)
        ]


def _scores(users: Tensor, own: Tensor, means: Sequence[Tensor], logits: Tensor) -> Tensor:
    """u · tanh(W (recipe + neighbourhood) + b). Shapes broadcast; `logits` ends in relations."""
    hidden = own
    for shares, mean in zip(logits.movedim(-1, 0).softmax(dim=0), means, strict=True):
        hidden = hidden.addcmul(shares[..., None], mean)
    return (users * hidden.tanh()).sum(dim=-1)
