"""Users, recipes and entities as one typed graph, and TransR (Lin et al., 2015) to embed it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from palate.models.baselines.parts import PairwiseSettings, SeededRandom
from palate.models.graph import Graph
from palate.models.neural.layers import glorot
from palate.models.neural.network import Network
from palate.models.neural.operators import select
from palate.models.neural.settings import NetworkSettings, limited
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


@dataclass(frozen=True, kw_only=True)
class TransRSettings(PairwiseSettings):
    facts: int = limited(8192, ge=1)
    """Facts in each step."""
    knowledge_weight: float = limited(1.0, ge=0)
    """The weight of the facts' mean loss beside that of the likes."""


class Translation(nn.Module):
    """One relation. A fact's head and tail, once projected, should differ by `shift`."""

    def __init__(
        self, relation: Relation, dimensions: int, generator: torch.Generator, run: Run
    ) -> None:
        super().__init__()
        self.relation = relation
        self.projection = glorot(dimensions, dimensions, generator)
        self.shift = glorot(1, dimensions, generator)
        cells = np.ravel_multi_index(relation.matrix.nonzero(), relation.matrix.shape)
        self.cells = torch.tensor(np.sort(cells), device=run.device)

    def forward(self, tables: Sequence[Tensor], count: int, random: SeededRandom) -> Tensor:
        """The summed loss of `count` random facts, each against a random tail that is false."""
        width = self.relation.matrix.shape[1]
        cells = self.cells[random.integers(len(self.cells), count)]
        heads, tails, others = cells // width, cells % width, random.integers(width, count)
        corrupted = heads * width + others
        nearest = torch.searchsorted(self.cells, corrupted).clamp(max=len(self.cells) - 1)

        both_tails = select(tables[self.relation.tails], torch.cat([tails, others]))
        gaps = select(tables[self.relation.heads], heads) - both_tails.unflatten(0, (2, count))
        true, false = (gaps @ self.projection + self.shift).square().sum(dim=2)
        return functional.softplus(true - false).where(self.cells[nearest] != corrupted, 0).sum()


class TransR(nn.Module):
    def __init__(
        self,
        relations: Sequence[Relation],
        settings: TransRSettings,
        generator: torch.Generator,
        run: Run,
    ) -> None:
        super().__init__()
        self.translations = nn.ModuleList(
            Translation(relation, settings.dimensions, generator, run) for relation in relations
        )
        total = sum(relation.matrix.nnz for relation in relations)
        count = min(settings.facts, total)
        self.counts = [ceil(count * relation.matrix.nnz / total) for relation in relations]
        self.weight = settings.knowledge_weight
        self.random = SeededRandom(run)

    def forward(self, tables: Sequence[Tensor]) -> Tensor | float:
        """The weighted mean loss of some facts, of which each relation gives its share."""
        return self.weight * sum(
            translation(tables, count, self.random) / sum(self.counts)
            for translation, count in zip(self.translations, self.counts, strict=True)
        )
