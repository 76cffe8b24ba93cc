"""What the trainer needs from a network."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from palate.models.neural.factors import truncated_svd
from palate.models.graph import Graph
from palate.models.run import Run
from palate.models.neural.sampling import Batch
from palate.models.neural.settings import NetworkSettings

START_NOISE = 0.01
SVD_SHRINKAGE = 0.3
"""Propagation enlarges the embeddings and the L2 penalty shrinks them, so they start small."""


@dataclass(frozen=True)
class Output:
    """A user's score for a recipe is `users[u] @ recipes[r] + bias[r]`."""

    users: Tensor
    recipes: Tensor
    bias: Tensor
    extra_loss: Tensor | float = 0.0
    """The network's own terms, such as a contrast, already weighted."""


class Network(nn.Module):
    """Has an embedding for each user and recipe. A subclass says what becomes of them."""

    typical_l2 = 1.0
    """Where the search for `l2` starts."""

    def __init__(self, graph: Graph, settings: NetworkSettings, run: Run) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(run.seed)
        users, recipes = (self.embeddings(count, settings.dimensions) for count in graph.shape)
        if settings.start == "svd":
            left, values, right = truncated_svd(graph.likes, settings.dimensions, run)
            for embeddings, factor in ((users, left), (recipes, right)):
                embeddings.data[:, : len(values)] += (SVD_SHRINKAGE * factor * values.sqrt()).cpu()
        self.users, self.recipes = users, recipes

        likes = torch.tensor(graph.likes.sum(axis=0), dtype=recipes.dtype, device=run.device)
        growth = (likes + 1) ** settings.l2_growth
        self.recipe_penalties = growth * likes.sum() / (growth @ likes)  # 1 for the average like

    def embeddings(self, count: int, dimensions: int) -> nn.Parameter:
        return nn.Parameter(START_NOISE * torch.randn(count, dimensions, generator=self.generator))

    def forward(self, batch: Batch | None = None) -> Output:
        """Vectors for every user and recipe and, given a batch, the network's own losses on it."""
        raise NotImplementedError

    def penalty(self) -> Tensor:
        """‖Θ‖², with each recipe's embedding weighted."""
        others = [parameter for parameter in self.parameters() if parameter is not self.recipes]
        squares = torch.stack([other.flatten() @ other.flatten() for other in others])
        return squares.sum() + self.recipes.square().sum(dim=1) @ self.recipe_penalties
