"""Dense features of what each recipe is made of."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.food.nutrients import densities
from palate.models.graph import Graph
from palate.models.neural.factors import truncated_svd
from palate.models.run import Run

INGREDIENT_DIMENSIONS = 56
MOST_DEVIATIONS = 3


def composition(graph: Graph, run: Run) -> Tensor:
    """Standardised nutrients beside compressed ingredients, each half of unit length or zero."""
    values = np.ma.masked_invalid(densities(graph.nutrients))
    deviations = ((values - values.mean(axis=0)) / values.std(axis=0)).filled(0)
    deviations = deviations.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
    halves = [torch.tensor(deviations, dtype=torch.get_default_dtype(), device=run.device)]
    if "ingredient" in graph.relations:
        has = graph.relations["ingredient"]
        rarity = np.log((has.shape[0] + 1) / has.sum(axis=0))
        weighted = sparse.csr_array(has.multiply(rarity))
        left, singular_values, _ = truncated_svd(weighted, INGREDIENT_DIMENSIONS, run)
        listed = torch.tensor(np.diff(has.indptr) > 0, device=run.device)
        halves.append(left * singular_values * listed[:, None])
    return torch.cat([functional.normalize(half) for half in halves], dim=1)
