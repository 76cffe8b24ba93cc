"""The propagation of NGCF and KGAT, in which a node meets its neighbours by sum and by product."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from palate.models.baselines.chance import Chance
from palate.models.baselines.penalty import PenaltySettings
from palate.models.neural.dense import select
from palate.models.neural.edges import Edges
from palate.models.neural.layers import glorot
from palate.models.neural.operators import aggregate
from palate.models.neural.sampling import Batch, needed
from palate.models.neural.settings import limited
from palate.models.run import Run


@dataclass(frozen=True, kw_only=True)
class InteractionSettings(PenaltySettings):
    layers: int = limited(3, ge=1, le=8)
    dropout: float = limited(0.1, ge=0, lt=1)
    """The share of each layer's output that is dropped in training."""


class BiInteraction(nn.Module):
    """Each layer gives `combine((e + n) W₁, (e ⊙ n) W₂)`, with n the sum over e's neighbours."""

    def __init__(
        self,
        shape: tuple[int, int],
        combine: Callable[[Tensor, Tensor], Tensor],
        settings: InteractionSettings,
        generator: torch.Generator,
        run: Run,
    ) -> None:
        super().__init__()
        size = settings.dimensions
        self.for_sums, self.for_products = (
            nn.ParameterList(glorot(size, size, generator) for _ in range(settings.layers))
            for _ in range(2)
        )
        self.shape, self.combine, self.dropout = shape, combine, settings.dropout
        self.chance = Chance(run)

    def forward(
        self, edges: Edges, nodes: Tensor, batch: Batch | None, weights: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """The needed users and recipes: their embeddings, followed by each layer's output.

        `nodes` starts with the users, followed by the recipes.
        """
        users, recipes = (
            torch.arange(count, device=nodes.device) if some is None else some
            for some, count in zip(needed(batch), self.shape, strict=True)
        )
        rows = torch.cat([users, self.shape[0] + recipes])
        outputs = [select(nodes, rows)]
        for layer, (first, second) in enumerate(zip(self.for_sums, self.for_products, strict=True)):
            last = layer == len(self.for_sums) - 1
            neighbours = aggregate(edges, nodes, weights)
            if last:  # It feeds no other layer, so the needed rows are enough.
                nodes, neighbours = select(nodes, rows), select(neighbours, rows)
            nodes = self.combine((nodes + neighbours) @ first, (nodes * neighbours) @ second)
            nodes = self.chance.dropout(nodes, self.dropout if batch else 0)
            outputs.append(nodes if last else select(nodes, rows))
        return torch.cat(outputs, dim=1).split([len(users), len(recipes)])
