"""CGHF's settings, and the paper's values for them."""

from dataclasses import dataclass
from typing import Literal

from palate.food.health import HEALTHY_POINTS
from palate.models.neural.settings import NetworkSettings, as_published, limited


@dataclass(frozen=True, kw_only=True)
class CGHFSettings(NetworkSettings):
    epochs: int = limited(30, ge=1)
    health_weight: float | None = limited(None, ge=0)
    """λ, the weight of the contrast loss. 0 is the paper's ablation noC. None starts at 0.22 and
    lowers it until it costs no more than `accuracy_budget` on the validation rows."""
    accuracy_budget: float = limited(0.06, ge=0, le=1)
    """The share of the validation NDCG that a chosen `health_weight` may cost."""
    healthy_points: int = limited(HEALTHY_POINTS, ge=1, le=7)
    """T: a recipe with at least this many WHO points is healthy."""
    contrast_on: Literal["scores", "cosines"] = "scores"
    """The paper contrasts "cosines", which a network can satisfy and leave its lists as they
    were. "scores" takes the feature view of the final vectors and compares a user with a recipe
    by the model's score."""
    alpha: float = limited(0.5, ge=0, le=1)
    """The feature view's share of the contrast loss; the heterogeneous view has the rest."""
    temperature: float = limited(0.3, gt=0)
    heads: int = limited(2, ge=1, le=16)
    neighbours: int = limited(10, ge=1, le=100)
    """The nearest neighbours of each node in the feature graphs."""
    local_size: int = limited(200, ge=1)
    """m: the neighbours that each node keeps in local aggregation."""
    local_aggregation: bool = True
    """False keeps all neighbours, which is the paper's ablation noP."""
    relations: bool = True
    """False leaves ingredients and nutrients out of the heterogeneous graph: the ablation noR."""
    user_scale: float = limited(8.0, gt=0)
    """User vectors are multiplied by this and recipe vectors divided by it. At 1, distance holds
    the length of a popular recipe's vector against it."""


PAPER = as_published(
    CGHFSettings(
        epochs=120,
        learning_rate=0.001,
        health_weight=0.1,
        contrast_on="cosines",
        temperature=0.5,
        local_size=20,
        user_scale=1.0,
    )
)
