"""AUC and F1 as in MKCLN's lineage: one random negative for each like, all users pooled."""

import numpy as np

from palate.evaluation.holdout import Holdout
from palate.evaluation.targets import Targets
from palate.scoring.arrays import Floats, Scores
from palate.scoring.metrics import f1_at, shares_beaten


def pooled_figures(scores: Scores, holdout: Holdout) -> dict[str, float]:
    """The papers cut F1 where the sigmoid is 0.5, which no ranking loss calibrates.

    So `tuned_f1` is F1 at the cut that does best on the validation rows.
    """
    rng = np.random.default_rng(holdout.seed)
    tested = positives, negatives = _pairs(scores, holdout.targets, rng)
    figures = {
        "pooled_auc": shares_beaten(positives, np.sort(negatives)).mean(),
        "pooled_f1": f1_at(np.zeros(1), *tested)[0],
    }
    if len(holdout.validation_targets.users):
        validated = _pairs(scores, holdout.validation_targets, rng)
        cuts = np.unique(np.concatenate([[-np.inf], *validated]))
        figures["tuned_f1"] = f1_at(cuts, *tested)[f1_at(cuts, *validated).argmax()]
    return {name: float(value) for name, value in figures.items()}


def _pairs(scores: Scores, targets: Targets, rng: np.random.Generator) -> tuple[Floats, Floats]:
    positives, negatives = [], []
    for row, liked, others in targets.scored(scores):
        positives.append(row[liked])
        negatives.append(row[rng.choice(others, len(liked))])
    return np.concatenate(positives), np.concatenate(negatives)
