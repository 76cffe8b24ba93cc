"""ALS for implicit feedback (Hu, Koren and Volinsky, 2008), by the `implicit` library."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from palate.models.graph import Graph
from palate.models.neural.losses import noise_level
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, fit_choosing, measured
from palate.scoring.arrays import Vectors


@dataclass(frozen=True, kw_only=True)
class ALSSettings:
    dimensions: int = limited(64, ge=1, le=1024)
    like_weight: float = limited(5.0, ge=0)
    """How much more a like counts than a cell with no like."""
    l2: float | None = limited(None, gt=0)
    """The weight of the factors' summed squares. None chooses it on the validation rows."""
    epochs: int = limited(15, ge=1)


DEFAULT = ALSSettings()


def fit_als(
    graph: Graph, settings: ALSSettings, run: Run, validation: Validation | None = None
) -> Fit[ALSSettings]:
    from implicit.cpu.als import AlternatingLeastSquares

    likes = graph.likes
    indices, offsets = likes.indices.astype(np.int32), likes.indptr.astype(np.int32)
    confidence = sparse.csr_matrix(
        (1 + settings.like_weight * likes.data, indices, offsets), likes.shape
    )

    def fit(l2: float) -> Fit[ALSSettings]:
        model = AlternatingLeastSquares(
            settings.dimensions,
            l2,
            iterations=settings.epochs,
            num_threads=torch.get_num_threads(),
            random_state=run.seed,
        )
        model.fit(confidence, show_progress=False)
        no_bias = np.zeros(graph.shape[1], np.float32)
        vectors = Vectors(model.user_factors, model.item_factors, no_bias)
        return measured(vectors, replace(settings, l2=l2), validation)

    return fit_choosing(
        fit, settings.l2, (1 + settings.like_weight) * noise_level(likes), validation
    )
