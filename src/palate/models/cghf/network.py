"""The feature transforms, the heterogeneous view and the score."""

from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from palate.food.nutrients import densities
from palate.models.cghf.contrast import CrossViewContrast, Pair
from palate.models.cghf.settings import CGHFSettings
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.layers import NeighbourAttention, View, ViewAttention, attend, end_scalars
from palate.models.neural.losses import distance_bias
from palate.models.neural.network import Network, Output
from palate.models.neural.operators import aggregate, select
from palate.models.neural.pretraining import truncated_svd
from palate.models.neural.sampling import Batch, needed
from palate.models.run import Run

INGREDIENT_DIMENSIONS = 56
MOST_DEVIATIONS = 3

MAP_SCALE = 0.2
"""A map is shared by every node of its type, so it learns more slowly than an embedding."""


def composition(graph: Graph, run: Run) -> Tensor:
    """Standardised nutrients beside compressed ingredients, each half of unit length or zero."""
    values = np.ma.masked_invalid(densities(graph.nutrients))
    deviations = ((values - values.mean(axis=0)) / values.std(axis=0)).filled(0)
    deviations = deviations.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
    halves = [torch.tensor(deviations, dtype=torch.get_default_dtype(), device=run.device)]
    if "ingredient" in graph.relations:
        has = graph.relations["ingredient"]
        idf = np.log((has.shape[0] + 1) / has.sum(axis=0))
        weighted = sparse.csr_array(has.multiply(idf))
        left, singular_values, _ = truncated_svd(weighted, INGREDIENT_DIMENSIONS, run)
        listed = torch.tensor(np.diff(has.indptr) > 0, device=run.device)
        halves.append(left * singular_values * listed[:, None])
    return torch.cat([functional.normalize(half) for half in halves], dim=1)


class MetaPathAttention(nn.Module):
    """Local attention (4-6) on the heterogeneous graph (section 3.1.2), from both ends of a path.

    The middle of a meta-path is a user (UFU), an ingredient (UFIFU) or a nutrient (UFNFU).
    """

    def __init__(
        self,
        likes: sparse.csr_array,
        relations: list[sparse.csr_array],
        settings: CGHFSettings,
        generator: torch.Generator,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.to_users, to_recipes = Edges.both_ways(likes, device)
        self.edges = [(to_recipes, self.to_users), *(Edges.both_ways(r, device) for r in relations)]
        """For each meta-path, the edges from its middle nodes to recipes, and back."""
        self.layers = nn.ModuleList(
            NeighbourAttention(settings.dimensions, generator) for _ in self.edges
        )
        self.keep = settings.local_size if settings.local_aggregation else None

    def forward(self, users: Tensor, recipes: Tensor, entities: list[Tensor]) -> list[Pair]:
        """For each meta-path, the users' vectors and the recipes'."""
        local, by_path = partial(attend, keep=self.keep), []
        of_users, of_recipes = end_scalars(self.layers, users), end_scalars(self.layers, recipes)
        for path, middles in enumerate([users, *entities]):
            (to_recipes, to_middles), layer = self.edges[path], self.layers[path]
            user, recipe = of_users[path], of_recipes[path]
            middle = user if middles is users else end_scalars([layer], middles)[0]
            user_weights = local(self.to_users, user.attending, recipe.attended)  # (4)
            recipe_weights = local(to_recipes, recipe.attending, middle.attended)  # (5)
            middle_weights = (
                user_weights
                if middles is users
                else local(to_middles, middle.attending, recipe.attended)
            )
            recipe_sums = aggregate(to_recipes, middles, recipe_weights)
            middle_sums = aggregate(to_middles, recipes, middle_weights)
            z_users = aggregate(self.to_users, recipe_sums, user_weights)  # (6)
            by_path.append((z_users, aggregate(to_recipes, middle_sums, recipe_weights)))
        return by_path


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

        self.path_attention = MetaPathAttention(graph.likes, relations, settings, generator, device)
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
        return Output(users, recipes, distance_bias(recipes), contrast)  # (7)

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
        """Two levels of local attention along each meta-path (4-6), then over the meta-paths."""
        by_path = self.path_attention(users, recipes, entities)
        z_users = self.path_fusion([View.of(z, None, self.user_sample) for z, _ in by_path])
        z_recipes = self.path_fusion([View.of(z, None, self.recipe_sample) for _, z in by_path])
        scale = self.settings.user_scale
        return (users + z_users) * scale, (recipes + z_recipes) / scale
