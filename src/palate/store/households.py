"""Households, their members and their ticks.

A household's state is one document, saved only if nobody has changed it since it was read. A tick
is a row of its own, so that people in a shop never wait for a plan or undo each other.
"""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from palate.errors import PalateError
from palate.store.database import Database, upsert
from palate.store.tables import households, members, ticks, users

MOST_TICKS = 5000


class NoHouseholdError(PalateError):
    def __init__(self) -> None:
        super().__init__("No household has this id. It may have been deleted.")


@dataclass(frozen=True)
class Membership:
    user_id: str
    name: str | None
    appetite: float


@dataclass(frozen=True)
class StoredHousehold:
    household_id: str
    revision: int
    members: list[Membership]
    """In the order of joining."""
    state: dict[str, Any]
    ticks: dict[str, dict[str, float]]
    """For each week's id, how much of each item has been bought."""


class Households:
    def __init__(self, database: Database) -> None:
        self._database = database

    def id_for(self, user_id: str) -> str | None:
        with self._database.reading() as connection:
            return _id_for(connection, user_id)

    def read(self, household_id: str) -> StoredHousehold:
        people = select(members.c.user_id, members.c.name, members.c.appetite)
        with self._database.reading() as connection:
            # The revision is read first, so that the members are never older than it says.
            row = connection.execute(
                select(households).filter_by(household_id=household_id)
            ).first()
            own = people.filter_by(household_id=household_id).order_by(members.c.joined)
            found = [Membership(*member) for member in connection.execute(own)]
            bought: dict[str, dict[str, float]] = {}
            for tick in connection.execute(select(ticks).filter_by(household_id=household_id)):
                bought.setdefault(tick.week_id, {})[tick.item] = tick.quantity
        if row is None or not found:
            raise NoHouseholdError
        return StoredHousehold(household_id, row.revision, found, row.state, bought)

    def found(self, founder: Membership) -> str:
        """The id of the founder's household, which is a new one if they have none."""
        if known := self.id_for(founder.user_id):
            return known
        with self._database.writing() as connection:
            lock_user(connection, founder.user_id)
            if known := _id_for(connection, founder.user_id):
                return known
            household_id = secrets.token_urlsafe(16)
            connection.execute(
                households.insert().values(household_id=household_id, revision=0, state={})
            )
            connection.execute(
                members.insert().values(household_id=household_id, joined=0, **vars(founder))
            )
        return household_id

    def join(self, household_id: str, user_id: str, fields: Mapping[str, Any], most: int) -> None:
        """Change a member's `fields`, or add them. A user leaves any other household by joining."""
        with self._database.writing() as connection:
            lock_user(connection, user_id)
            revision = _next_revision(connection, household_id)
            row = {"user_id": user_id, "household_id": household_id, **fields}
            if _id_for(connection, user_id) == household_id:
                connection.execute(members.update().filter_by(user_id=user_id).values(row))
                return
            if _size(connection, household_id) >= most:
                raise PalateError(
                    f"A household has at most {most} members. Count others in `people`."
                )
            leave(connection, user_id)
            connection.execute(members.insert().values({"appetite": 1, "joined": revision} | row))

    def remove(self, household_id: str, user_id: str) -> None:
        with self._database.writing() as connection:
            lock_user(connection, user_id)
            if _id_for(connection, user_id) == household_id:
                leave(connection, user_id)
        self._database.erase_log()

    def delete(self, household_id: str) -> None:
        with self._database.writing() as connection:
            _delete(connection, household_id)
        self._database.erase_log()

    def save(self, read: StoredHousehold, state: Mapping[str, Any], weeks: Collection[str]) -> bool:
        """False if the household has changed since it was `read`. Only `weeks` keep their ticks."""
        same = households.update().filter_by(household_id=read.household_id, revision=read.revision)
        with self._database.writing() as connection:
            if not connection.execute(
                same.values(state=state, revision=read.revision + 1)
            ).rowcount:
                return False
            own = ticks.delete().filter_by(household_id=read.household_id)
            connection.execute(own.where(ticks.c.week_id.not_in(weeks)))
        return True

    def tick(self, household_id: str, week_id: str, item: str, quantity: float | None) -> None:
        """Record that so much was bought or, with None, that none was."""
        key = {"household_id": household_id, "week_id": week_id, "item": item}
        with self._database.writing() as connection:
            _next_revision(connection, household_id, step=0)
            connection.execute(ticks.delete().filter_by(**key))
            if quantity is not None:
                count = select(func.count()).where(ticks.c.household_id == household_id)
                if connection.scalars(count).one() >= MOST_TICKS:
                    raise PalateError(f"A household has at most {MOST_TICKS:,} ticks.")
                connection.execute(ticks.insert().values(**key, quantity=quantity))


def leave(connection: Connection, user_id: str) -> None:
    """Take a user out of their household, which is deleted if that leaves it empty."""
    if (household_id := _id_for(connection, user_id)) is None:
        return
    _next_revision(connection, household_id)
    connection.execute(members.delete().filter_by(user_id=user_id))
    if not _size(connection, household_id):
        _delete(connection, household_id)
        return
    # The reasons for replacing meals may name their allergies.
    own = households.c.household_id == household_id
    state = connection.scalars(select(households.c.state).where(own)).one()
    saved = connection.scalar(select(users.c.restrictions).filter_by(user_id=user_id)) or {}
    terms = [term.replace("_", " ") for kind in saved.values() for term in kind]
    changes = [text for text in state.get("changes", ()) if not any(term in text for term in terms)]
    connection.execute(households.update().where(own).values(state=state | {"changes": changes}))


def _id_for(connection: Connection, user_id: str) -> str | None:
    return connection.scalar(select(members.c.household_id).filter_by(user_id=user_id))


def _size(connection: Connection, household_id: str) -> int:
    return connection.scalars(
        select(func.count()).where(members.c.household_id == household_id)
    ).one()


def lock_user(connection: Connection, user_id: str) -> None:
    upsert(connection, users, [{"user_id": user_id}])


def _next_revision(connection: Connection, household_id: str, step: int = 1) -> int:
    """It also locks out the household's other writers until the transaction ends."""
    own = households.c.household_id == household_id
    connection.execute(households.update().where(own).values(revision=households.c.revision + step))
    revision = connection.scalar(select(households.c.revision).where(own))
    if revision is None:
        raise NoHouseholdError
    return int(revision)


def _delete(connection: Connection, household_id: str) -> None:
    for table in (households, members, ticks):
        connection.execute(table.delete().filter_by(household_id=household_id))
