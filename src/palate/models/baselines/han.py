"""HAN (Wang et al., 2019): attention over meta-path neighbours, then over the meta-paths."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from palate.models.baselines.parts import PenaltySettings, penalised
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.layers import MultiHeadAttention, View, ViewAttention, glorot
from palate.models.neural.network import Network, Output
from palate.models.neural.operators import select
from palate.models.neural.pretraining import random_walks, there_and_back, without_dead_ends
from palate.models.neural.sampling import Batch, needed
from palate.models.neural.settings import limited
from palate.models.run import Run

Path = Sequence[sparse.csr_array]
"""The first half of a symmetric meta-path."""


@dataclass(frozen=True, kw_only=True)
class HANSettings(PenaltySettings):
    heads: int = limited(2, ge=1, le=64)
    walks: int = limited(10, ge=1, le=1000)
    """A node's neighbours on a meta-path are the ends of this many random walks."""


DEFAULT = HANSettings(
    l2=0.5, l2_growth=0.0, output_l2=0.005, epochs=60, learning_rate=0.004, learning_rate_decay=0.96
)


class HAN(Network):
    def __init__(self, graph: Graph, settings: HANSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.output_l2 = settings.output_l2
        user_paths, recipe_paths = [[graph.likes]], [[graph.likes.T.tocsr()]]
        if graph.relations:
            has_entity = graph.has_entity()
            user_paths.append([graph.likes, has_entity])
            recipe_paths.append([has_entity])
        self.user_side = _Side(user_paths, settings, self.generator, run)
        self.recipe_side = _Side(recipe_paths, settings, self.generator, run)

    def forward(self, batch: Batch | None = None) -> Output:
        users, recipes = needed(batch)
        return penalised(
            self.user_side(self.users, users, self.user_sample),
            self.recipe_side(self.recipes, recipes, self.recipe_sample),
            batch,
            self.output_l2,
        )


class _Side(nn.Module):
    """Both levels of attention, for one type of node."""

    def __init__(
        self, paths: Sequence[Path], settings: HANSettings, generator: torch.Generator, run: Run
    ) -> None:
        super().__init__()
        size, rng = settings.dimensions, np.random.default_rng(run.seed)
        self.edges = [
            Edges.of(sampled_neighbours(path, settings.walks, rng), run.device) for path in paths
        ]
        self.projection = glorot(size, size, generator)
        self.node_attention = nn.ModuleList(
            MultiHeadAttention(size, settings.heads, generator) for _ in paths
        )
        self.path_attention = ViewAttention(size, generator)

    def forward(self, embeddings: Tensor, rows: Tensor | None, sample: Tensor) -> Tensor:
        nodes = embeddings @ self.projection
        views = [
            View.of(attention(edges, nodes, nodes), rows, sample)
            for edges, attention in zip(self.edges, self.node_attention, strict=True)
        ]
        return select(embeddings, rows) + self.path_attention(views)


def sampled_neighbours(path: Path, walks: int, rng: np.random.Generator) -> sparse.csr_array:
    """(nodes, nodes): each node, and where its walks along `path` and back end."""
    steps, (walkers, *_) = without_dead_ends(path)
    hops = there_and_back(steps)
    starts = np.flatnonzero(walkers).repeat(walks)
    ends = random_walks(hops, starts, len(hops) + 1, rng)[:, -1]
    loops = sparse.eye_array(len(walkers), format="csr")
    return loops + sparse.csr_array((np.ones(len(starts)), (starts, ends)), loops.shape)
