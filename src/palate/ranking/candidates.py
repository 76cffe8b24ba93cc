"""Candidates: each user's best-scoring eligible recipes, for the re-rankers to choose among."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.ranking.users import Users
from palate.scoring.arrays import Csr, Flags, Floats, Ints, Scores, Vectors
from palate.scoring.index import Index
from palate.scoring.single import top_by_score, top_for_one
from palate.scoring.topk import Candidates, top
from palate.trained.model import TrainedModel

FEWEST_CANDIDATES = 200
CANDIDATES_FOR_EACH_PLACE = 3


def candidate_count(k: int, fewest: int = FEWEST_CANDIDATES) -> int:
    """How many candidates the re-rankers get for a list of k."""
    return max(fewest, CANDIDATES_FOR_EACH_PLACE * k)


def with_popular_fallback(scores: Scores, personal: Flags, like_counts: Ints) -> Scores:
    """A scorer that gives like counts to the users whose taste is unknown."""
    popularity = like_counts.astype(np.float32)

    def served(users: Ints) -> Floats:
        if not personal[users].any():
            return np.tile(popularity, (len(users), 1))
        block = scores(users)
        block[~personal[users]] = popularity
        return block

    return served


def allowed_recipes(count: int, eligible: Flags | None, left_out: Ints) -> Flags:
    allowed = np.ones(count, bool) if eligible is None else eligible.copy()
    allowed[left_out] = False
    return allowed


@dataclass(eq=False)
class Retriever:
    """Has two sources: the learned vectors and, for users of unknown taste, popularity."""

    model: TrainedModel
    use_index: bool = False
    """Building the index takes as long as many lists, so the first list is made without it."""

    def candidates(
        self, users: Users, count: int, eligible: Flags | None, *, repeats: bool
    ) -> Candidates:
        """A user's history is left out or, with `repeats`, all of it but their likes."""
        histories, total = users.histories, len(self.model.catalogue)
        seen = histories.rows.where(histories.opinions <= 0) if repeats else histories.rows
        if len(seen) > 1:
            return self._for_many(users, min(count, total), seen, eligible)
        allowed = allowed_recipes(total, eligible, seen.items)
        if self.use_index and users.personal[0]:
            return top_for_one(self._taste_index, users.vectors[0], min(count, total), allowed)
        self.use_index = True
        return top_by_score(self.scores(users), count, allowed)

    def scores(self, user: Users) -> Floats:
        """One user's score for every recipe, those in their history too."""
        model = self.model

        def by_taste(rows: Ints) -> Floats:
            return np.vecdot(model.recipe_vectors, user.vectors[rows, None]) + model.bias

        scorer = with_popular_fallback(by_taste, user.personal, model.catalogue.like_counts)
        return scorer(np.array([0]))[0]

    def _for_many(self, users: Users, count: int, seen: Csr, eligible: Flags | None) -> Candidates:
        shape = (len(seen), count)
        merged = Candidates(np.empty(shape, np.int64), np.empty(shape, np.float32))
        for personal in np.unique(users.personal):
            rows = np.flatnonzero(users.personal == personal)
            index = self._taste_index if personal else self._popularity_index
            vectors = users.vectors[rows] if personal else np.empty((len(rows), 0))
            found = top(index, vectors, count, seen.take(rows), eligible)
            merged.recipes[rows], merged.scores[rows] = found.recipes, found.scores
        return merged

    @cached_property
    def _taste_index(self) -> Index:
        return Index(self.model.vectors)

    @cached_property
    def _popularity_index(self) -> Index:
        return Index(Vectors.for_everyone(self.model.catalogue.like_counts, 0))
