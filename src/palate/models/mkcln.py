"""MKCLN: the multi-level knowledge-aware contrastive learning network.

Numbers in brackets are the paper's equations. docs/models.md lists the departures.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from palate.models.graph import Graph
from palate.models.neural.layers import (
    EntityAttention,
    LightPropagation,
    Projection,
    View,
    ViewAttention,
)
from palate.models.neural.losses import cross_view_contrast
from palate.models.neural.metapaths import MetaPath, convolve
from palate.models.neural.network import Network, Output
from palate.models.neural.operators import select
from palate.models.neural.sampling import Batch, Nodes, needed
from palate.models.neural.settings import NetworkSettings, as_published, limited
from palate.models.run import Run


@dataclass(frozen=True, kw_only=True)
class MKCLNSettings(NetworkSettings):
    layers: int = limited(1, ge=1, le=8)
    """Rounds of propagation in the interaction view."""
    alpha: float = limited(0.2, ge=0, le=1)
    """The local contrast's share of the contrast loss; the global contrast has the rest."""
    beta: float = limited(0.1, ge=0)
    """The weight of the contrast loss."""
    temperature: float = limited(1.0, gt=0)
    local_contrast: bool = True
    """False is the paper's ablation w/L."""
    global_contrast: bool = True
    """False is the paper's ablation w/G."""
    bias: bool = True
    """Add a learned bias for each recipe to the score."""


PAPER = as_published(
    MKCLNSettings(
        epochs=200,
        learning_rate=0.005,
        contrast_size=128,
        temperature=0.6,
        bias=False,
    )
)


class SemanticView(nn.Module):
    """Attention over each recipe's entities (4-5), then over the relations (6-7)."""

    def __init__(self, relations: list[sparse.csr_array], size: int, network: Network) -> None:
        super().__init__()
        samples = [network.attention_sample(np.diff(has.indptr) > 0) for has in relations]
        self.entities = nn.ParameterList(network.embeddings(r.shape[1], size) for r in relations)
        self.entity_attention = EntityAttention(relations, samples, size, network.generator)
        self.relation_attention = ViewAttention(size, network.generator)

    def forward(self, embeddings: Tensor, recipes: Tensor | None) -> Tensor:
        by_relation = self.entity_attention(embeddings, self.entities, recipes)
        return self.relation_attention(by_relation)


class MKCLN(Network):
    def __init__(self, graph: Graph, settings: MKCLNSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.settings = settings
        size, generator, device = settings.dimensions, self.generator, run.device
        relations = list(graph.relations.values())

        self.interaction_view = LightPropagation(graph.likes, settings.layers, device)  # (1-3)

        self.semantic_view = SemanticView(relations, size, self) if relations else None  # (4-7)

        liked = graph.matrix(graph.weights > 0)
        self.user_paths = [MetaPath.along([liked], device)]  # user-recipe-user
        self.recipe_paths = [MetaPath.along([liked.T.tocsr()], device)]  # recipe-user-recipe
        if relations:
            has_entity = graph.has_entity()
            self.user_paths.append(MetaPath.along([liked, has_entity], device))
            self.recipe_paths.append(MetaPath.along([has_entity], device))
        self.path_attention = ViewAttention(size, generator)

        self.local_projection = Projection(size, generator)
        self.global_projection = Projection(size, generator)
        self.bias = nn.Parameter(torch.zeros(graph.shape[1]), requires_grad=settings.bias)

    def forward(self, batch: Batch | None = None) -> Output:
        """Local means the interaction and semantic views, and global the structure view."""
        users, recipes = needed(batch)
        all_users, all_recipes = self.interaction_view(self.users, self.recipes)
        local_users, interaction = select(all_users, users), select(all_recipes, recipes)
        semantic = self.semantic_view(self.recipes, recipes) if self.semantic_view else None
        local_recipes = interaction if semantic is None else interaction + semantic
        global_users = self.structure_view(self.user_paths, self.users, users, self.user_sample)
        global_recipes = self.structure_view(
            self.recipe_paths, self.recipes, recipes, self.recipe_sample
        )

        settings = self.settings
        contrast: Tensor | float = 0.0
        if batch and settings.local_contrast and semantic is not None:
            local = self.local_contrast(semantic, interaction, batch.recipes)
            contrast = contrast + settings.alpha * local
        if batch and settings.global_contrast:
            of_recipes = self.global_contrast(global_recipes, local_recipes, batch.recipes)
            of_users = self.global_contrast(global_users, local_users, batch.users)
            contrast = contrast + (1 - settings.alpha) * (of_recipes + of_users)  # (16)

        return Output(  # (17-18, 20)
            torch.cat([global_users, local_users], dim=1),
            torch.cat([global_recipes, local_recipes], dim=1),
            select(self.bias, recipes),
            settings.beta * contrast,
        )

    def structure_view(
        self, paths: list[MetaPath], embeddings: Tensor, nodes: Tensor | None, sample: Tensor
    ) -> Tensor:
        """A convolution along each meta-path (8), then attention over the meta-paths (9-11)."""
        by_path = [View.of(convolve(path, embeddings), nodes, sample) for path in paths]
        return self.path_attention(by_path)

    def local_contrast(self, semantic: Tensor, interaction: Tensor, nodes: Nodes) -> Tensor:
        """(12-13), anchored on the semantic view."""
        views = self.local_projection(nodes.contrasted_in(semantic, interaction))
        return cross_view_contrast(views, self.settings.temperature, both_ways=False)

    def global_contrast(self, structure: Tensor, local: Tensor, nodes: Nodes) -> Tensor:
        """The mean of (14) and (15)."""
        views = self.global_projection(nodes.contrasted_in(structure, local))
        return cross_view_contrast(views, self.settings.temperature, both_ways=True)
