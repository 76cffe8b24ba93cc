"""KGAT (Wang et al., 2019): attentive propagation over the likes and the facts together."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.models.baselines.knowledge import (
    KnowledgeNetwork,
    Relation,
    Translation,
    TransR,
    TransRSettings,
    adjacency,
    collaborative,
)
from palate.models.baselines.parts import BiInteraction, InteractionSettings, penalised
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.layers import LEAKY_SLOPE
from palate.models.neural.network import Output
from palate.models.neural.operators import edge_dot, edge_softmax
from palate.models.neural.sampling import Batch
from palate.models.run import Run


@dataclass(frozen=True, kw_only=True)
class KGATSettings(InteractionSettings, TransRSettings):
    """Those of the propagation and those of TransR."""


DEFAULT = KGATSettings(
    l2=3.0,
    l2_growth=0.0,
    output_l2=0.004,
    layers=1,
    knowledge_weight=0.05,
    facts=2048,
    epochs=60,
    learning_rate=0.004,
    learning_rate_decay=0.95,
)


class KGAT(KnowledgeNetwork):
    def __init__(self, graph: Graph, settings: KGATSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.output_l2 = settings.output_l2
        self.relations = collaborative(graph)
        self.relation_edges = [Edges.of(r.matrix, run.device) for r in self.relations]
        whole = adjacency(_numbered(self.relations))
        self.edges = Edges.of(whole, run.device)
        self.order = torch.tensor(whole.data, device=run.device)
        self.transr = TransR(self.relations, settings, self.generator, run)
        self.propagation = BiInteraction(graph.shape, _combine, settings, self.generator, run)

    def forward(self, batch: Batch | None = None) -> Output:
        users, recipes = self.propagation(
            self.edges, torch.cat(self.tables), batch, self.attention()
        )
        knowledge_loss = self.transr(self.tables) if batch else 0.0
        return penalised(users, recipes, batch, self.output_l2, knowledge_loss)

    @torch.no_grad()
    def attention(self) -> Tensor:
        """Each head's softmax over all its edges of (W t) · tanh(W h + r), from TransR."""
        tables, logits = self.tables, []
        for relation, edges, transr in zip(
            self.relations, self.relation_edges, self.transr.translations, strict=True
        ):
            assert isinstance(transr, Translation)
            heads = (tables[relation.heads] @ transr.projection + transr.shift).tanh()
            logits.append(edge_dot(edges, heads, tables[relation.tails] @ transr.projection))
        return edge_softmax(self.edges, torch.cat(logits)[self.order])


def _combine(sums: Tensor, products: Tensor) -> Tensor:
    return functional.leaky_relu(sums, LEAKY_SLOPE) + functional.leaky_relu(products, LEAKY_SLOPE)


def _numbered(relations: list[Relation]) -> list[Relation]:
    """Each edge's value is its position among all the relations' edges."""
    numbered, start = [], 0
    for relation in relations:
        matrix = relation.matrix
        places = (start + np.arange(matrix.nnz), matrix.indices, matrix.indptr)
        numbered.append(replace(relation, matrix=sparse.csr_array(places, matrix.shape)))
        start += matrix.nnz
    return numbered
