"""A trained model together with all that the store has received since."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from palate.data.dataset import Dataset
from palate.data.findings import EXAMPLES
from palate.data.schema import Opinion
from palate.data.screenings import screened
from palate.errors import PalateError
from palate.ranking.answer import Answer
from palate.ranking.audience import Audience, audience_from, histories_in
from palate.ranking.details import Details
from palate.ranking.export import export
from palate.ranking.model import TrainedModel
from palate.ranking.query import O, Options, Query, SavedTerm, SearchQuery, SimilarQuery, parse
from palate.ranking.recommender import Recommender
from palate.ranking.selection import Selection
from palate.store.link import remember
from palate.store.merging import newest, recipes_to_add
from palate.store.records import Changes, Person, Posted, Restrictions
from palate.store.store import Store

log = logging.getLogger(__name__)
_FIELDS = {Opinion.LIKE: "liked", Opinion.DISLIKE: "disliked", Opinion.SEEN: "seen"}
_NAMING_RECIPES = (*_FIELDS.values(), "exclude")
_USERS_AT_A_TIME = 10_000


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


class Live(Recommender):
    """Each call sees every write that the store had acknowledged, from any process."""

    def __init__(self, trained: Recommender, store: Store, *, warm: bool = False) -> None:
        """`warm` readies each edition for many lists, which `is_quick` counts on."""
        super().__init__(trained.model)
        self.store, self._warm = store, warm
        self._trained = trained
        self._lock = Lock()
        self.edition = Edition(Changes(-1, [], frozenset()), trained, trained)
        self.current()

    def current(self) -> Edition:
        return self._edition_at(self.store.person(None).revision)

    def prepare(self, query: O, person: Person | None = None) -> tuple[Recommender, O]:
        """Whom to ask, and the query with its user's restrictions and feedback written in."""
        person = person or self.store.person(getattr(query, "user", None))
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
        edition = self.current()
        recommender, options = edition.recommender, edition.known(parse(Options, fields))
        recommender.select(options)  # A mistake here is nobody's saved restriction.
        audience = self._audience(recommender.model, histories)
        return recommender.answer_all(self._groups(recommender, audience, options), reasons, ray)

    def details(self, recipe: str | int) -> Details:
        edition = self.current()
        if str(recipe) not in edition.forgotten:
            details = edition.recommender.details(recipe)
            if details.recipe_id not in edition.changes.retired:
                return details
        raise PalateError(f"The recipe {recipe!r} is retired.")

    @property
    def users(self) -> pl.Series:
        """The id of everyone with any row in the training data, less deleted users."""
        ids = self.model.tastes.ids
        return ids.filter(~ids.is_in(self.store.deleted_users()))

    def export(self, folder: str | os.PathLike[str]) -> None:
        """With stored feedback and added recipes, and without deleted users or retired recipes."""
        edition = self.current()
        recommender, model = edition.recommender, edition.recommender.model
        ids, vectors = self.users, model.tastes.vectors[:0]
        if len(ids) or not self.store.interactions().is_empty():
            audience = self._audience(model, None)
            ids = audience.ids
            vectors = np.zeros((len(ids), vectors.shape[1]), np.float32)
            vectors[audience.rows >= 0] = model.tastes.vectors[audience.rows[audience.rows >= 0]]
            moved = np.flatnonzero(audience.news.rows.sizes)
            for users in np.split(moved, range(_USERS_AT_A_TIME, len(moved), _USERS_AT_A_TIME)):
                vectors[users] = recommender.cohort(audience.take(users)).vectors
        export(model, recommender.cards.table, ids, vectors, edition.changes.retired, Path(folder))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a model folder that remembers the same database."""
        super().save(folder)
        remember(Path(folder), self.store)

    def with_screened(self, recipes: pl.DataFrame) -> Recommender:
        return Live(self._trained.with_screened(recipes), self.store)

    def without_recipes(self, recipe_ids: Iterable[str]) -> Recommender:
        return Live(self._trained.without_recipes(recipe_ids), self.store)

    def _audience(self, model: TrainedModel, histories: Dataset | None) -> Audience:
        """A deleted user is left out unless they have come back, and then starts afresh."""
        deleted, tastes = self.store.deleted_users(), model.tastes
        stored = self.store.interactions().join(model.catalogue.recipes, on="recipe_id", how="semi")
        is_deleted = pl.col("user_id").is_in(deleted)
        outdated = tastes.rated_later(
            tastes.rows_of(stored["user_id"]),
            model.catalogue.rows_of(stored["recipe_id"]),
            stored["date"].to_numpy(),
        )
        rows = stored.filter(is_deleted | ~pl.Series(outdated))
        if histories is None:
            ids = pl.concat([self.users, rows["user_id"]])
        else:
            given = histories_in(histories)
            rows = newest(rows.join(given, on="user_id", how="semi"), given.filter(~is_deleted))
            ids = rows["user_id"]
        if ids.is_empty() and deleted:
            raise PalateError("Every one of these users has been deleted.")
        audience = audience_from(model, ids.unique().sort(), rows)
        is_hidden = audience.ids.is_in(deleted).to_numpy()
        return replace(audience, rows=np.where(is_hidden, -1, audience.rows))

    def _groups(
        self, recommender: Recommender, audience: Audience, options: Options
    ) -> Iterator[tuple[Audience, Selection]]:
        saved, none = self.store.restrictions(), Restrictions()
        groups: dict[Restrictions, list[int]] = {}
        for place, user in enumerate(audience.ids):
            groups.setdefault(saved.get(user, none), []).append(place)
        for theirs, places in groups.items():
            group = audience.take(np.array(places))
            try:
                yield group, recommender.select(_restricted(options, theirs))
            except PalateError as error:  # One person's words must not stop everyone's lists.
                examples = ", ".join(map(repr, group.ids[:EXAMPLES]))
                log.warning("Users who get no list: %s (%s). %s", len(places), examples, error)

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


def _enlarged(trained: Recommender, posted: list[Posted]) -> Recommender:
    """Adding copies the model, which is spared once training has taken these recipes in."""
    added = recipes_to_add(posted, trained.catalogue.recipes)
    if added.recipes.is_empty():
        return trained
    recipes = screened(added.described)
    own = trained.catalogue.recipes.filter(
        pl.col("recipe_id").is_in(recipes["recipe_id"].implode())
    )
    fresh = recipes.join(own, recipes.columns, "anti", nulls_equal=True, maintain_order="left")
    return trained if fresh.is_empty() else trained.with_screened(fresh)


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
    stored = [id_ for id_ in person.opinions if id_ in catalogue and id_ not in given]
    tastes = recommender.model.tastes
    row = -1 if query.afresh or person.deleted else tastes.row_of(query.user)
    if row >= 0 and tastes.dates is not None:
        dates = np.array([person.dates[id_] for id_ in stored], "datetime64[us]")
        outdated = tastes.rated_later(np.full(len(stored), row), catalogue.find(stored), dates)
        stored = list(compress(stored, ~outdated))
    for recipe_id in stored:
        lists[person.opinions[recipe_id]].append(recipe_id)
    fields = {name: tuple(lists[opinion]) for opinion, name in _FIELDS.items()}
    return {**fields, "afresh": row < 0}
