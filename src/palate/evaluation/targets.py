"""The users who are tested, and the recipes that are ranked for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from palate.data.dataset import Dataset
from palate.data.places import places
from palate.data.schema import Opinion
from palate.scoring.arrays import Flags, Floats, Ints, Rows, Scores
from palate.scoring.topk import SCORES_AT_A_TIME

MOST_SCORES = 5_000_000_000
"""AUC takes every recipe's score for every tested user, so beyond this only a sample is tested."""
SAMPLE_SIZES = (10_000, 100_000)
"""The fewest users that a sample is cut to, and the most that are ever tested."""
FEWEST_AT_A_TIME = 64
"""With fewer users in a product, reading the recipes' vectors would take most of its time."""


@dataclass(frozen=True, eq=False)
class Targets:
    """Users with held-out likes, those likes, and the recipes that they are known to have rated."""

    users: Ints
    """Places in the known users."""
    relevant: Rows
    seen: Rows
    eligible: Flags
    population: int
    """How many users could be tested. `users` is all of them, or a sample."""

    @classmethod
    def of(cls, known: Dataset, shown: Flags, held: pl.DataFrame, eligible: Flags) -> Self:
        """`shown` flags rows of `known`. A user with none is left out: nothing is known of them."""
        count = len(known.user_ids)
        seen = Rows.from_pairs(known.user_rows[shown], known.recipe_rows[shown], count)
        likes = held.filter(opinion=Opinion.LIKE).sort("user_id", "recipe_id")
        owners = places(likes["user_id"], known.user_ids)
        recipes = places(likes["recipe_id"], known.recipes["recipe_id"])
        relevant = Rows.from_pairs(owners[owners >= 0], recipes[owners >= 0], count)
        choices = eligible.sum() - seen.sums(eligible[seen.items].astype(float))
        users = np.flatnonzero((relevant.sizes > 0) & (seen.sizes > 0) & (choices > relevant.sizes))
        return cls(users, relevant.take(users), seen.take(users), eligible, len(users))

    def sample(self, seed: int) -> Self:
        size = np.clip(MOST_SCORES // len(self.eligible), *SAMPLE_SIZES)
        kept = np.sort(np.random.default_rng(seed).permutation(len(self.users))[:size])
        relevant, seen = self.relevant.take(kept), self.seen.take(kept)
        return replace(self, users=self.users[kept], relevant=relevant, seen=seen)

    def scored(self, scores: Scores) -> Iterator[tuple[Floats, Ints, Ints]]:
        """For each user: every recipe's score, their held-out likes, and the other candidates."""
        step = max(FEWEST_AT_A_TIME, SCORES_AT_A_TIME // len(self.eligible))
        for start in range(0, len(self.users), step):
            for user, row in enumerate(scores(self.users[start : start + step]), start):
                liked = self.relevant.items[self.relevant.span(user)]
                others = self.eligible.copy()
                others[liked] = others[self.seen.items[self.seen.span(user)]] = False
                yield row, liked, np.flatnonzero(others)
