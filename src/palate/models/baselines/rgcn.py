"""R-GCN (Schlichtkrull et al., 2018): a graph convolution with one matrix for each relation."""

from dataclasses import dataclass

from torch import Tensor, nn

from palate.models.baselines.knowledge import (
    FIRST_ENTITIES,
    KnowledgeNetwork,
    collaborative,
    row_means,
)
from palate.models.baselines.parts import PenaltySettings, penalised
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.layers import glorot
from palate.models.neural.network import Output
from palate.models.neural.operators import aggregate, select
from palate.models.neural.sampling import Batch, needed
from palate.models.neural.settings import limited
from palate.models.run import Run


@dataclass(frozen=True, kw_only=True)
class RGCNSettings(PenaltySettings):
    layers: int = limited(1, ge=1, le=8)


DEFAULT = RGCNSettings(l2=6.0, l2_growth=0.0, output_l2=0.003, learning_rate=0.003)


class RGCN(KnowledgeNetwork):
    def __init__(self, graph: Graph, settings: RGCNSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.output_l2 = settings.output_l2
        self.relations = collaborative(graph)
        self.edges = [Edges.of(row_means(r.matrix), run.device) for r in self.relations]
        size = settings.dimensions
        self.layers = nn.ModuleList(
            nn.ParameterList(
                glorot(size, size, self.generator) for _ in range(1 + len(self.relations))
            )
            for _ in range(settings.layers)
        )

    def forward(self, batch: Batch | None = None) -> Output:
        tables = self.tables
        *hidden, last = self.layers
        for matrices in hidden:
            tables = [table.relu() for table in self.convolve(tables, matrices, len(tables))]
        users, recipes = map(select, self.convolve(tables, last, FIRST_ENTITIES), needed(batch))
        return penalised(users, recipes, batch, self.output_l2)

    def convolve(self, tables: list[Tensor], matrices: nn.Module, types: int) -> list[Tensor]:
        """h W₀ + Σᵣ (the mean of h's neighbours by r) Wᵣ, for the first few node types."""
        own, *others = matrices.parameters()
        sums = [table @ own for table in tables[:types]]
        for relation, edges, matrix in zip(self.relations, self.edges, others, strict=True):
            if relation.heads >= types:
                continue
            tails = tables[relation.tails]
            if len(tails) < len(sums[relation.heads]):  # Transform the side with fewer nodes.
                message = aggregate(edges, tails @ matrix)
            else:
                message = aggregate(edges, tails) @ matrix
            sums[relation.heads] = sums[relation.heads] + message
        return sums
