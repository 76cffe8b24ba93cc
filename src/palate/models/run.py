"""What goes into a fit besides the data and the settings, and what comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import torch

from palate.errors import PalateError
from palate.scoring.arrays import Scores, Vectors

S = TypeVar("S")


@dataclass(frozen=True)
class Progress:
    """How far one stage of training has come."""

    stage: str
    epoch: int
    epochs: int
    loss: float | None = None
    ndcg: float | None = None
    """The validation NDCG, after the epochs at which it is measured."""


@dataclass(frozen=True)
class Run:
    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    report: Callable[[Progress], None] = lambda progress: None

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise PalateError(f"The seed must be from 0 to {2**32 - 1}, not {self.seed}.")


@dataclass(frozen=True)
class Fit(Generic[S]):
    vectors: Vectors | Scores
    """Only a model that is not servable gives `Scores`."""
    settings: S
    """With all that was left to validation filled in, so that they repeat this fit."""
    ndcg: float | None = None
    """The validation NDCG, if there were validation rows."""
    member_ndcgs: Mapping[str, float | None] = field(default_factory=dict)
    """The same for each part of a blend."""

    @property
    def servable_vectors(self) -> Vectors:
        assert isinstance(self.vectors, Vectors)
        return self.vectors


def device_named(name: str) -> torch.device:
    """The device for "auto", "cpu", "cuda" or "cuda:N"."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    devices = ["cpu", "cuda", *gpus] if gpus else ["cpu"]
    if name not in devices:
        raise PalateError(f"There is no device {name!r} here. Choose auto, {', '.join(devices)}.")
    return torch.device(name)
