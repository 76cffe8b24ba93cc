"""What the trainer needs from a network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from palate.models.graph import Graph
from palate.models.neural.pretraining import truncated_svd
from palate.models.neural.sampling import Batch
from palate.models.neural.settings import NetworkSettings
from palate.models.run import Run
from palate.scoring.arrays import Flags, Scores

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

    @classmethod
    def unbiased(cls, users: Tensor, recipes: Tensor, extra_loss: Tensor | float = 0.0) -> Self:
        return cls(users, recipes, recipes.new_zeros(len(recipes)), extra_loss)


class Network(nn.Module):
    """Has an embedding for each user and recipe. A subclass says what becomes of them."""

    typical_l2 = 1.0
    """Where the line search for `l2` starts."""

    def __init__(self, graph: Graph, settings: NetworkSettings, run: Run) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(run.seed)
        self._sample_size, self._device = settings.attention_sample, run.device
        self.user_sample, self.recipe_sample = (
            self.attention_sample(np.ones(n, bool)) for n in graph.shape
        )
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

    def attention_sample(self, flags: Flags) -> Tensor:
        """The flagged nodes or, if they are many, an evenly spaced sample of them."""
        nodes = np.flatnonzero(flags)
        count = min(self._sample_size, len(nodes))
        chosen = np.linspace(0, len(nodes), count, endpoint=False, dtype=int)
        return torch.tensor(nodes[chosen], device=self._device)

    def forward(self, batch: Batch | None = None) -> Output:
        """Vectors for the nodes that the batch needs, and the network's own losses on it.

        With no batch, vectors for every user and recipe.
        """
        raise NotImplementedError

    def loss(self, batch: Batch, ranking: Callable[[Output, Batch], Tensor]) -> Tensor:
        output = self(batch)
        return ranking(output, batch) + output.extra_loss

    def scores(self) -> Scores | None:
        """A network that is no inner product overrides this and `loss`, in place of `forward`."""
        return None

    @torch.no_grad()
    def penalise(self, weight: float) -> None:
        """Add the gradient of weight × ‖Θ‖², in which each recipe's embedding has its own share."""
        for parameter in self.parameters():
            if parameter.grad is None:
                continue
            if parameter is self.recipes:
                parameter.grad.addcmul_(parameter, self.recipe_penalties[:, None], value=2 * weight)
            else:
                parameter.grad.add_(parameter, alpha=2 * weight)
