"""How the baseline networks are trained."""

from dataclasses import dataclass
from typing import Literal

from palate.models.neural.settings import NetworkSettings, limited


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
