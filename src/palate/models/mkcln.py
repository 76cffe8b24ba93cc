"""MKCLN: the multi-level knowledge-aware contrastive learning network.

Numbers in brackets are the paper's equations. docs/models.md lists the departures.
"""

from dataclasses import dataclass

import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from palate.models.graph import Graph
from palate.models.neural.layers import LightPropagation, NeighbourAttention, Projection, ViewAttention
from palate.models.neural.losses import cross_view_contrast
from palate.models.neural.network import Network, Output
from palate.models.neural.operators import Edges, MetaPath, aggregate, convolve, select
from palate.models.run import Run
from palate.models.neural.sampling import Batch
from palate.models.neural.settings import NetworkSettings, limited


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


PAPER = MKCLNSettings(
    loss="pairwise",
    l2=0.1,
    l2_growth=0.0,
    start="random",
    epochs=200,
    validate_every=1,
    learning_rate=0.005,
    learning_rate_decay=1.0,
    adam_beta1=0.9,
    adam_beta2=0.999,
    temperature=0.6,
    bias=False,
)


class MKCLN(Network):
    def __init__(self, graph: Graph, settings: MKCLNSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.settings = settings
        size, generator, device = settings.dimensions, self.generator, run.device
        relations = list(graph.relations.values())

        self.interaction_view = LightPropagation(graph.likes, settings.layers, device)  # (1-3)

        self.relations = [Edges.of(relation, device) for relation in relations]
        self.has_relation = [(edges.degrees > 0).to(self.users.dtype) for edges in self.relations]
        self.entities = nn.ParameterList(self.embeddings(r.shape[1], size) for r in relations)
        self.entity_attention = nn.ModuleList(
            NeighbourAttention(size, generator) for _ in relations
        )
        self.relation_attention = ViewAttention(size, generator)

        liked = graph.matrix(graph.weights > 0)
        self.user_paths = [MetaPath.along([liked], device)]  # user-recipe-user
        self.recipe_paths = [MetaPath.along([liked.T.tocsr()], device)]  # recipe-user-recipe
        if relations:
            has_entity = sparse.hstack(relations, format="csr")
            self.user_paths.append(MetaPath.along([liked, has_entity], device))
            self.recipe_paths.append(MetaPath.along([has_entity], device))
        self.path_attention = ViewAttention(size, generator)

        self.local_projection = Projection(size, generator)
        self.global_projection = Projection(size, generator)
        self.bias = nn.Parameter(torch.zeros(graph.shape[1]), requires_grad=settings.bias)

    def forward(self, batch: Batch | None = None) -> Output:
        local_users, interaction = self.interaction_view(self.users, self.recipes)
        semantic = self.semantic_view() if self.relations else None
        local_recipes = interaction if semantic is None else interaction + semantic
        global_users = self.structure_view(self.user_paths, self.users)
        global_recipes = self.structure_view(self.recipe_paths, self.recipes)

        settings = self.settings
        contrast: Tensor | float = 0.0
        if batch and settings.local_contrast and semantic is not None:
            local = self.local_contrast(semantic, interaction, batch.distinct_recipes)
            contrast = contrast + settings.alpha * local
        if batch and settings.global_contrast:
            of_recipes = self.global_contrast(global_recipes, local_recipes, batch.distinct_recipes)
            of_users = self.global_contrast(global_users, local_users, batch.distinct_users)
            contrast = contrast + (1 - settings.alpha) * (of_recipes + of_users)  # (16)

        users = torch.cat([global_users, local_users], dim=1)  # (17)
        recipes = torch.cat([global_recipes, local_recipes], dim=1)
        return Output(users, recipes, self.bias, settings.beta * contrast)  # (18, 20)

    def semantic_view(self) -> Tensor:
        """Attention over each recipe's entities (4-5), then over the relations (6-7)."""
        by_relation = [
            functional.elu(aggregate(edges, entities, attention(edges, self.recipes, entities)))
            for edges, entities, attention in zip(
                self.relations, self.entities, self.entity_attention, strict=True
            )
        ]
        fused: Tensor = self.relation_attention(by_relation, self.has_relation)
        return fused

    def structure_view(self, paths: list[MetaPath], embeddings: Tensor) -> Tensor:
        """A convolution along each meta-path (8), then attention over the meta-paths (9-11)."""
        fused: Tensor = self.path_attention([convolve(path, embeddings) for path in paths])
        return fused

    def local_contrast(self, semantic: Tensor, interaction: Tensor, nodes: Tensor) -> Tensor:
        """(12-13), anchored on the semantic view."""
        views = (self.local_projection(select(view, nodes)) for view in (semantic, interaction))
        return cross_view_contrast(*views, temperature=self.settings.temperature, both_ways=False)

    def global_contrast(self, structure: Tensor, local: Tensor, nodes: Tensor) -> Tensor:
        """The mean of (14) and (15)."""
        views = (self.global_projection(select(view, nodes)) for view in (structure, local))
        return cross_view_contrast(*views, temperature=self.settings.temperature, both_ways=True)
