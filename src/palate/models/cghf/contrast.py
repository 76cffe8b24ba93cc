"""The feature view, and its contrast with the heterogeneous view."""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from palate.food.health import Health
from palate.models.cghf.settings import CGHFSettings
from palate.models.graph import Graph
from palate.models.neural.edges import Edges
from palate.models.neural.layers import MultiHeadAttention
from palate.models.neural.losses import distance_bias, masked_logsumexp, multi_positive_contrast
from palate.models.neural.operators import edge_dot, edge_logsumexp, edge_sum, select
from palate.models.neural.pretraining import metapath2vec, neighbour_graph
from palate.models.neural.sampling import Batch
from palate.models.run import Run

WALK_DIMENSIONS = 32
_FEATURE_GRAPHS: WeakKeyDictionary[Graph, dict[Hashable, list[sparse.csr_array]]] = (
    WeakKeyDictionary()
)
"""Feature graphs take as long as a fit, and choosing settings fits one graph many times."""

Pair = tuple[Tensor, Tensor]
"""Vectors for the users and for the recipes."""


class FeatureView(nn.Module):
    """One feature relation graph and the attention over it."""

    def __init__(
        self, graph: sparse.csr_array, settings: CGHFSettings, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.graph = graph
        self.attention = MultiHeadAttention(settings.dimensions, settings.heads, generator)
        self.temperature = settings.temperature

    def forward(self, features: Tensor, heterogeneous: Tensor, nodes: Tensor) -> Pair:
        """The feature view of `nodes` (2-3), and their contrast from the heterogeneous view.

        There a node's positives are itself and its neighbours, and its negatives are the other
        `nodes` and their neighbours.
        """
        anchors = nodes.cpu().numpy()
        others, near = _compact(self.graph[anchors], nodes.device)
        reached, links = _compact(self.graph[others.cpu().numpy()], nodes.device)
        features = select(features, reached)
        own = select(features, torch.searchsorted(reached, others))  # A node is its own neighbour.
        view = self.attention(Edges.of(links, nodes.device), own, features)

        logits = _cosines(select(heterogeneous, nodes), view) / self.temperature
        positive = torch.tensor(near.toarray() > 0, device=nodes.device)
        loss = multi_positive_contrast(
            masked_logsumexp(logits, positive), masked_logsumexp(logits, ~positive)
        )
        return select(view, torch.searchsorted(others, nodes)), loss


class CrossViewContrast(nn.Module):
    def __init__(
        self,
        graph: Graph,
        content: Tensor,
        settings: CGHFSettings,
        generator: torch.Generator,
        run: Run,
    ) -> None:
        super().__init__()
        self.settings = settings
        of_users, of_recipes = _feature_graphs(graph, content, settings.neighbours, run)
        self.user_view = FeatureView(of_users, settings, generator)
        self.recipe_view = FeatureView(of_recipes, settings, generator)

        points = Health(graph.nutrients).points  # (8)
        healthy = points >= settings.healthy_points  # (9); a recipe of unknown health is neither
        self.healthy = torch.tensor(healthy, device=run.device)
        self.unhealthy = torch.tensor(points < settings.healthy_points, device=run.device)
        self.healthy_likes = graph.matrix((graph.weights > 0) & healthy[graph.recipes])

    def forward(self, batch: Batch, features: Pair, heterogeneous: Pair) -> Tensor:
        """(11)."""
        users, user_loss = self.user_view(features[0], heterogeneous[0], batch.users.contrasted)
        recipes, recipe_loss = self.recipe_view(
            features[1], heterogeneous[1], batch.recipes.contrasted
        )
        health_loss = self.recipe_health(batch, recipes, heterogeneous[1])
        health_loss = health_loss + self.user_health(batch, users, heterogeneous[1])
        alpha = self.settings.alpha
        total: Tensor = alpha * health_loss + (1 - alpha) * (user_loss + recipe_loss)
        return total

    def recipe_health(self, batch: Batch, anchors: Tensor, recipes: Tensor) -> Tensor:
        """(10): the batch's healthy recipes are the positives, its unhealthy ones the negatives."""
        nodes = batch.recipes.contrasted
        logits = _cosines(anchors, select(recipes, nodes)) / self.settings.temperature
        return multi_positive_contrast(
            masked_logsumexp(logits, self.healthy[nodes]),
            masked_logsumexp(logits, self.unhealthy[nodes]),
        )

    def user_health(self, batch: Batch, anchors: Tensor, recipes: Tensor) -> Tensor:
        """(10) for users, whose positives are the healthy recipes that they like."""
        nodes = batch.recipes.contrasted
        liked, own = _compact(
            self.healthy_likes[batch.users.contrasted.cpu().numpy()], nodes.device
        )
        candidates = select(recipes, torch.cat([liked, nodes]))
        if self.settings.contrast_on == "scores":
            bias = distance_bias(candidates)
        else:
            anchors, candidates = functional.normalize(anchors), functional.normalize(candidates)
            bias = candidates.new_zeros(len(candidates))
        anchors, bias = anchors / self.settings.temperature, bias / self.settings.temperature

        edges, split = Edges.of(own, nodes.device), len(liked)
        positives = edge_dot(edges, anchors, candidates[:split])
        positives = positives + edge_sum(edges, bias.new_zeros(len(anchors)), bias[:split])
        negatives = functional.linear(anchors, candidates[split:], bias[split:])
        return multi_positive_contrast(
            edge_logsumexp(edges, positives), masked_logsumexp(negatives, self.unhealthy[nodes])
        )


def _feature_graphs(
    graph: Graph, content: Tensor, neighbours: int, run: Run
) -> list[sparse.csr_array]:
    """Section 3.1.1: users who walk alike, and recipes that are made alike."""
    made, key = _FEATURE_GRAPHS.setdefault(graph, {}), (neighbours, run.seed, run.device)
    if key not in made:
        walked_users, _ = metapath2vec([graph.likes], WALK_DIMENSIONS, run)
        made[key] = [neighbour_graph(nodes, neighbours) for nodes in (walked_users, content)]
    return made[key]


def _cosines(first: Tensor, second: Tensor) -> Tensor:
    return functional.normalize(first) @ functional.normalize(second).T


def _compact(matrix: sparse.csr_array, device: torch.device) -> tuple[Tensor, sparse.csr_array]:
    """The columns that are in use, in order, and the matrix of those alone."""
    used, columns = np.unique(matrix.indices, return_inverse=True)
    compact = sparse.csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], len(used)))
    return torch.tensor(used, dtype=torch.int64, device=device), compact
