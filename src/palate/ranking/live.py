"""A trained model together with all that its database has received since."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Lock, Thread
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from palate.data.dataset import EXAMPLES
from palate.data.events import PAIR
from palate.data.ids import indices_of
from palate.data.reading import read_ids
from palate.data.schema import INTERACTIONS
from palate.errors import PalateError
from palate.ranking.candidates import FIRST_ROUND
from palate.ranking.conflicts import conflicts_of
from palate.ranking.eligibility import Eligibility
from palate.ranking.histories import FIELDS, with_events, with_stored
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import BatchQuery, O, Options, Query, SavedTerm, SimilarQuery
from palate.ranking.results import Answer, notes_on_histories
from palate.ranking.users import Users, encoded
from palate.scoring.arrays import Csr, Ints
from palate.store.merging import newest, recipes_to_add
from palate.store.records import Changes, Posted, Restrictions, StoredUser
from palate.trained.catalogue import Details
from palate.trained.model import TrainedModel

if TYPE_CHECKING:
    from palate.store.store import Store

log = logging.getLogger(__name__)
_NAMING_RECIPES = (*FIELDS.values(), "exclude")
_USERS_AT_A_TIME = 10_000
FEWEST_TO_LAG = 5000
"""A smaller catalogue takes in a recipe so quickly that requests wait for it."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The model at one revision of the catalogue: with the added recipes, less the retired."""

    changes: Changes
    pipeline: Pipeline

    @cached_property
    def dropped(self) -> frozenset[str]:
        """The retired recipes that training has since left out."""
        return frozenset(id_ for id_ in self.changes.retired if id_ not in self.pipeline.catalogue)

    def details(self, recipe: str) -> Details:
        if recipe not in self.dropped:
            catalogue = self.pipeline.catalogue
            details = catalogue.details(int(catalogue.find([recipe])[0]))
            if details.recipe_id not in self.changes.retired:
                return details
        raise PalateError(f"The recipe {recipe!r} is retired.")

    def without_dropped(self, options: O) -> O:
        """An app may go on naming a dropped recipe for years, which is no error."""
        kept: dict[str, object] = {
            name: tuple(recipe for recipe in recipes if recipe not in self.dropped)
            for name, recipes in vars(options).items()
            if name in _NAMING_RECIPES and not self.dropped.isdisjoint(recipes)
        }
        if not self.dropped.isdisjoint(weights := vars(options).get("weights", {})):
            kept["weights"] = {id_: weights[id_] for id_ in weights if id_ not in self.dropped}
        return options.model_copy(update=kept) if kept else options


