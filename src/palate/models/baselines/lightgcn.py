"""LightGCN (He et al., 2020): the mean of a few rounds of plain propagation."""

from dataclasses import dataclass

from palate.models.baselines.parts import PairwiseSettings
from palate.models.graph import Graph
from palate.models.neural.layers import LightPropagation
from palate.models.neural.network import Network, Output
from palate.models.neural.operators import select
from palate.models.neural.sampling import Batch, needed
from palate.models.neural.settings import limited
from palate.models.run import Run


@dataclass(frozen=True, kw_only=True)
class LightGCNSettings(PairwiseSettings):
    layers: int = limited(2, ge=1, le=8)


DEFAULT = LightGCNSettings(
    l2=0.15, l2_growth=0.3, epochs=80, patience=32, learning_rate=0.02, learning_rate_decay=0.98
)


class LightGCN(Network):
    def __init__(self, graph: Graph, settings: LightGCNSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.propagation = LightPropagation(graph.likes, settings.layers, run.device)

    def forward(self, batch: Batch | None = None) -> Output:
        sums = self.propagation(self.users, self.recipes)
        users, recipes = map(select, sums, needed(batch))
        terms = self.propagation.layers + 1
        return Output.unbiased(users / terms, recipes / terms)
