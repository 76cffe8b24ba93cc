"""Where candidates come from: the model's vectors, each of a user's interests, and new recipes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from palate.ranking.crowd import Crowd
from palate.ranking.interests import Interests, Preferences
from palate.ranking.kinds import Kinds
from palate.ranking.pool import NEW, Pool, Sources
from palate.ranking.query import DEFAULT_DISCOVERY
from palate.ranking.traits import Profiles, Traits
from palate.ranking.users import Users
from palate.scoring.arrays import (
    Csr,
    Flags,
    Floats,
    Ints,
    Scores,
    Vectors,
    best_first,
    distinct,
    pair_keys,
    ranks_in_groups,
    split_keys,
)
from palate.scoring.index import Index
from palate.scoring.single import top_by_score, top_for_one
from palate.scoring.topk import NONE, Candidates, top
from palate.trained.catalogue import Catalogue
from palate.trained.model import TrainedModel

FIRST_ROUND = 30
"""The places that the first candidates are for. A longer list takes more rounds."""
CANDIDATES_FOR_EACH_PLACE = 6
LIKELIEST_FIRST = 5
"""Discovery chooses which recipes open a list, and this many then stand in order of score."""

TRAITS_SEARCHED = 8
RECIPES_FOR_A_TRAIT = 1.0
"""For each place, this many of the most liked recipes with each of a profile's heaviest traits."""
DEEPEST_SEARCH = 30
"""Under a filter the search goes deeper, up to this many times."""
LEAST_FIT, LEAST_FIT_OF_NEW, LEAST_SHARE_OF_BEST_FIT = 0.1, 0.3, 0.25
"""The cosine with its profile that a candidate needs."""
FIT_UTILITY, POPULARITY_UTILITY = 10.0, 0.4
"""The utility of a cosine of 1, and of e times as many likes."""

NEW_SHARE = 0.1
ADDED_PHASE, UNLIKED_PHASE = 0.7, 1.1
"""New recipes start at the eighth place if any were added after training, else at the twelfth."""
MOST_SINGLE_LIKES = 0.25
"""If more of all likes than this are their recipe's only one, most recipes are still untried
(Good-Turing), and having no likes does not set a recipe apart."""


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


@dataclass(eq=False)
class Retriever:
    """The best recipes by the learned vectors or, for users of unknown taste, by popularity.

    Discovery weighs the bias down. Weighing the user's vector up gives the same order, and keeps
    the search exact.
    """

    model: TrainedModel
    use_index: bool = False
    """Building the index takes as long as many lists, so the first list is made without it."""

    def best(
        self, users: Users, count: int, discovery: float, seen: Csr, eligible: Flags | None
    ) -> Candidates:
        found = self._best(users, max(count, LIKELIEST_FIRST), discovery, seen, eligible)
        if discovery:
            first = self.scored(users, found.recipes[:, :LIKELIEST_FIRST])
            order = np.argsort(
                np.where(first.recipes == NONE, np.inf, -first.scores), kind="stable"
            )
            rows = np.arange(len(order))[:, None]
            for array in (found.recipes, found.scores):
                array[:, :LIKELIEST_FIRST] = array[rows, order]
        return Candidates(found.recipes[:, :count], found.scores[:, :count])

    def _best(
        self, users: Users, count: int, discovery: float, seen: Csr, eligible: Flags | None
    ) -> Candidates:
        total = len(self.model.catalogue)
        vectors, count = self.crowd.discounted(users.vectors, discovery), min(count, total)
        if len(seen) > 1:
            return self._for_many(vectors, users.personal, count, seen, eligible)
        allowed = allowed_recipes(total, eligible, seen.items)
        if self.use_index and users.personal[0]:
            return top_for_one(self._taste_index, vectors[0], count, allowed)
        self.use_index = True
        return top_by_score(self.scores(users, discovery), count, allowed)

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


@dataclass(frozen=True, eq=False)
class Request:
    """What the sources are asked for in one round."""

    users: Users
    places: int
    discovery: float
    seen: Csr
    """Each user's recipes that may not be listed, whether from their history or earlier rounds."""
    eligible: Flags | None


def by_taste(retriever: Retriever, request: Request) -> Pool:
    """The one source of a list without discovery."""
    found = _best(retriever, request, request.eligible)
    return Pool.ranked(found.recipes, retriever.suits(request.users, found, request.discovery))


def _best(retriever: Retriever, request: Request, eligible: Flags | None) -> Candidates:
    count = candidate_count(request.places)
    return retriever.best(request.users, count, request.discovery, request.seen, eligible)


@dataclass(frozen=True, eq=False)
class _Search:
    """Sources that go by traits, each with its profile and the likes behind it."""

    sources: Sources
    profiles: Profiles
    likes: Csr

    def plus(self, other: Self) -> Self:
        profiles = self.profiles.plus(other.profiles, len(self.likes))
        return type(self)(self.sources.plus(other.sources), profiles, self.likes.plus(other.likes))


