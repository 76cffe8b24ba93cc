"""Users, recipes and entities as one graph with typed nodes and edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from torch import Tensor, nn

from palate.models.graph import Graph
from palate.models.neural.network import Network
from palate.models.neural.settings import NetworkSettings
from palate.models.run import Run

USERS, RECIPES, FIRST_ENTITIES = range(3)
"""Node types. Each relation's entities are a type of their own."""


@dataclass(frozen=True)
class Relation:
    heads: int
    tails: int
    matrix: sparse.csr_array  # (nodes of type `heads`, nodes of type `tails`)


def facts(graph: Graph) -> list[Relation]:
    """From recipes to their entities."""
    matrices = enumerate(graph.relations.values(), FIRST_ENTITIES)
    return [Relation(RECIPES, tails, matrix) for tails, matrix in matrices]


def collaborative(graph: Graph) -> list[Relation]:
    """The likes, the facts, and the inverse of each."""
    forth = [Relation(USERS, RECIPES, graph.likes), *facts(graph)]
    return [*forth, *(Relation(r.tails, r.heads, r.matrix.T.tocsr()) for r in forth)]


def adjacency(relations: Sequence[Relation]) -> sparse.csr_array:
    """One square matrix, with the nodes in the order of their types."""
    blocks = {(r.heads, r.tails): r.matrix for r in relations}
    types = range(1 + max(r.heads for r in relations))
    return sparse.block_array([[blocks.get((h, t)) for t in types] for h in types], format="csr")


def row_means(matrix: sparse.csr_array) -> sparse.csr_array:
    """The same edges, weighted so that each row's add up to 1."""
    totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return sparse.csr_array((matrix.data / totals, matrix.indices, matrix.indptr), matrix.shape)


class KnowledgeNetwork(Network):
    """Has an embedding for each entity too."""

    def __init__(self, graph: Graph, settings: NetworkSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.entities = nn.ParameterList(
            self.embeddings(matrix.shape[1], settings.dimensions)
            for matrix in graph.relations.values()
        )

    @property
    def tables(self) -> list[Tensor]:
        """The embeddings of each node type."""
        return [self.users, self.recipes, *self.entities]
