"""NGCF (Wang et al., 2019): nonlinear propagation between users and recipes."""

import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.models.baselines.parts import BiInteraction, InteractionSettings, penalised
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.layers import LEAKY_SLOPE, degree_normalised
from palate.models.neural.network import Network, Output
from palate.models.neural.sampling import Batch
from palate.models.run import Run

DEFAULT = InteractionSettings(
    l2=0.15,
    l2_growth=0.0,
    output_l2=0.012,
    dropout=0.3,
    epochs=48,
    patience=28,
    learning_rate=0.004,
    learning_rate_decay=0.95,
)


class NGCF(Network):
    def __init__(self, graph: Graph, settings: InteractionSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.output_l2 = settings.output_l2
        likes = degree_normalised(graph.likes)
        laplacian = sparse.block_array([[None, likes], [likes.T, None]], format="csr")
        self.edges = Edges.of(laplacian, run.device)
        self.propagation = BiInteraction(graph.shape, _combine, settings, self.generator, run)

    def forward(self, batch: Batch | None = None) -> Output:
        nodes = torch.cat([self.users, self.recipes])
        users, recipes = self.propagation(self.edges, nodes, batch)
        return penalised(users, recipes, batch, self.output_l2)


def _combine(sums: Tensor, products: Tensor) -> Tensor:
    return functional.leaky_relu_(sums + products, LEAKY_SLOPE)
