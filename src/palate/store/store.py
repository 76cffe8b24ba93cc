"""Reading and writing the store. Every write is an upsert, so a retried one counts once."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC
from typing import Any

import polars as pl
from sqlalchemy import Connection, Table, bindparam, null, select, union_all
from sqlalchemy.dialects import postgresql, sqlite

from palate.data.schema import INTERACTIONS, Opinion
from palate.store.database import Database
from palate.store.records import Changes, Feedback, Person, Restrictions
from palate.store.tables import feedback, recipes, state, users

_ROWS_AT_A_TIME = 100_000
_USER = bindparam("user", type_=users.c.user_id.type)
_PERSON = union_all(
    select(state.c.revision, users.c.restrictions, users.c.deleted, null(), null()).select_from(
        state.outerjoin(users, users.c.user_id == _USER)
    ),
    select(null(), null(), null(), feedback.c.recipe_id, feedback.c.opinion).where(
        feedback.c.user_id == _USER
    ),
)
"""One statement, so one moment: a row for the user, and one for each of their opinions."""


class Store:
    def __init__(self, location: str | os.PathLike[str], *, create: bool = False) -> None:
        self.database = Database(location, create=create)

    def person(self, user_id: str | None) -> Person:
        with self.database.reading() as connection:
            rows = connection.execute(_PERSON, {"user": user_id}).all()
        revision, restrictions, deleted, *_ = next(row for row in rows if row[0] is not None)
        opinions = {recipe: opinion for *_, recipe, opinion in rows if recipe is not None}
        return Person(opinions, _restrictions(restrictions), bool(deleted), revision)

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
        schema = {column.name: INTERACTIONS[column.name] for column in feedback.columns}
        everything = select(feedback).order_by(*feedback.primary_key)
        with self.database.reading() as connection:
            result = connection.execution_options(yield_per=_ROWS_AT_A_TIME).execute(everything)
            parts = [
                pl.DataFrame(list(map(tuple, rows)), schema, orient="row")
                for rows in result.partitions()
            ]
        table = pl.concat([pl.DataFrame(schema=schema), *parts])
        return table.match_to_schema(INTERACTIONS, missing_columns="insert")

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
            # In this order, a write in between makes the revision look stale, never the rows.
            revision = connection.execute(select(state.c.revision)).scalar_one()
            rows = connection.execute(select(recipes).order_by(recipes.c.recipe_id)).all()
        added = [row.recipe for row in rows if row.recipe is not None]
        return Changes(revision, added, frozenset(row.recipe_id for row in rows if row.retired))

    def record(self, given: Feedback) -> None:
        date = given.date.astimezone(UTC).replace(tzinfo=None)
        with self.database.writing() as connection:
            _upsert(connection, feedback, [asdict(given) | {"date": date}])

    def withdraw(self, user_id: str, recipe_id: str) -> None:
        with self.database.writing() as connection:
            connection.execute(feedback.delete().filter_by(user_id=user_id, recipe_id=recipe_id))

    def restrict(self, user_id: str, restrictions: Restrictions) -> None:
        with self.database.writing() as connection:
            _upsert(connection, users, [{"user_id": user_id, "restrictions": asdict(restrictions)}])

    def delete_user(self, user_id: str) -> None:
        """Only the id stays, so that their rows in older data and models can be left out."""
        with self.database.writing() as connection:
            _upsert(
                connection, users, [{"user_id": user_id, "restrictions": None, "deleted": True}]
            )
            connection.execute(feedback.delete().filter_by(user_id=user_id))

    def add_recipes(self, table: pl.DataFrame) -> None:
        """Add, replace or bring back recipes, given in the columns of `RECIPES`."""
        rows = table.iter_rows(named=True)
        self._revise([{"recipe_id": r["recipe_id"], "recipe": r, "retired": False} for r in rows])

    def retire(self, recipe_id: str) -> None:
        self._revise([{"recipe_id": recipe_id, "retired": True}])

    def _revise(self, rows: Sequence[Mapping[str, Any]]) -> None:
        with self.database.writing() as connection:
            connection.execute(state.update().values(revision=state.c.revision + 1))
            _upsert(connection, recipes, rows)


def _restrictions(fields: Mapping[str, list[str]] | None) -> Restrictions:
    return Restrictions(**{name: tuple(terms) for name, terms in (fields or {}).items()})


def _upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """A row that is already there keeps the columns that these do not have."""
    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)
    given = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key}
    upsert = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=given)
    connection.execute(upsert, rows)
