"""From a batch of users to their lists: candidates from each source, then the re-rankers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.ranking.candidates import (
    FIRST_ROUND,
    Request,
    Retriever,
    allowed_recipes,
)
from palate.ranking.discovery import Discoverer, strength_of
from palate.ranking.eligibility import courses_in
from palate.ranking.interests import Preferences, Profiler
from palate.ranking.kinds import Kinds
from palate.ranking.pool import Pool, Round, in_rounds
from palate.ranking.query import DEFAULT_DISCOVERY, Options
from palate.ranking.reasons import Explainer, Reason
from palate.ranking.rerankers import Condiments, Crowding, HealthDial, Leanings, Reranker, Variety
from palate.ranking.similarity import Similarity
from palate.ranking.traits import Traits
from palate.ranking.users import Users
from palate.scoring.arrays import Csr, Flags, Ints, pair_keys, split_keys
from palate.scoring.single import top_by_score
from palate.scoring.topk import Candidates
from palate.trained.model import TrainedModel

FIRST_SIMILAR_ROUND, SIMILAR_FOR_EACH_PLACE = 10, 3
"""There are few candidates, as a dish far down the order is no longer similar."""


@dataclass(frozen=True, eq=False)
class Ranker:
    """Its parts are made on first use, so a list pays only for the dials that are on."""

    model: TrainedModel

    def for_users(
        self, users: Users, options: Options, eligible: Flags | None, sent: Csr | None = None
    ) -> tuple[Candidates, Callable[[], list[Reason]]]:
        """Each user's page, and a function that gives its reasons if they are wanted.

        A user's history is left out or, with `repeats`, all of it but their likes. So is `sent`.
        """
        histories, discovery = users.histories, options.discovery
        seen = histories.rows.where(histories.opinions <= 0) if options.repeats else histories.rows
        if sent is not None and len(sent.items):
            seen = _with_pairs(seen, sent.owners, sent.items)
        rerankers, preferences = self._dials(options), None
        if discovery and self._has_traits:
            preferences = self._profiler.preferences(
                histories, odds=(discovery / DEFAULT_DISCOVERY) ** 2
            )
            rerankers = self._personal(preferences, histories.liked, options) + rerankers

        def candidates(places: int, listed: Pool | None) -> Pool:
            left_out = seen if listed is None else _with_pairs(seen, listed.users, listed.recipes)
            request = Request(users, places, discovery, left_out, eligible)
            if preferences is None:
                return self.retriever.pool(request)
            return self._discoverer.candidates(request, preferences)

        def best(count: int) -> Candidates:
            return self.retriever.best(Request(users, count, discovery, seen, eligible), count)

        page = _page(best, candidates, rerankers, options, len(seen), FIRST_ROUND)
        lists = self.retriever.scored(users, page.as_lists(len(seen)))
        interests = preferences.interests if preferences else None
        return lists, lambda: self.explainer.for_users(users, page, interests)

    def similar_to(self, recipe: int, options: Options, eligible: Flags | None) -> Candidates:
        scores = self.similarity.to(recipe)
        allowed = allowed_recipes(len(scores), eligible, np.array([recipe]))

        def best(count: int) -> Candidates:
            return top_by_score(scores, count, allowed)

        def candidates(places: int, listed: Pool | None) -> Pool:
            if listed is not None:
                allowed[listed.recipes] = False
            return Pool.ranked(best(SIMILAR_FOR_EACH_PLACE * places).recipes)

        page = _page(best, candidates, self._dials(options), options, 1, FIRST_SIMILAR_ROUND)
        return Candidates(page.recipes[None], scores[None, page.recipes].astype(np.float32))

    def _personal(self, preferences: Preferences, liked: Csr, options: Options) -> list[Reranker]:
        """The re-rankers that discovery turns on."""
        strength = strength_of(options.discovery)
        rerankers: list[Reranker] = [Leanings(self._profiler, preferences, strength)]
        if "condiment" not in courses_in(options.course)[0]:
            rerankers.append(Condiments(self._kinds, liked, strength))
        return [*rerankers, Crowding(self._kinds, liked, strength), Pool.with_new_spaced]

    def _dials(self, options: Options) -> list[Reranker]:
        health = self.model.catalogue.health
        rerankers: list[Reranker] = []
        if options.health and health.anything_known:
            rerankers.append(HealthDial(health, options.health))
        if options.variety:
            rerankers.append(Variety(self.similarity, options.variety, options.end))
        return rerankers

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever(self.model)

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.model.catalogue, self.model.recipe_vectors)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.model, self._traits, self._kinds, self.retriever.crowd)

    @cached_property
    def _traits(self) -> Traits:
        return Traits.of(self.model.catalogue)

    @cached_property
    def _has_traits(self) -> bool:
        return len(self.model.catalogue.tfidf.terms) > 0 and bool(self._traits.described.any())

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.model.catalogue, self._traits)

    @cached_property
    def _discoverer(self) -> Discoverer:
        return Discoverer(self.retriever, self._traits, self._kinds)

    @cached_property
    def _kinds(self) -> Kinds:
        return Kinds(self.model.catalogue, self._traits)


def _page(
    best: Callable[[int], Candidates],
    candidates: Round,
    rerankers: Sequence[Reranker],
    options: Options,
    users: int,
    first_round: int,
) -> Pool:
    """The places that the options ask for. With no re-ranker, they are simply the best."""

    def reranked(places: int, listed: Pool | None) -> Pool:
        pool = candidates(places, listed)
        for reranker in rerankers:
            pool = reranker(pool)
        return pool

    if rerankers:
        listed = in_rounds(reranked, users, options.end, first_round)
    else:
        listed = Pool.ranked(best(options.end).recipes)
    return listed.take(listed.places() >= options.offset) if options.offset else listed


def _with_pairs(seen: Csr, users: Ints, recipes: Ints) -> Csr:
    keys = pair_keys(np.append(seen.owners, users), np.append(seen.items, recipes))
    owners, items = split_keys(np.unique(keys))
    return Csr.from_pairs(owners, items, len(seen))