class LiveModel:
    """Each call sees every write that the store had acknowledged, from any process."""

    def __init__(
        self, trained: Pipeline, store: "Store | None" = None, *, warm: bool = False
    ) -> None:
        """With `warm`, each snapshot's caches are filled at once, which `is_quick` counts on."""
        self.trained, self.store, self._warm = trained, store, warm
        self._lock, self._interim_lock = Lock(), Lock()
        self._interim: tuple[Snapshot, frozenset[str]] | None = None
        self.snapshot = Snapshot(Changes(-1, [], frozenset()), trained)
        self.current()

    def current(self) -> Snapshot:
        return self._snapshot_at(self.store.user(None).revision) if self.store else self.snapshot

    def prepare(
        self, query: O, user: StoredUser | None = None, *, may_lag: bool = False
    ) -> tuple[Pipeline, O]:
        """The pipeline to ask, and the query with its user's restrictions and feedback added.

        If it `may_lag`, it does not wait for a large catalogue to take in recipes that were just
        posted, unless it names one. Until then those are left out, in their old versions too.
        """
        if self.store is None:
            return self.trained, query
        user = user or self.store.user(getattr(query, "user", None))
        interim = self._interim_at(user.revision, query) if may_lag else None
        snapshot = interim or self._snapshot_at(user.revision)
        query = _restricted(snapshot.without_dropped(query), user.restrictions)
        if isinstance(query, SimilarQuery) and query.recipe in snapshot.dropped:
            raise PalateError(f"The recipe {query.recipe!r} is retired.")
        if isinstance(query, SimilarQuery):
            known = snapshot.pipeline.catalogue
            disliked = (id_ for id_, said in user.opinions.items() if said < 0 and id_ in known)
            query = query.model_copy(update={"exclude": (*query.exclude, *disliked)})
        if isinstance(query, Query) and (user.opinions or user.events or user.deleted):
            return snapshot.pipeline, query.model_copy(
                update=with_stored(snapshot.pipeline.model, query, user)
            )
        return snapshot.pipeline, query

    def details(self, recipe: str, user: str | None = None) -> Details:
        details = self.current().details(recipe)
        pipeline, query = self.prepare(Query(user=user))
        found = conflicts_of(details, pipeline.eligibility(query), pipeline.model.glossary)
        return replace(details, conflicts=tuple(found))

    def is_quick(self, query: Query, user: StoredUser) -> bool:
        """Whether a list needs one round, no new snapshot, and no pass over the recipes' text."""
        snapshot = self.snapshot
        if snapshot.changes.revision != user.revision or query.end > FIRST_ROUND:
            return False
        pipeline, query = snapshot.pipeline, snapshot.without_dropped(query)
        named = query.liked + query.disliked + query.seen + query.exclude + tuple(query.weights)
        by_id = all(reference in pipeline.catalogue for reference in named)
        return by_id and pipeline.filters.are_cached(_restricted(query, user.restrictions))

    def recommend_all(self, query: BatchQuery) -> Iterator[Answer]:
        """Users with the same saved restrictions come together."""
        snapshot = self.current()
        pipeline, query = snapshot.pipeline, snapshot.without_dropped(query)
        pipeline.eligibility(query)  # So that a mistake here is not taken for a saved one.
        given = None if query.histories is None else query.histories.interactions
        if given is not None and given.is_empty():
            raise PalateError("The histories have no rows. They need user_id and recipe_id.")
        ids, interactions, deleted = self._everyone(pipeline.model, given)
        if query.users is not None:
            asked = pl.Series(query.users, dtype=pl.String).unique().sort()
            ids = asked.filter(asked.is_in(ids.implode()) | ~asked.is_in(deleted))
            interactions = interactions.filter(pl.col("user_id").is_in(ids.implode()))
        if ids.is_empty():
            untrained = "This model was trained without users. Give liked recipes."
            raise PalateError(
                "Every one of these users has been deleted." if deleted else untrained
            )
        notes = notes_on_histories(pipeline.catalogue, interactions["recipe_id"])
        rows, new = encoded(pipeline.model, ids, interactions, deleted)
        return pipeline.recommend_all(
            query,
            ids,
            rows,
            new,
            _sent(pipeline, ids, query.sent),
            self._groups(pipeline, ids, query),
            notes,
        )

    def trained_users(self) -> pl.Series:
        """Less those who have been deleted."""
        ids = self.trained.model.users.ids
        return ids.filter(~ids.is_in(self.store.deleted_users())) if self.store else ids

    def export(self, folder: Path) -> None:
        snapshot = self.current()
        model = snapshot.pipeline.model
        ids, interactions, deleted = self._everyone(model, None)
        rows, new = encoded(model, ids, interactions, deleted)
        vectors = np.zeros((len(ids), model.recipe_vectors.shape[1]), np.float32)
        vectors[rows >= 0] = model.users.vectors[rows[rows >= 0]]
        moved = np.flatnonzero(new.rows.sizes)
        for start in range(0, len(moved), _USERS_AT_A_TIME):
            some = moved[start : start + _USERS_AT_A_TIME]
            vectors[some] = Users.of(model, ids.gather(some), rows[some], new.take(some)).vectors
        model.export(ids, vectors, snapshot.changes.retired, folder)

    def _everyone(
        self, model: TrainedModel, given: pl.DataFrame | None
    ) -> tuple[pl.Series, pl.DataFrame, list[str]]:
        """The users of `given` or else of the model, their new interactions, and deleted users.

        A deleted user is left out unless they have given feedback since.
        """
        deleted = self.store.deleted_users() if self.store else []
        is_deleted = pl.col("user_id").is_in(deleted)
        rows = self.store.interactions() if self.store else INTERACTIONS.to_frame()
        rows = rows.join(model.catalogue.recipes, on="recipe_id", how="semi")
        outdated = model.users.rated_later(
            model.users.rows_of(rows["user_id"]),
            model.catalogue.rows_of(rows["recipe_id"]),
            rows["date"].to_numpy(),
        )
        rows = rows.filter(is_deleted | ~pl.Series(outdated))
        if self.store and len(events := self.store.events()):
            rows = with_events(model, rows, events, deleted)
        if given is None:
            ids = pl.concat([self.trained_users(), rows["user_id"]])
        else:
            rows = newest(rows.join(given, on="user_id", how="semi"), given.filter(~is_deleted))
            ids = rows["user_id"]
        return ids.unique().sort(), rows, deleted

    def _groups(
        self, pipeline: Pipeline, ids: pl.Series, options: Options
    ) -> Iterator[tuple[Ints, Eligibility]]:
        saved = self.store.restrictions() if self.store else {}
        saved = {user: theirs for user, theirs in saved.items() if theirs.diet or theirs.avoid}
        groups: dict[Restrictions | None, list[int]] = {}  # None is far quicker to hash.
        for index, user in enumerate(ids.to_list()):
            groups.setdefault(saved.get(user), []).append(index)
        for theirs, indices in groups.items():
            try:
                restricted = _restricted(options, theirs or Restrictions())
                yield np.array(indices), pipeline.eligibility(restricted)
            except PalateError as error:  # One person's words must not stop everyone's lists.
                examples = ", ".join(map(repr, ids.gather(indices[:EXAMPLES])))
                log.warning("Users who get no list: %s (%s). %s", len(indices), examples, error)

    def knowing(self, recipe_id: str) -> Snapshot:
        """A snapshot that can tell whether there is such a recipe. No id is ever forgotten."""
        return self.snapshot if recipe_id in self.snapshot.pipeline.catalogue else self.current()

    def _snapshot_at(self, revision: int) -> Snapshot:
        if self.store and self.snapshot.changes.revision != revision:
            with self._lock:
                if self.snapshot.changes.revision != revision:
                    self.snapshot = self._revised(self.store.changes())
        return self.snapshot

    def _interim_at(self, revision: int, query: Options) -> Snapshot | None:
        """The last snapshot less all that has changed since, while a thread makes the next."""
        snapshot = self.snapshot
        is_small = len(snapshot.pipeline.catalogue) < FEWEST_TO_LAG
        if self.store is None or is_small or snapshot.changes.revision >= revision:
            return None
        with self._interim_lock:
            if self._interim is None or self._interim[0].changes.revision < revision:
                changes = self.store.changes()
                pending = frozenset(
                    each.recipe_id
                    for each in changes.added
                    if each.revision > snapshot.changes.revision
                )
                pipeline = snapshot.pipeline.with_retired(
                    self.trained.retired | changes.retired | pending
                )
                self._interim = Snapshot(changes, pipeline), pending
                Thread(target=self._catch_up, daemon=True).start()
            interim, pending = self._interim
        named = (vars(query).get(name) or () for name in (*_NAMING_RECIPES, "among", "weights"))
        is_named = any(
            not pending.isdisjoint(each) for each in (*named, [vars(query).get("recipe")])
        )
        return None if is_named else interim

    def _catch_up(self) -> None:
        try:
            self.current()
        except PalateError as error:  # The next request tries again.
            log.error("%s", error)
        finally:
            with self._interim_lock:
                self._interim = None

    def _revised(self, changes: Changes) -> Snapshot:
        pipeline = self.snapshot.pipeline
        if changes.added != self.snapshot.changes.added:
            # From the trained model each time, so that workers agree whichever edits they saw.
            pipeline = _with_posted(self.trained, changes.added)
        if self._warm:
            pipeline.warm_up()
        return Snapshot(changes, pipeline.with_retired(self.trained.retired | changes.retired))


