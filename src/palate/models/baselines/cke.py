"""CKE (Zhang et al., 2016): a recipe is its own offset plus its position in the knowledge graph."""

from palate.models.baselines.knowledge import KnowledgeNetwork, TransR, TransRSettings, facts
from palate.models.graph import Graph
from palate.models.neural.network import Output
from palate.models.neural.operators import select
from palate.models.neural.sampling import Batch, needed
from palate.models.run import Run

DEFAULT = TransRSettings(l2=1.5, knowledge_weight=0.1)


class CKE(KnowledgeNetwork):
    def __init__(self, graph: Graph, settings: TransRSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.structure = self.embeddings(graph.shape[1], settings.dimensions)
        self.transr = TransR(facts(graph), settings, self.generator, run)

    def forward(self, batch: Batch | None = None) -> Output:
        users, recipes = needed(batch)
        return Output.unbiased(
            select(self.users, users),
            select(self.recipes + self.structure, recipes),
            self.transr([self.users, self.structure, *self.entities]) if batch else 0.0,
        )
