"""The WHO ranges as linear limits on a plan's totals."""

from dataclasses import dataclass

import numpy as np

from palate.food.health import CRITERIA, Health
from palate.scoring.arrays import Flags, Floats

MARGIN = 0.005
"""Each limit is drawn in by this share, so that a plan that just fails it is still in range."""
LEAST_KNOWN = 0.25
"""A range is aimed at if at least this share of the recipes can decide it."""


@dataclass(frozen=True, eq=False)
class Goals:
    """A plan keeps a limit if its dishes' excesses, weighted by their energy, sum to 0 or less."""

    excess: Floats
    """(recipes, limits): how far past each limit, as a share of it. Negative is within it."""
    gaps: Flags
    """The recipes that would leave a range or calories unknown. Their excess is the average."""


def goals_of(health: Health, calories: Floats, among: Flags) -> Goals:
    """The limits that the recipes `among` can decide."""
    weighed = ~np.isnan(calories)
    known = health.known & weighed[:, None]
    enough = max(1, LEAST_KNOWN * among.sum())
    decidable = known[among].sum(axis=0) >= enough
    columns = [np.empty((len(calories), 0))]
    for at in np.flatnonzero(decidable):
        criterion, values = CRITERIA[at], health.values[:, at]
        values = np.where(known[:, at], values, values[known[:, at] & among].mean())
        if criterion.low is not None:
            columns.append(1 - values / criterion.low + MARGIN)
        if criterion.high is not None:
            columns.append(values / criterion.high - 1 + MARGIN)
    gaps = ~known[:, decidable].all(axis=1) | (~weighed & (weighed[among].sum() >= enough))
    return Goals(np.column_stack(columns), gaps)
