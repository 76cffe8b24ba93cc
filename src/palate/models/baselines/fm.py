"""A factorisation machine (Rendle, 2010) over the user, the recipe and the recipe's entities.

Terms that involve the user alone cannot change their ranking. Of the others, those that pair the
user with a feature make an inner product, and the rest make the recipe's bias.
"""

import torch
from torch import Tensor, nn

from palate.models.baselines.knowledge import KnowledgeNetwork, row_means
from palate.models.baselines.parts import PairwiseSettings
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.network import Output
from palate.models.neural.operators import aggregate, select
from palate.models.neural.sampling import Batch, needed
from palate.models.run import Run

DEFAULT = PairwiseSettings(l2=1.2)


class FM(KnowledgeNetwork):
    def __init__(self, graph: Graph, settings: PairwiseSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.features = [Edges.of(row_means(r), run.device) for r in graph.relations.values()]
        self.recipe_weights = nn.Parameter(torch.zeros(len(self.recipes), 1))
        self.entity_weights = nn.ParameterList(torch.zeros(len(e), 1) for e in self.entities)

    def forward(self, batch: Batch | None = None) -> Output:
        users, recipes = needed(batch)
        sums: Tensor = self.recipes
        linear: Tensor = self.recipe_weights
        squares = sums.square().sum(dim=1, keepdim=True)
        for edges, factors, weights in zip(
            self.features, self.entities, self.entity_weights, strict=True
        ):
            sums = sums + aggregate(edges, factors)
            linear = linear + aggregate(edges, weights)
            norms = factors.square().sum(dim=1, keepdim=True)
            squares = squares + aggregate(edges, norms, edges.weights.square())
        sums = select(sums, recipes)
        # The sum over pairs of features is half of the squared sum less the sum of squares.
        bias = select(linear - squares / 2, recipes)[:, 0] + sums.square().sum(dim=1) / 2
        return Output(select(self.users, users), sums, bias)
