"""Ranking and contrast losses. Each is a mean, so that its weight holds at any batch size."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.models.graph import FOUR_STAR_WEIGHT
from palate.models.neural.edges import Edges
from palate.models.neural.network import Output
from palate.models.neural.operators import edge_dot, edge_sum, gram, select
from palate.models.neural.sampling import Batch, Sampler
from palate.models.neural.settings import NetworkSettings
from palate.scoring.arrays import largest_usual

_NOTHING = -1e9
"""Stands for log 0, whose gradient would be NaN."""

NOISE_SHARE = 0.8
"""The best L2 on real data lies near this share of the level at which noise would be fitted."""


def pairwise_loss(output: Output, batch: Batch) -> Tensor:
    """BPR: a user should score a recipe that they liked above one that they did not."""
    assert batch.triples is not None
    users, pairs = batch.triples[0], batch.triples[1:].flatten()
    liked, negatives = select(output.recipes, pairs).chunk(2)
    bias_liked, bias_negatives = select(output.bias, pairs).chunk(2)
    leads = (select(output.users, users) * (liked - negatives)).sum(dim=1)
    return -functional.logsigmoid(leads + bias_liked - bias_negatives).mean()


def squared_loss(output: Output, likes: Edges, like_weight: float) -> Tensor:
    """Squared error over every user and recipe, for each like.

    A like should score 1, and counts 1 + `like_weight` × its edge weight. Any other cell should
    score 0, and counts 1. An edge that is weaker than four stars is in that part a like, and in
    the rest an empty cell. Gram matrices give the sum over all cells without visiting them.
    """
    users, recipes, bias = output.users, output.recipes, output.bias
    all_cells = (
        (gram(users) * gram(recipes)).sum()
        + 2 * users.sum(dim=0) @ (bias @ recipes)
        + len(users) * (bias @ bias)
    )
    scores = edge_dot(likes, users, recipes) + edge_sum(likes, bias.new_zeros(len(users)), bias)
    confidence = 1 + like_weight * likes.weights.clamp(min=FOUR_STAR_WEIGHT)
    liked_cells = confidence * (1 - scores).square() - scores.square()
    shares = (likes.weights / FOUR_STAR_WEIGHT).clamp(max=1)
    return (all_cells + (shares * liked_cells).sum()) / len(scores)


def distance_bias(recipes: Tensor) -> Tensor:
    """The bias that makes u · r + b equal −½‖u − r‖², but for a constant for each user."""
    return -recipes.square().sum(dim=1) / 2


def masked_logsumexp(logits: Tensor, counted: Tensor) -> Tensor:
    """log Σ exp over each row's counted logits; `_NOTHING` for a row with none."""
    return logits.where(counted, _NOTHING).logsumexp(dim=1)


def multi_positive_contrast(positives: Tensor, negatives: Tensor) -> Tensor:
    """−log P / (P + N) from each anchor's log P and log N. Anchors with no positive are skipped."""
    counted = positives > _NOTHING / 2
    losses = functional.softplus(negatives - positives.where(counted, 0))
    return losses.where(counted, 0).sum() / counted.sum().clamp(min=1)


def cross_view_contrast(views: Tensor, temperature: float, *, both_ways: bool) -> Tensor:
    """InfoNCE on cosines between two views of the same nodes, one above the other: (2 nodes, d).

    An anchor's positive is itself in the other view. Its negatives are the other nodes in both
    views. The anchors are those of the first view or, `both_ways`, of both.
    """
    count = len(views) // 2
    nodes = functional.normalize(views)
    anchors = nodes if both_ways else nodes[:count]
    logits = (anchors / temperature) @ nodes.T
    logits.diagonal().fill_(-torch.inf)
    positives = (torch.arange(len(anchors), device=nodes.device) + count) % (2 * count)
    return functional.cross_entropy(logits, positives)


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
        return pairwise_loss(output, batch)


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
        return squared_loss(output, self._likes, self._like_weight)


def noise_level(likes: sparse.csr_array) -> float:
    """About the largest singular value that chance alone gives a matrix with these degrees.

    L2 on both factors of a product removes the singular values below its weight, so this is the
    scale of a good weight. An outsize account counts as a usual one, or it alone would set a weight
    that removes everyone else's taste.
    """
    variances = np.minimum(likes.data / FOUR_STAR_WEIGHT, 1).astype(float) ** 2
    users, recipes = likes.nonzero()
    sizes = np.bincount(users, variances)
    variances *= np.minimum(largest_usual(sizes) / sizes[users], 1)
    degrees = [np.bincount(nodes, variances) for nodes in (users, recipes)]
    return float(sum(np.sqrt(degree @ degree / variances.sum()) for degree in degrees))


OBJECTIVES: dict[str, type[Pairwise | Squared]] = {"pairwise": Pairwise, "squared": Squared}
