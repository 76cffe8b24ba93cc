"""Adding what the store holds of users to what training learned of them."""

from collections.abc import Collection
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from palate.data.events import PAIR, with_later_events
from palate.data.schema import INTERACTIONS, Opinion
from palate.ranking.query import Query
from palate.store.records import StoredUser
from palate.trained.model import TrainedModel

FIELDS = {Opinion.LIKE: "liked", Opinion.DISLIKE: "disliked", Opinion.SEEN: "seen"}
_ANY_STARS = 3
"""A model keeps only that an entry had stars, which is all that events need to know."""


def with_stored(model: TrainedModel, query: Query, user: StoredUser) -> dict[str, Any]:
    """The query's fields with the stored opinions and events added. Those that it gives win."""
    catalogue = model.catalogue
    named = *catalogue.find(query.liked + query.disliked), *catalogue.find_known(query.seen)[0]
    given = {catalogue.ids[row] for row in named}
    stored = [id_ for id_ in user.opinions if id_ in catalogue]
    row = -1 if query.afresh or user.deleted else model.users.row_of(query.user)
    if row >= 0 and model.users.dates is not None:
        dates = np.array([user.dates[id_] for id_ in stored], "datetime64[us]")
        outdated = model.users.rated_later(np.full(len(stored), row), catalogue.find(stored), dates)
        stored = list(compress(stored, ~outdated))

    said: list[tuple[Any, ...]] = [(id_, user.opinions[id_], None) for id_ in stored]
    if user.events:
        user_id = str(query.user)
        feedback = [
            (id_, user.opinions[id_], user.dates[id_], user.ratings.get(id_)) for id_ in stored
        ]
        rows, events = _table(user_id, feedback, "rating"), _table(user_id, user.events, "weight")
        rows = with_events(model, rows, events, afresh=[user_id] * (row < 0))
        said = rows["recipe_id", "opinion", "weight"].rows()

    lists = {opinion.value: list(getattr(query, name)) for opinion, name in FIELDS.items()}
    weights = {}
    for recipe_id, opinion, weight in said:
        if recipe_id not in given and weight:
            weights[recipe_id] = weight
        elif recipe_id not in given:
            lists[opinion].append(recipe_id)
    fields = {name: tuple(lists[opinion]) for opinion, name in FIELDS.items()}
    return fields | {"weights": weights | query.weights, "afresh": row < 0}


def with_events(
    model: TrainedModel, rows: pl.DataFrame, events: pl.DataFrame, afresh: Collection[str]
) -> pl.DataFrame:
    """New interactions with events added, on top of what training had of the same pairs.

    What training had of the users in `afresh` does not count.
    """
    events = events.filter(
        pl.Series([id_ in model.catalogue for id_ in events["recipe_id"]], dtype=pl.Boolean)
    )
    pairs = (
        events.select(PAIR)
        .unique(maintain_order=True)
        .filter(~pl.col("user_id").is_in(list(afresh)))
    )
    pairs = pairs.join(rows, on=PAIR, how="anti", maintain_order="left")
    users = model.users
    recipes = model.catalogue.find(pairs["recipe_id"].to_list())
    entries = users.entries_of(users.rows_of(pairs["user_id"]), recipes)
    pairs, entries = pairs.filter(entries >= 0), entries[entries >= 0]
    weights = (
        np.full(len(entries), np.nan)
        if users.histories.weights is None
        else users.histories.weights[entries]
    )
    trained = pairs.with_columns(
        opinion=users.histories.opinions[entries],
        weight=pl.Series(weights, nan_to_null=True),
        date=None if users.dates is None else users.dates[entries],
    ).with_columns(rating=pl.when(pl.col("weight").is_null()).then(_ANY_STARS))
    rows = with_later_events(pl.concat([rows, _as_interactions(trained)]), events)
    # Training's ratings were needed to outrank events, but they are not new.
    return rows.join(trained.drop_nulls("rating"), on=PAIR, how="anti", maintain_order="left")


def _table(user_id: str, rows: Collection[tuple[Any, ...]], number: str) -> pl.DataFrame:
    schema = {name: INTERACTIONS[name] for name in ("recipe_id", "opinion", "date", number)}
    table = pl.DataFrame(list(rows), schema, orient="row")
    return _as_interactions(table.with_columns(user_id=pl.lit(user_id)))


def _as_interactions(table: pl.DataFrame) -> pl.DataFrame:
    typed = table.cast({name: INTERACTIONS[name] for name in table.columns})
    return typed.match_to_schema(INTERACTIONS, missing_columns="insert")
