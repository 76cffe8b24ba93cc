"""The sources that discovery adds: each of a user's interests, and new recipes that fit them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from palate.ranking.candidates import Request, Retriever, candidate_count
from palate.ranking.interests import Interests, Preferences
from palate.ranking.kinds import Kinds
from palate.ranking.pool import NEW, Pool, Sources
from palate.ranking.query import DEFAULT_DISCOVERY
from palate.ranking.traits import Profiles, Traits
from palate.scoring.arrays import (
    Csr,
    Flags,
    Floats,
    best_first,
    distinct,
    pair_keys,
    ranks_in_groups,
    split_keys,
)
from palate.scoring.topk import NONE, Candidates
from palate.trained.catalogue import Catalogue

TRAITS_SEARCHED = 8
"""For each of a profile's heaviest traits, as many recipes are tried as the round has places."""
DEEPEST_SEARCH = 30
"""Under a filter the search goes deeper, up to this many times."""
LEAST_FIT, LEAST_FIT_OF_NEW = 0.1, 0.3
"""A candidate's fit is its cosine with the source's profile, times the affinity of its course."""
LEAST_SHARE_OF_BEST_FIT = 0.25
FIT_UTILITY = 10.0
POPULARITY_UTILITY = 0.1
"""Times the log of a candidate's likes, and the square of that log's mean over the source's likes.
Whoever likes a bestseller wants its best-loved neighbours; whoever likes a rarity, its nearest."""

NEW_SHARE = 0.1
ADDED_PHASE, UNLIKED_PHASE = 0.7, 1.1
"""New recipes start at the eighth place if any were added after training, else at the twelfth."""
MOST_SINGLE_LIKES = 0.25
"""If more of all likes than this are their recipe's only one, most recipes are still untried
(Good-Turing), and having no likes does not set a recipe apart."""


def strength_of(discovery: float) -> float:
    """How fully the penalties and the share of new recipes apply. From the default up, it is 1."""
    return min(max(discovery / DEFAULT_DISCOVERY, 0.001), 1)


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
    """Its sources go by traits, and so they work alike with any model."""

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
        found = self._established_first(request, established) if sets_apart else None
        taken = np.bincount(interests.users, interests.shares, len(request.seen)).astype(float)
        pool = self.retriever.pool(request, found, 1 - taken)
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

    def _established_first(self, request: Request, established: Flags) -> Candidates:
        """The best of the established recipes, or of all for a user who has seen too many."""
        count = candidate_count(request.places)
        found = self.retriever.best(replace(request, eligible=established), count)
        if (short := found.recipes[:, request.places - 1] == NONE).any():
            every = self.retriever.best(request, count)
            found.recipes[short], found.scores[short] = every.recipes[short], every.scores[short]
        return found

    def _search_for_new(self, request: Request, preferences: Preferences) -> _Search:
        liked = request.users.histories.liked
        share = NEW_SHARE * strength_of(request.discovery)
        phase = ADDED_PHASE if self.catalogue.has_additions else UNLIKED_PHASE
        alike = (np.array([each]).repeat(len(liked)) for each in (NEW, share, phase))
        return _Search(Sources(np.arange(len(liked)), *alike), preferences.leanings, liked)

    def _found(self, search: _Search, request: Request, sets_apart: bool) -> Pool:
        """For each source, the recipes that fit it best, of those with one of its main traits."""
        sources, profiles, eligible = search.sources, search.profiles, request.eligible
        depth, for_new = float(request.places), sources.interests == NEW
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
        likes = search.likes
        fame = np.bincount(likes.owners, self._log_likes[likes.items], len(likes)) / np.maximum(
            likes.sizes, 1
        )
        utilities = (
            FIT_UTILITY * fits + (POPULARITY_UTILITY * fame**2)[rows] * self._log_likes[recipes]
        )
        kept = best_first(rows, utilities)[ranks_in_groups(rows) < request.places]
        return Pool.of(sources, rows[kept], recipes[kept], utilities[kept])

    @cached_property
    def _has_new(self) -> bool:
        return bool(self.new.any())

    @cached_property
    def _log_likes(self) -> Floats:
        return np.log1p(self.catalogue.like_counts)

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
