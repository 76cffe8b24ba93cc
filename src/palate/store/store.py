"""Reading and writing the store. Every write is an upsert, so a retried one counts once."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC

import polars as pl
from sqlalchemy import Connection, bindparam, null, select, type_coerce, union_all

from palate.data.schema import INTERACTIONS, Opinion
from palate.store.database import Database, UnstorableError, upsert
from palate.store.households import Households, leave
from palate.store.records import (
    Changes,
    Feedback,
    Posted,
    Restrictions,
    StoredUser,
    rows_by_id,
    version_of,
)
from palate.store.tables import feedback, recipes, state, users

_ROWS_AT_A_TIME = 100_000
_MOST_VERSIONS = 100
"""How many earlier versions a posted recipe remembers."""
_USER = bindparam("user", type_=users.c.user_id.type)
_NO_DATE = type_coerce(null(), feedback.c.date.type)
_USER_ROWS = union_all(
    select(
        state.c.revision, users.c.restrictions, users.c.deleted, null(), null(), _NO_DATE
    ).select_from(state.outerjoin(users, users.c.user_id == _USER)),
    select(null(), null(), null(), feedback.c.recipe_id, feedback.c.opinion, feedback.c.date).where(
        feedback.c.user_id == _USER
    ),
)
"""One row for the user and one per opinion, in a single statement for a consistent snapshot."""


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
        said = [row[3:] for row in rows if row[0] is None]
        opinions = {recipe: opinion for recipe, opinion, _ in said}
        dates = {recipe: date for recipe, _, date in said}
        return StoredUser(opinions, dates, _restrictions(restrictions), bool(deleted), revision)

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
        with self.database.reading() as connection:
            streaming = select(feedback).execution_options(yield_per=_ROWS_AT_A_TIME)
            result = connection.execute(streaming)
            parts = [
                pl.DataFrame(list(map(tuple, rows)), schema, orient="row")
                for rows in result.partitions()
            ]
        # Sort on the client: a long ORDER BY would trip the timeout for a silent server.
        table = pl.concat([pl.DataFrame(schema=schema), *parts]).sort("user_id", "recipe_id")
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
            # Read the revision first, so that the rows are never older than the revision says.
            revision = connection.execute(select(state.c.revision)).scalar_one()
            rows = connection.execute(select(recipes).order_by(recipes.c.recipe_id)).all()
        added = [
            Posted(row.recipe, row.revision, row.replaces, row.absorbed, row.rival)
            for row in rows
            if row.recipe is not None
        ]
        return Changes(revision, added, frozenset(row.recipe_id for row in rows if row.retired))

    def record(self, given: Feedback) -> None:
        date = given.date.astimezone(UTC).replace(tzinfo=None)
        with self.database.writing() as connection:
            upsert(connection, feedback, [asdict(given) | {"date": date}])

    def withdraw(self, user_id: str, recipe_id: str) -> None:
        with self.database.writing() as connection:
            connection.execute(feedback.delete().filter_by(user_id=user_id, recipe_id=recipe_id))

    def restrict(self, user_id: str, restrictions: Restrictions) -> None:
        with self.database.writing() as connection:
            upsert(connection, users, [{"user_id": user_id, "restrictions": asdict(restrictions)}])

    def edit_restrictions(
        self, user_id: str, edit: Callable[[Restrictions], Restrictions]
    ) -> Restrictions:
        """Change them under a lock, so that two changes at once both count."""
        own = users.c.user_id == user_id
        with self.database.writing() as connection:
            upsert(connection, users, [{"user_id": user_id}])
            edited = edit(_restrictions(connection.scalar(select(users.c.restrictions).where(own))))
            connection.execute(users.update().where(own).values(restrictions=asdict(edited)))
        return edited

    def delete_user(self, user_id: str) -> None:
        """Erase a user's data. The id stays as a tombstone, to exclude them from older data too."""
        with self.database.writing() as connection:
            upsert(
                connection, users, [{"user_id": user_id}]
            )  # Locks the user first, as joining does.
            leave(connection, user_id)
            upsert(connection, users, [{"user_id": user_id, "restrictions": None, "deleted": True}])
            connection.execute(feedback.delete().filter_by(user_id=user_id))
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
