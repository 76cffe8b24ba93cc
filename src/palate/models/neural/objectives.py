"""The two ways to teach a network to rank."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from palate.models.neural import losses
from palate.models.neural.edges import Edges
from palate.models.neural.network import Output
from palate.models.neural.sampling import Batch, Sampler
from palate.models.neural.settings import NetworkSettings

NOISE_SHARE = 0.8
"""The best L2 on real data lies near this share of the level at which noise would be fitted."""


class Objective(Protocol):
    l2_unit: float
    """The weight of ‖Θ‖² beside the mean loss when the `l2` setting is 1."""

    def epoch(self, rng: np.random.Generator) -> Iterable[Batch]: ...

    def loss(self, output: Output, batch: Batch) -> Tensor: ...


class Pairwise:
    def __init__(
        self, likes: sparse.csr_array, settings: NetworkSettings, device: torch.device
    ) -> None:
        self._sampler = Sampler(likes, settings, device)
        self.l2_unit = 1 / likes.nnz

    def epoch(self, rng: np.random.Generator) -> Iterable[Batch]:
        return self._sampler.epoch(rng)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return losses.pairwise(output, batch)


class Squared:
    """Every step sees all the likes. Its batch only picks the nodes to contrast."""

    def __init__(
        self, likes: sparse.csr_array, settings: NetworkSettings, device: torch.device
    ) -> None:
        self._sampler = Sampler(likes, settings, device)
        self._likes = Edges.of(likes, device)
        self._like_weight = settings.like_weight
        self.l2_unit = NOISE_SHARE * (1 + settings.like_weight) * noise_level(likes) / likes.nnz

    def epoch(self, rng: np.random.Generator) -> Iterable[Batch]:
        return [self._sampler.sample(rng)]

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return losses.squared(output, self._likes, self._like_weight)


def noise_level(likes: sparse.csr_array) -> float:
    """About the largest singular value that chance alone gives a matrix with these degrees.

    L2 on both factors of a product removes the singular values below its weight, so this is the
    scale of a good weight.
    """
    degrees = [np.bincount(nodes).astype(float) for nodes in likes.nonzero()]
    return float(sum(np.sqrt(degree @ degree / likes.nnz) for degree in degrees))


OBJECTIVES: dict[str, type[Pairwise | Squared]] = {"pairwise": Pairwise, "squared": Squared}
