"""L2 on a network's output. Weight matrices can grow to undo an L2 on the embeddings alone."""

from dataclasses import dataclass

from torch import Tensor

from palate.models.baselines.settings import PairwiseSettings
from palate.models.neural.dense import select
from palate.models.neural.network import Output
from palate.models.neural.sampling import Batch
from palate.models.neural.settings import limited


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
    if batch and batch.triples is not None:
        of_users = select(users.square().sum(dim=1), batch.triples[0])
        of_recipes = select(recipes.square().sum(dim=1), batch.triples[1:].flatten())
        extra_loss = extra_loss + weight * (of_users.sum() + of_recipes.sum()) / len(of_users)
    return Output.unbiased(users, recipes, extra_loss)
