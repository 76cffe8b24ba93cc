"""The settings that every network shares."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

T = TypeVar("T")
N = TypeVar("N", bound="NetworkSettings")


def limited(default: T, **limits: float) -> T:
    """A setting with limits, named as pydantic names them: ge, gt, le and lt."""
    return field(default=default, metadata={**limits, "allow_inf_nan": False})


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    dimensions: int = limited(64, ge=1, le=1024)
    """The length of each input embedding."""
    loss: Literal["squared", "pairwise"] = "squared"
    """Squared error over every user and recipe, or BPR against one sampled recipe for each like."""
    like_weight: float = limited(15.0, ge=0)
    """In the squared loss, how much more a like counts than a cell with no like."""
    l2: float | None = limited(None, ge=0)
    """The weight of the parameters' summed squares, in units that make 1 a fair guess on any data.
    None chooses it on the validation rows."""
    l2_growth: float = limited(0.3, ge=0, le=1)
    """A recipe's share of the L2 penalty grows as its number of likes to this power."""
    start: Literal["svd", "random"] = "svd"
    """Where the user and recipe embeddings start."""
    epochs: int = limited(40, ge=1)
    """The most passes over the likes. The squared loss takes one step for each."""
    validate_every: int = limited(10, ge=1)
    """Epochs between measurements on the validation rows."""
    patience: int = limited(20, ge=1)
    """Stop after this many epochs with no better validation NDCG."""
    batch_size: int | None = limited(None, ge=1)
    """Likes in each step. None is 2,048 or a hundredth of the likes, whichever is more."""
    contrast_size: int = limited(256, ge=2, le=8192)
    """At most this many of a batch's distinct users, and of its recipes, are contrasted."""
    attention_sample: int = limited(256, ge=1)
    """The means that weigh relations and meta-paths run over at most this many nodes."""
    learning_rate: float = limited(0.02, gt=0)
    learning_rate_decay: float = limited(0.93, gt=0, le=1)
    """The learning rate is multiplied by this after each epoch."""
    adam_beta1: float = limited(0.7, ge=0, lt=1)
    adam_beta2: float = limited(0.9, ge=0, lt=1)


def as_published(settings: N) -> N:
    """Trained as both papers train: a pairwise loss and plain Adam, from a random start."""
    return replace(
        settings,
        loss="pairwise",
        l2=0.1,
        l2_growth=0.0,
        start="random",
        validate_every=1,
        learning_rate_decay=1.0,
        adam_beta1=0.9,
        adam_beta2=0.999,
    )