@dataclass(frozen=True, eq=False)
class Discoverer:
    """Adds the sources that go by traits, and so work alike with any model."""

    retriever: Retriever
    traits: Traits
    kinds: Kinds

    @property
    def catalogue(self) -> Catalogue:
        return self.retriever.model.catalogue

    def candidates(self, request: Request, preferences: Preferences) -> Pool:
        """New recipes come from their own source alone, unless too few others are eligible."""
        eligible, interests = request.eligible, preferences.interests
        established = ~self.new if eligible is None else eligible & ~self.new
        sets_apart = self._has_new and int(np.count_nonzero(established)) >= request.places
        found = _best(self.retriever, request, established if sets_apart else eligible)
        if sets_apart and (short := found.recipes[:, request.places - 1] == NONE).any():
            every = _best(self.retriever, request, eligible)
            found.recipes[short], found.scores[short] = every.recipes[short], every.scores[short]

        taken = np.bincount(interests.users, interests.shares, len(request.seen)).astype(float)
        suits = self.retriever.suits(request.users, found, request.discovery)
        pool = Pool.ranked(found.recipes, suits, 1 - taken)
        search = _Search(_sources_of(interests, taken), interests.profiles, interests.likes)
        if sets_apart:
            search = search.plus(self._search_for_new(request, preferences))
        return pool.plus(self._found(search, request, sets_apart)) if len(search.likes) else pool

    @cached_property
    def new(self) -> Flags:
        """Recipes that nobody has liked yet, in a catalogue where that is the exception."""
        likes = self.catalogue.like_counts
        is_settled = np.count_nonzero(likes == 1) < MOST_SINGLE_LIKES * likes.sum()
        new: Flags = (likes == 0) & self.traits.described & is_settled
        return new

    def _search_for_new(self, request: Request, preferences: Preferences) -> _Search:
        liked = request.users.histories.liked
        share = NEW_SHARE * min(request.discovery / DEFAULT_DISCOVERY, 1)
        phase = ADDED_PHASE if self.catalogue.has_additions else UNLIKED_PHASE
        alike = (np.array([each]).repeat(len(liked)) for each in (NEW, share, phase))
        return _Search(Sources(np.arange(len(liked)), *alike), preferences.leanings, liked)

    def _found(self, search: _Search, request: Request, sets_apart: bool) -> Pool:
        """For each source, the recipes that fit it best, of those with one of its main traits."""
        sources, profiles, eligible = search.sources, search.profiles, request.eligible
        depth, for_new = RECIPES_FOR_A_TRAIT * request.places, sources.interests == NEW
        if eligible is not None:
            depth /= max(np.count_nonzero(eligible) / len(eligible), 1 / DEEPEST_SEARCH)
        rows, terms = profiles.heaviest(TRAITS_SEARCHED)
        entries = self._postings.positions(terms + self.traits.width * for_new[rows], int(depth))
        rows, recipes = rows.repeat(entries.sizes), self._postings.items[entries.items]
        usable = (self.new[recipes] == for_new[rows]) | (not sets_apart)
        if eligible is not None:
            usable &= eligible[recipes]
        rows, recipes = split_keys(distinct(pair_keys(rows, recipes)[usable])[0])

        fits = profiles.dot(self.traits, rows, recipes)
        fits *= self.kinds.course_fits(search.likes)[rows, self.kinds.groups[recipes]]
        fits[request.seen.has(sources.users[rows], recipes)] = 0
        best = np.zeros(len(sources.users), np.float32)
        np.maximum.at(best, rows, fits)
        least = np.where(for_new, LEAST_FIT_OF_NEW, LEAST_FIT)
        usable = fits >= np.maximum(LEAST_SHARE_OF_BEST_FIT * best, least)[rows]
        rows, recipes, fits = rows[usable], recipes[usable], fits[usable]
        utilities = FIT_UTILITY * fits + self._popularity_utilities[recipes]
        kept = best_first(rows, utilities)[ranks_in_groups(rows) < request.places]
        return Pool.of(sources, rows[kept], recipes[kept], utilities[kept])

    @cached_property
    def _has_new(self) -> bool:
        return bool(self.new.any())

    @cached_property
    def _popularity_utilities(self) -> Floats:
        return POPULARITY_UTILITY * np.log(self.catalogue.like_counts + 3)

    @cached_property
    def _postings(self) -> Csr:
        """A row for each trait with the most liked first, then one for each with the new alone.

        Among new recipes, those that the model expects to be liked most come first.
        """
        likes, bias = self.catalogue.like_counts, self.retriever.model.bias
        order = np.lexsort((-bias, -likes))
        return self.traits.postings(order).plus(self.traits.postings(order[self.new[order]]))


def _sources_of(interests: Interests, taken: Floats) -> Sources:
    """Phases are staggered, so that several small interests are not all due at one place."""
    before = interests.shares.cumsum() - (taken.cumsum() - taken)[interests.users]
    phases = (before - interests.shares / 2) / taken[interests.users]
    return Sources(interests.users, np.arange(len(phases)), interests.shares, phases)
