"""Reading and writing the store. Every write is an upsert, so a retried one counts once."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl
from sqlalchemy import (
    Column,
    CompoundSelect,
    Connection,
    bindparam,
    false,
    null,
    select,
    true,
    type_coerce,
    union_all,
)

from palate.data.events import effect_of
from palate.data.schema import INTERACTIONS, Opinion
from palate.store.database import Database, UnstorableError, inserting, upsert
from palate.store.households import Households, leave, lock_user
from palate.store.records import (
    Changes,
    Event,
    Feedback,
    Posted,
    Restrictions,
    StoredUser,
    rows_by_id,
    version_of,
)
from palate.store.tables import events, feedback, liked_lists, recipes, state, users

_ROWS_AT_A_TIME = 100_000
_LIST_MEMORY = timedelta(30)
_MOST_VERSIONS = 100
"""How many earlier versions a posted recipe remembers."""
_USER = bindparam("user", type_=users.c.user_id.type)
_NO_DATE = type_coerce(null(), feedback.c.date.type)
_NO_NUMBER = type_coerce(null(), events.c.weight.type)
_USER_ROWS: "CompoundSelect[*tuple[Any, ...]]" = union_all(
    select(
        state.c.revision,
        users.c.restrictions,
        users.c.deleted,
        null(),
        null(),
        _NO_DATE,
        _NO_NUMBER,
        false(),
    ).select_from(state.outerjoin(users, users.c.user_id == _USER)),
    *(
        select(
            null(), null(), null(), *table.c["recipe_id", "opinion", "date", number], flag
        ).where(table.c.user_id == _USER)
        for table, number, flag in ((feedback, "rating", false()), (events, "weight", true()))
    ),
)
"""A row for the user, each opinion and each event, in one statement for a consistent snapshot."""


class Store:
    def __init__(self, location: str | os.PathLike[str], *, create: bool = False) -> None:
        self.database = Database(location, create=create)
        self.households = Households(self.database)

    def user(self, user_id: str | None) -> StoredUser:
        try:
            with self.database.reading() as connection:
                rows = connection.execute(_USER_ROWS, {"user": user_id}).all()
        except UnstorableError:  # An id that cannot be encoded has no stored rows.
            return self.user(None)
        revision, restrictions, deleted, *_ = next(row for row in rows if row[0] is not None)
        said = [row[3:7] for row in rows if row[0] is None and not row[7]]
        return StoredUser(
            {recipe: opinion for recipe, opinion, _, _ in said},
            {recipe: date for recipe, _, date, _ in said},
            _restrictions(restrictions),
            bool(deleted),
            revision,
            {recipe: stars for recipe, _, _, stars in said if stars is not None},
            tuple(tuple(row[3:7]) for row in rows if row[7]),
        )

    def events_of(self, user_id: str) -> list[Event]:
        """The oldest first."""
        own = select(events).where(events.c.user_id == user_id).order_by(events.c.date)
        with self.database.reading() as connection:
            rows = connection.execute(own).all()
        return [Event(**row._asdict() | {"date": row.date.replace(tzinfo=UTC)}) for row in rows]

    def feedback_of(self, user_id: str) -> list[Feedback]:
        """The oldest first."""
        own = select(feedback).where(feedback.c.user_id == user_id).order_by(feedback.c.date)
        with self.database.reading() as connection:
            rows = connection.execute(own).all()
        return [
            Feedback(user, recipe, Opinion(opinion), rating, date.replace(tzinfo=UTC))
            for user, recipe, opinion, rating, date in rows
        ]

    def interactions(self) -> pl.DataFrame:
        """Everyone's feedback, in the columns of `INTERACTIONS`."""
        return self._table(*feedback.columns).match_to_schema(
            INTERACTIONS, missing_columns="insert"
        )

    def events(self, meanings: Mapping[str, str] | None = None) -> pl.DataFrame:
        """Everyone's events, likewise. `meanings` win over what an event meant when it came."""
        table = self._table(*(column for column in events.columns if column.name != "key"))
        for event, meaning in (meanings or {}).items():
            is_it, effect = pl.col("event") == event, effect_of(meaning)
            if effect is None:
                table = table.filter(~is_it)
            else:
                table = table.with_columns(
                    pl.when(is_it)
                    .then(pl.lit(value, INTERACTIONS[name]))
                    .otherwise(name)
                    .alias(name)
                    for name, value in (
                        ("opinion", effect.opinion.value),
                        ("weight", effect.weight),
                    )
                )
        return table.drop("event").match_to_schema(INTERACTIONS, missing_columns="insert")

    def _table(self, *columns: Column[Any]) -> pl.DataFrame:
        schema = {column.name: INTERACTIONS.get(column.name, pl.String()) for column in columns}
        with self.database.reading() as connection:
            result = connection.execute(
                select(*columns).execution_options(yield_per=_ROWS_AT_A_TIME)
            )
            parts = [
                pl.DataFrame(list(map(tuple, rows)), schema, orient="row")
                for rows in result.partitions()
            ]
        # Sort on the client: a long ORDER BY would trip the timeout for a silent server.
        return pl.concat([pl.DataFrame(schema=schema), *parts]).sort(pl.all())

    def restrictions(self) -> dict[str, Restrictions]:
        """For each user who has saved any."""
        saved = select(users.c.user_id, users.c.restrictions).where(
            users.c.restrictions.is_not(None)
        )
        with self.database.reading() as connection:
            return {user: _restrictions(fields) for user, fields in connection.execute(saved)}

    def deleted_users(self) -> list[str]:
        with self.database.reading() as connection:
            return list(connection.scalars(select(users.c.user_id).where(users.c.deleted)))

    def changes(self) -> Changes:
        with self.database.reading() as connection:
            # Read the revision first, so that the rows are never older than the revision says.
            revision = connection.execute(select(state.c.revision)).scalar_one()
            rows = connection.execute(select(recipes).order_by(recipes.c.recipe_id)).all()
        added = [
            Posted(row.recipe, row.revision, row.replaces, row.absorbed, row.rival)
            for row in rows
            if row.recipe is not None
        ]
        return Changes(revision, added, frozenset(row.recipe_id for row in rows if row.retired))

    def record(self, *given: Feedback | Event) -> None:
        """All or none. An event that is there already stays, and so does a later opinion."""
        rows = [
            (each, asdict(each) | {"date": each.date.astimezone(UTC).replace(tzinfo=None)})
            for each in given
        ]
        # In one order, so that two batches cannot each hold a row that the other waits for.
        rows.sort(key=lambda row: (row[0].user_id, row[0].recipe_id, row[1]["date"]))
        with self.database.writing() as connection:
            insert = inserting(connection, feedback)
            newer = insert.on_conflict_do_update(
                index_elements=list(feedback.primary_key),
                set_=dict(insert.excluded),
                where=insert.excluded.date >= feedback.c.date,
            )
            once = inserting(connection, events).on_conflict_do_nothing()
            for each, row in rows:
                connection.execute(once if isinstance(each, Event) else newer, row)

    def note_liked_lists(self, list_ids: Collection[str]) -> list[str]:
        """Those that had not led to a like before."""
        now = datetime.now(UTC).replace(tzinfo=None)
        with self.database.writing() as connection:
            connection.execute(liked_lists.delete().where(liked_lists.c.date < now - _LIST_MEMORY))
            rows = [{"list_id": each, "date": now} for each in sorted(list_ids)]
            insert = inserting(connection, liked_lists).values(rows).on_conflict_do_nothing()
            return list(connection.scalars(insert.returning(liked_lists.c.list_id)))

    def withdraw(self, user_id: str, recipe_id: str) -> None:
        with self.database.writing() as connection:
            for table in (feedback, events):
                connection.execute(table.delete().filter_by(user_id=user_id, recipe_id=recipe_id))

    def restrict(self, user_id: str, restrictions: Restrictions) -> None:
        with self.database.writing() as connection:
            upsert(connection, users, [{"user_id": user_id, "restrictions": asdict(restrictions)}])

    def edit_restrictions(
        self, user_id: str, edit: Callable[[Restrictions], Restrictions]
    ) -> Restrictions:
        """Change them under a lock, so that two changes at once both count."""
        own = users.c.user_id == user_id
        with self.database.writing() as connection:
            lock_user(connection, user_id)
            edited = edit(_restrictions(connection.scalar(select(users.c.restrictions).where(own))))
            connection.execute(users.update().where(own).values(restrictions=asdict(edited)))
        return edited

    def delete_user(self, user_id: str) -> None:
        """Erase a user's data. The id stays as a tombstone, to exclude them from older data too."""
        with self.database.writing() as connection:
            lock_user(connection, user_id)  # Before their household, as joining does.
            leave(connection, user_id)
            upsert(connection, users, [{"user_id": user_id, "restrictions": None, "deleted": True}])
            for table in (feedback, events):
                connection.execute(table.delete().filter_by(user_id=user_id))
        self.database.erase_log()

    def add_recipes(self, table: pl.DataFrame, served: pl.DataFrame) -> None:
        """Add, replace or restore recipes. `served` has the model's versions that they replace."""
        ids = table["recipe_id"]
        own = rows_by_id(served, ids)
        older = defaultdict(list, {id_: [version_of(row)] for id_, row in own.items()})
        earlier = select(recipes).where(recipes.c.recipe_id.in_(ids), recipes.c.recipe.is_not(None))
        with self.database.writing() as connection:
            revision = _next_revision(connection)
            for row in connection.execute(earlier):
                older[row.recipe_id] += [version_of(row.recipe), *(row.replaces or ())]
            rows = [
                {
                    "recipe_id": recipe_id,
                    "recipe": recipe,
                    "retired": False,
                    "revision": revision,
                    "replaces": list(dict.fromkeys(older[recipe_id]))[:_MOST_VERSIONS],
                    "absorbed": False,
                    "rival": None,
                }
                for recipe_id, recipe in zip(ids, table.iter_rows(named=True), strict=True)
            ]
            upsert(connection, recipes, rows)

    def retire(self, recipe_id: str) -> None:
        with self.database.writing() as connection:
            _next_revision(connection)
            upsert(connection, recipes, [{"recipe_id": recipe_id, "retired": True}])

    def note_training(self, posted: Sequence[Posted]) -> None:
        """Store `absorbed` and `rival`, unless the recipe has been posted again meanwhile."""
        if posted:
            same = recipes.update().filter_by(recipe_id=bindparam("id"), revision=bindparam("at"))
            rows = [
                {"id": p.recipe_id, "at": p.revision, "absorbed": p.absorbed, "rival": p.rival}
                for p in posted
            ]
            with self.database.writing() as connection:
                connection.execute(same, rows)


def _next_revision(connection: Connection) -> int:
    """Increment the revision, which locks out other catalogue writes until the transaction ends."""
    connection.execute(state.update().values(revision=state.c.revision + 1))
    return connection.execute(select(state.c.revision)).scalar_one()


def _restrictions(fields: Mapping[str, list[str]] | None) -> Restrictions:
    return Restrictions(**{name: tuple(terms) for name, terms in (fields or {}).items()})