def _sent(pipeline: Pipeline, ids: pl.Series, sources: object) -> Csr:
    """Each user's recipes in some files or frames."""
    several = sources if isinstance(sources, list | tuple) else [sources] * (sources is not None)
    tables = [read_ids("sent recipes", source, *PAIR) for source in several]
    sent = pl.concat([INTERACTIONS.to_frame().select(PAIR), *tables]).unique()
    users, recipes = indices_of(sent["user_id"], ids), pipeline.catalogue.rows_of(sent["recipe_id"])
    known = (users >= 0) & (recipes >= 0)
    return Csr.from_pairs(users[known], recipes[known], len(ids))


def _with_posted(trained: Pipeline, posted: list[Posted]) -> Pipeline:
    """Adding recipes copies the model, so those that it has already are left out."""
    added = recipes_to_add(posted, trained.catalogue.recipes, estimates=trained.model.estimates)
    if added.recipes.is_empty():
        return trained
    recipes = added.with_glossary(trained.model.glossary).described
    own = trained.catalogue.recipes.filter(
        pl.col("recipe_id").is_in(recipes["recipe_id"].implode())
    )
    fresh = recipes.join(own, recipes.columns, "anti", nulls_equal=True, maintain_order="left")
    return trained if fresh.is_empty() else trained.with_recipes(fresh)


def _restricted(options: O, saved: Restrictions) -> O:
    if not (saved.diet or saved.avoid):
        return options
    avoid = tuple(map(SavedTerm, saved.avoid))
    return options.within(Options.model_construct(diet=saved.diet, avoid=avoid))
