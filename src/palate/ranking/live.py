"""A trained model together with all that the store has received since."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import polars as pl

from palate.data.dataset import Dataset
from palate.data.schema import Opinion
from palate.data.screenings import screened
from palate.errors import PalateError
from palate.ranking.answer import Answer
from palate.ranking.audience import Audience, audience_from
from palate.ranking.model import TrainedModel
from palate.ranking.query import O, Options, Query, SavedTerm, SearchQuery, SimilarQuery, parse
from palate.ranking.recommender import Recommender
from palate.store.merging import added_recipes
from palate.store.records import Changes, Person, Restrictions
from palate.store.store import Store

Q = TypeVar("Q", bound=Query | SimilarQuery | SearchQuery)
_FIELDS = {Opinion.LIKE: "liked", Opinion.DISLIKE: "disliked", Opinion.SEEN: "seen"}
_NAMING_RECIPES = (*_FIELDS.values(), "exclude")


@dataclass(frozen=True, eq=False)
class Edition:
    """The model at one revision of the catalogue."""

    changes: Changes
    enlarged: Recommender
    """With the added recipes."""
    recommender: Recommender
    """And without the retired ones."""

    @cached_property
    def forgotten(self) -> frozenset[str]:
        """The retired recipes that training has since left out."""
        catalogue = self.recommender.catalogue
        return frozenset(recipe for recipe in self.changes.retired if recipe not in catalogue)

    def known(self, options: O) -> O:
        """The options less the forgotten recipes, which an app may go on naming for years."""
        kept = {
            name: tuple(recipe for recipe in recipes if recipe not in self.forgotten)
            for name, recipes in vars(options).items()
            if name in _NAMING_RECIPES and not self.forgotten.isdisjoint(recipes)
        }
        return options.model_copy(update=kept) if kept else options


class Live:
    """Each call sees every write that the store had acknowledged, from any process."""

    def __init__(self, trained: Recommender, store: Store, *, warm: bool = False) -> None:
        """`warm` readies each edition for many lists, which `is_quick` counts on."""
        self.store, self._warm = store, warm
        self._trained = trained
        self._lock = Lock()
        self.edition = Edition(Changes(-1, [], frozenset()), trained, trained)
        self.current()

    def current(self) -> Edition:
        return self._edition_at(self.store.person(None).revision)

    def prepare(self, query: Q, person: Person | None = None) -> tuple[Recommender, Q]:
        """Whom to ask, and the query with its user's restrictions and feedback written in."""
        person = person or self.store.person(query.user)
        edition = self._edition_at(person.revision)
        recommender, query = (
            edition.recommender,
            _restricted(edition.known(query), person.restrictions),
        )
        if isinstance(query, SimilarQuery) and query.recipe in edition.forgotten:
            raise PalateError(f"The recipe {query.recipe!r} is retired.")
        if isinstance(query, Query) and (person.opinions or person.deleted):
            return recommender, query.model_copy(update=_history(recommender, query, person))
        return recommender, query

    def answer(self, query: Query, person: Person | None = None) -> Answer:
        recommender, query = self.prepare(query, person)
        return recommender.answer(query)

    def answer_similar(self, query: SimilarQuery) -> Answer:
        recommender, query = self.prepare(query)
        return recommender.answer_similar(query)

    def answer_search(self, query: SearchQuery) -> Answer:
        recommender, query = self.prepare(query)
        return recommender.answer_search(query)

    def is_quick(self, query: Query, person: Person) -> bool:
        """Whether a list needs no new edition, and no pass over the recipes' text."""
        edition = self.edition
        if edition.changes.revision != person.revision:
            return False
        recommender, query = edition.recommender, edition.known(query)
        named = query.liked + query.disliked + query.seen + query.exclude
        by_id = all(reference in recommender.catalogue for reference in named)
        return by_id and recommender.filters.are_made(_restricted(query, person.restrictions))

    def recommend_all(
        self,
        histories: Dataset | None = None,
        *,
        reasons: bool = False,
        ray: str | None = None,
        **fields: Any,
    ) -> Iterator[Answer]:
        """As `Recommender.recommend_all`. Users with the same restrictions come together."""
        edition, deleted = self.current(), self.store.deleted_users()
        recommender, options = edition.recommender, edition.known(parse(Options, fields))
        audience = self._audience(recommender.model, histories, deleted)
        hidden = audience.ids.is_in(deleted).to_numpy()
        audience = replace(audience, rows=np.where(hidden, -1, audience.rows))
        saved, none = self.store.restrictions(), Restrictions()
        groups: dict[Restrictions, list[int]] = {}
        for place, user in enumerate(audience.ids):
            groups.setdefault(saved.get(user, none), []).append(place)
        selected = (
            (audience.take(np.array(places)), recommender.select(_restricted(options, theirs)))
            for theirs, places in groups.items()
        )
        return recommender.answer_all(selected, reasons, ray)

    def _audience(
        self, model: TrainedModel, histories: Dataset | None, deleted: list[str]
    ) -> Audience:
        log = self.store.interactions().join(model.catalogue.recipes, on="recipe_id", how="semi")
        if histories is None:
            trained = model.tastes.ids.filter(~model.tastes.ids.is_in(deleted))
            return audience_from(model, pl.concat([trained, log["user_id"]]).unique().sort(), log)
        theirs = log.join(histories.interactions, on="user_id", how="semi")
        return audience_from(model, histories.user_ids, pl.concat([theirs, histories.interactions]))

    def _edition_at(self, revision: int) -> Edition:
        if self.edition.changes.revision != revision:
            with self._lock:
                if self.edition.changes.revision != revision:
                    self.edition = self._revised(self.store.changes())
        return self.edition

    def _revised(self, changes: Changes) -> Edition:
        enlarged = self.edition.enlarged
        if changes.added != self.edition.changes.added:
            # From the trained model each time, so that workers agree whichever edits they saw.
            enlarged = _enlarged(self._trained, changes.added)
        if self._warm:
            enlarged.warm_up()
        return Edition(changes, enlarged, enlarged.without_recipes(changes.retired))


