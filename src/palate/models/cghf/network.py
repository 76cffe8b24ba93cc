"""The feature transforms, the heterogeneous view and the score."""

from functools import partial

import torch
from torch import Tensor, nn

from palate.models.cghf.composition import composition
from palate.models.cghf.contrast import CrossViewContrast
from palate.models.cghf.settings import CGHFSettings
from palate.models.graph import Graph
from palate.models.neural.dense import select, select_twice
from palate.models.neural.edges import Edges
from palate.models.neural.layers import NeighbourAttention, ViewAttention, attend, attention_vectors
from palate.models.neural.losses import closeness_bias
from palate.models.neural.network import Network, Output
from palate.models.neural.operators import aggregate
from palate.models.neural.sampling import Batch, needed
from palate.models.run import Run

MAP_SCALE = 0.2
"""A map is shared by every node of its type, so it learns more slowly than an embedding."""


class CGHF(Network):
    typical_l2 = 0.7

    def __init__(self, graph: Graph, settings: CGHFSettings, run: Run) -> None:
        super().__init__(graph, settings, run)
        self.settings = settings
        size, generator, device = settings.dimensions, self.generator, run.device
        names = ("ingredient", "nutrient") if settings.relations else ()
        relations = [graph.relations[name] for name in names if name in graph.relations]

        self.content = composition(graph, run)
        self.entities = nn.ParameterList(self.embeddings(r.shape[1], size) for r in relations)
        # Each type's map is held as its difference from the identity, where it starts.
        self.maps = nn.Parameter(torch.zeros(2 + len(relations), size, size))
        self.content_map = nn.Parameter(torch.zeros(self.content.shape[1], size))

        # The heterogeneous graph (section 3.1.2), with its edges in both directions.
        self.to_users, self.to_recipes = Edges.both_ways(graph.likes, device)
        self.relations = [Edges.both_ways(relation, device) for relation in relations]
        self.keep = settings.local_size if settings.local_aggregation else None
        self.path_attention = nn.ModuleList(
            NeighbourAttention(size, generator) for _ in range(1 + len(relations))
        )
        self.path_fusion = ViewAttention(size, generator)

        if settings.health_weight:
            self.contrast = CrossViewContrast(graph, self.content, settings, generator, run)

    def forward(self, batch: Batch | None = None) -> Output:
        users, recipes, *entities = self.transform()
        view = self.heterogeneous_view(users, recipes, entities)
        contrast: Tensor | float = 0.0
        if batch and self.settings.health_weight:
            features = view if self.settings.contrast_on == "scores" else (users, recipes)
            contrast = self.settings.health_weight * self.contrast(batch, features, view)  # (12)
        users, recipes = map(select, view, needed(batch))
        return Output(users, recipes, closeness_bias(recipes), contrast)  # (7)

    def transform(self) -> list[Tensor]:
        """One linear map for each type of node (1). A recipe's input has its content too."""
        inputs = (self.users, self.recipes, *self.entities)
        users, recipes, *entities = (
            x.addmm(x, change, alpha=MAP_SCALE) for x, change in zip(inputs, self.maps, strict=True)
        )
        return [users, recipes.addmm(self.content, self.content_map, alpha=MAP_SCALE), *entities]

    def heterogeneous_view(
        self, users: Tensor, recipes: Tensor, entities: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Two levels of local attention along each meta-path (4-6), from both of its ends.

        A meta-path turns back at a user (UFU), an ingredient (UFIFU) or a nutrient (UFNFU).
        """
        user_paths, recipe_paths = [], []
        turns = [(users, (self.to_recipes, self.to_users))]
        turns += zip(entities, self.relations, strict=True)
        vectors = attention_vectors(self.path_attention)
        # For each meta-path, a node's scalar when it attends and when it is attended to.
        ends = ((vectors.flatten(0, 1) @ x.T).unflatten(0, (-1, 2)) for x in (users, recipes))
        local = partial(attend, keep=self.keep)
        for vector, (turn, (to_recipes, to_turn)), user, recipe in zip(
            vectors, turns, *ends, strict=True
        ):
            between = user if turn is users else vector @ turn.T
            of_users = local(self.to_users, user[0], recipe[1])  # (4)
            of_recipes = local(to_recipes, recipe[0], between[1])  # (5)
            of_turn = of_users if turn is users else local(to_turn, between[0], recipe[1])
            recipe_sums = aggregate(to_recipes, turn, of_recipes)
            turn_sums = aggregate(to_turn, recipes, of_turn)
            user_paths.append(aggregate(self.to_users, recipe_sums, of_users))  # (6)
            recipe_paths.append(aggregate(to_recipes, turn_sums, of_recipes))
        scale = self.settings.user_scale
        return (
            (users + self.fused(user_paths, self.voting_users)) * scale,
            (recipes + self.fused(recipe_paths, self.voting_recipes)) / scale,
        )

    def fused(self, paths: list[Tensor], voters: Tensor) -> Tensor:
        views = (select_twice(path, None, voters) for path in paths)
        fused: Tensor = self.path_fusion(*zip(*views, strict=True))
        return fused
