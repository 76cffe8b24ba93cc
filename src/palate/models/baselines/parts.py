"""What the baseline networks share: settings, an L2 on outputs, random draws and a layer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from palate.models.neural.edges import Edges
from palate.models.neural.layers import glorot
from palate.models.neural.network import Output
from palate.models.neural.operators import aggregate, select
from palate.models.neural.sampling import Batch, needed
from palate.models.neural.settings import NetworkSettings, limited
from palate.models.run import Run


@dataclass(frozen=True, kw_only=True)
class PairwiseSettings(NetworkSettings):
    """Sampled negatives and Adam's usual moments, as in the baselines' papers."""

    loss: Literal["squared", "pairwise"] = "pairwise"
    l2_growth: float = limited(0.6, ge=0, le=1)
    epochs: int = limited(40, ge=1)
    validate_every: int = limited(4, ge=1)
    patience: int = limited(20, ge=1)
    batch_size: int | None = limited(16_384, ge=1)
    learning_rate: float = limited(0.01, gt=0)
    learning_rate_decay: float = limited(0.93, gt=0, le=1)
    adam_beta1: float = limited(0.9, ge=0, lt=1)
    adam_beta2: float = limited(0.999, ge=0, lt=1)


@dataclass(frozen=True, kw_only=True)
class PenaltySettings(PairwiseSettings):
    output_l2: float = limited(0.01, ge=0)
    """In the pairwise loss, the weight of the squared lengths of each triple's final vectors."""


def penalised(
    users: Tensor,
    recipes: Tensor,
    batch: Batch | None,
    weight: float,
    extra_loss: Tensor | float = 0.0,
) -> Output:
    """With an L2 on the output, as weight matrices can grow to undo one on the embeddings."""
    if batch and batch.triples is not None:
        of_users = select(users.square().sum(dim=1), batch.triples[0])
        of_recipes = select(recipes.square().sum(dim=1), batch.triples[1:].flatten())
        extra_loss = extra_loss + weight * (of_users.sum() + of_recipes.sum()) / len(of_users)
    return Output.unbiased(users, recipes, extra_loss)


class SeededRandom(nn.Module):
    """A generator that is part of a network's state, so that a restart repeats its draws."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._generator = torch.Generator(run.device).manual_seed(run.seed)
        self._device = run.device

    def integers(self, below: int, count: int) -> Tensor:
        return torch.randint(below, (count,), generator=self._generator, device=self._device)

    def dropout(self, features: Tensor, rate: float) -> Tensor:
        if not rate:
            return features
        # A CPU draws one number at a time, so each 64 bits decide four features.
        words = torch.empty(-(-features.numel() // 4), dtype=torch.int64, device=self._device)
        draws = words.random_(-(2**63), None, generator=self._generator).view(torch.int16)
        kept = draws[: features.numel()].view(features.shape) >= int((rate - 0.5) * 2**16)
        return features * kept.to(features.dtype).div_(1 - rate)

    def get_extra_state(self) -> Tensor:
        return self._generator.get_state()

    def set_extra_state(self, state: Tensor) -> None:
        self._generator.set_state(state)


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
        self.random = SeededRandom(run)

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
            nodes = self.random.dropout(nodes, self.dropout if batch else 0)
            outputs.append(nodes if last else select(nodes, rows))
        return torch.cat(outputs, dim=1).split([len(users), len(recipes)])