def _enlarged(trained: Recommender, added: list[dict[str, Any]]) -> Recommender:
    """Adding copies the model, which is spared once training has taken these recipes in."""
    if not added:
        return trained
    recipes = screened(added_recipes(added).described)
    own = trained.catalogue.recipes.filter(
        pl.col("recipe_id").is_in(recipes["recipe_id"].implode())
    )
    fresh = recipes.join(own, recipes.columns, "anti", nulls_equal=True, maintain_order="left")
    return trained if fresh.is_empty() else Recommender(trained.model.with_recipes(fresh))


def _restricted(options: O, saved: Restrictions) -> O:
    if not (saved.diet or saved.avoid):
        return options
    avoid = tuple(map(SavedTerm, saved.avoid))
    return options.within(Options.model_construct(diet=saved.diet, avoid=avoid))


def _history(recommender: Recommender, query: Query, person: Person) -> dict[str, Any]:
    """The query's fields with the stored opinions added. Those that it gives itself win."""
    catalogue = recommender.catalogue
    given = {
        catalogue.ids[row] for row in catalogue.find(query.liked + query.disliked + query.seen)
    }
    lists = {opinion.value: list(getattr(query, name)) for opinion, name in _FIELDS.items()}
    for recipe_id, opinion in person.opinions.items():
        if recipe_id in catalogue and recipe_id not in given:
            lists[opinion].append(recipe_id)
    untrained = recommender.model.tastes.row_of(query.user) < 0
    fields = {name: tuple(lists[opinion]) for opinion, name in _FIELDS.items()}
    return {**fields, "afresh": query.afresh or person.deleted or untrained}
