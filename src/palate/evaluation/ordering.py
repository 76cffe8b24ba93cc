"""From scores to each user's list, in which a tie never favours a held-out like."""

from dataclasses import dataclass

import numpy as np

from palate.evaluation.holdout import Holdout
from palate.scoring.arrays import Floats, Ints, Scores
from palate.scoring.metrics import shares_beaten
from palate.scoring.topk import NONE


@dataclass(frozen=True, eq=False)
class Ordering:
    lists: Ints
    """(tested users, depth), best first. A short list ends in `NONE`."""
    aucs: Floats
    """For each held-out like, the share of the user's other candidates that it beats."""


def order(scores: Scores, holdout: Holdout, depth: int) -> Ordering:
    """Every model meets the same sampled negatives, as they follow from the holdout's seed."""
    targets, negatives = holdout.targets, holdout.protocol.negatives
    rng = np.random.default_rng(holdout.seed)
    lists = np.full((len(targets.users), depth), NONE, np.int32)
    aucs = []
    for user, (row, liked, others) in enumerate(targets.scored(scores)):
        if negatives and negatives < len(others):
            others = np.sort(rng.choice(others, negatives, replace=False))
        rivals = row[others]
        ladder = np.sort(rivals)
        aucs.append(shares_beaten(row[liked], ladder))
        # The likes come last, and so a stable sort puts them behind all that they tie with.
        contenders = np.concatenate([others[rivals >= ladder[-depth:][0]], liked])
        contenders = contenders[row[contenders] > -np.inf]
        best = contenders[np.argsort(-row[contenders], kind="stable")[:depth]]
        lists[user, : len(best)] = best
    return Ordering(lists, np.concatenate(aucs))
