"""The WHO ranges as linear limits on a plan's totals."""

from dataclasses import dataclass

import numpy as np

from palate.food.health import CRITERIA, Health
from palate.scoring.arrays import Flags, Floats

MARGIN = 0.005
"""Each limit is drawn in by this share, so that a plan that just fails it is still in range."""
LEAST_KNOWN = 0.5
"""A range is aimed at if at least this share of the recipes can decide it."""


@dataclass(frozen=True, eq=False)
class Goals:
    """A plan keeps a limit if its dishes' excesses, weighted by their energy, sum to 0 or less."""

    excess: Floats
    """(recipes, limits): how far past each limit, as a share of it. Negative is within it."""
    gaps: Flags
    """The recipes that would make a range unknown. The solver takes them to be on the limit."""


def goals_of(health: Health, calories: Floats, among: Flags) -> Goals:
    """The limits that the recipes `among` can decide."""
    known = health.known & ~np.isnan(calories)[:, None]
    decidable = known[among].sum(axis=0) >= max(1, LEAST_KNOWN * among.sum())
    columns = [np.empty((len(calories), 0))]
    for at in np.flatnonzero(decidable):
        criterion, values = CRITERIA[at], np.where(known[:, at], health.values[:, at], np.nan)
        if criterion.low is not None:
            columns.append(1 - values / criterion.low + MARGIN)
        if criterion.high is not None:
            columns.append(values / criterion.high - 1 + MARGIN)
    return Goals(np.nan_to_num(np.column_stack(columns)), ~known[:, decidable].all(axis=1))
