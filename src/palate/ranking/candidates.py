"""Candidates by taste: each user's best-scoring eligible recipes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.ranking.crowd import Crowd
from palate.ranking.pool import Pool
from palate.ranking.users import Users
from palate.scoring.arrays import (
    Csr,
    Flags,
    Floats,
    Ints,
    Scores,
    Vectors,
)
from palate.scoring.index import Index
from palate.scoring.single import top_by_score, top_for_one
from palate.scoring.topk import NONE, Candidates, top
from palate.trained.model import TrainedModel

FIRST_ROUND = 30
"""The places that the first candidates are for. A longer list takes more rounds."""
CANDIDATES_FOR_EACH_PLACE = 6
LIKELIEST_FIRST = 5
"""Discovery chooses which recipes open a list, and this many then stand in order of score."""


def candidate_count(places: int) -> int:
    """How many candidates the vectors give for a round of this many places, or for the first."""
    return CANDIDATES_FOR_EACH_PLACE * max(places, FIRST_ROUND)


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


@dataclass(frozen=True, eq=False)
class Request:
    """What the sources are asked for in one round."""

    users: Users
    places: int
    discovery: float
    seen: Csr
    """Each user's recipes that may not be listed, whether from their history or earlier rounds."""
    eligible: Flags | None


@dataclass(eq=False)
class Retriever:
    """The best recipes by the learned vectors or, for users of unknown taste, by popularity."""

    model: TrainedModel
    use_index: bool = False
    """Building the index takes as long as many lists, so the first list is made without it."""

    def pool(
        self, request: Request, found: Candidates | None = None, shares: Floats | float = 1
    ) -> Pool:
        """Each user's taste source, with these shares of their places."""
        found = found or self.best(request, candidate_count(request.places))
        return Pool.ranked(
            found.recipes, self.suits(request.users, found, request.discovery), shares
        )

    def best(self, request: Request, count: int) -> Candidates:
        found = self._top(request, max(count, LIKELIEST_FIRST))
        if request.discovery:
            first = self.scored(request.users, found.recipes[:, :LIKELIEST_FIRST])
            scores = np.where(first.recipes == NONE, -np.inf, first.scores)
            order = np.arange(len(scores))[:, None], np.argsort(-scores, kind="stable")
            for array in (found.recipes, found.scores):
                array[:, :LIKELIEST_FIRST] = array[order]
        return Candidates(found.recipes[:, :count], found.scores[:, :count])

    def scores(self, user: Users, discovery: float) -> Floats:
        """What `best` orders one user's recipes by, for those in their history too."""
        model, vectors = self.model, self.crowd.discounted(user.vectors, discovery)

        def by_taste(rows: Ints) -> Floats:
            return np.vecdot(model.recipe_vectors, vectors[rows, None]) + model.bias

        scorer = with_popular_fallback(by_taste, user.personal, model.catalogue.like_counts)
        return scorer(np.array([0]))[0]

    def suits(self, users: Users, found: Candidates, discovery: float) -> Flags:
        """Which of the `best` a user scores at least as highly as the crowd's taste explains."""
        vectors = self.crowd.discounted(users.vectors, discovery)
        explained = self.crowd.explained(vectors, found.recipes)
        return (found.scores >= explained) | ~users.personal[:, None]

    def scored(self, users: Users, lists: Ints) -> Candidates:
        """(users, places) recipes with the scores that callers see, which no dial changes."""
        model = self.model
        scores = Vectors(users.vectors, model.recipe_vectors, model.bias).scores(
            np.arange(len(lists)), lists
        )
        scores[~users.personal] = model.catalogue.like_counts[lists[~users.personal]]
        return Candidates(lists, scores)

    def _top(self, request: Request, count: int) -> Candidates:
        users, seen, total = request.users, request.seen, len(self.model.catalogue)
        vectors, count = self.crowd.discounted(users.vectors, request.discovery), min(count, total)
        if len(seen) > 1:
            return self._for_many(vectors, users.personal, count, seen, request.eligible)
        allowed = allowed_recipes(total, request.eligible, seen.items)
        if self.use_index and users.personal[0]:
            return top_for_one(self._taste_index, vectors[0], count, allowed)
        self.use_index = True
        return top_by_score(self.scores(users, request.discovery), count, allowed)

    def _for_many(
        self, vectors: Floats, personal: Flags, count: int, seen: Csr, eligible: Flags | None
    ) -> Candidates:
        shape = (len(seen), count)
        merged = Candidates(np.empty(shape, np.int64), np.empty(shape, np.float32))
        for by_taste in np.unique(personal):
            rows = np.flatnonzero(personal == by_taste)
            index = self._taste_index if by_taste else self._popularity_index
            theirs = vectors[rows] if by_taste else np.empty((len(rows), 0))
            found = top(index, theirs, count, seen.take(rows), eligible)
            merged.recipes[rows], merged.scores[rows] = found.recipes, found.scores
        return merged

    @cached_property
    def crowd(self) -> Crowd:
        return Crowd.of(self.model.vectors, self.model.catalogue.smoothed_likes)

    @cached_property
    def _taste_index(self) -> Index:
        return Index(self.model.vectors)

    @cached_property
    def _popularity_index(self) -> Index:
        return Index(Vectors.for_everyone(self.model.catalogue.like_counts, 0))
