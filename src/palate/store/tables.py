"""The schema. Its names have a prefix, so that it can share a database with an app."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    DateTime,
    Double,
    Integer,
    MetaData,
    SmallInteger,
    Table,
    Text,
    func,
    inspect,
    select,
)

VERSION = 1
_CREATION_LOCK = int.from_bytes(b"palate")

_metadata = MetaData()

state = Table(
    "palate_state",  # One row.
    _metadata,
    Column("schema_version", Integer, nullable=False),
    Column("revision", BigInteger, nullable=False),
)
feedback = Table(
    "palate_feedback",
    _metadata,
    Column("user_id", Text, primary_key=True),
    Column("recipe_id", Text, primary_key=True),
    Column("opinion", SmallInteger, nullable=False),
    Column("rating", Double),
    Column("date", DateTime, nullable=False),  # UTC.
    sqlite_with_rowid=False,
)
users = Table(
    "palate_users",
    _metadata,
    Column("user_id", Text, primary_key=True),
    Column("restrictions", JSON(none_as_null=True)),
    Column("deleted", Boolean, nullable=False, default=False),
)
recipes = Table(
    "palate_recipes",
    _metadata,
    Column("recipe_id", Text, primary_key=True),
    Column("recipe", JSON(none_as_null=True)),  # Null for a retired recipe of the model's own.
    Column("retired", Boolean, nullable=False),
)


def version_in(connection: Connection) -> int | None:
    """None if the database has no tables of palate's."""
    if not inspect(connection).has_table(state.name):
        return None
    return connection.scalar(select(state.c.schema_version))


def create(connection: Connection) -> None:
    """Make the tables, once, however many servers start together."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # The file keeps this.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(_CREATION_LOCK)))
    if version_in(connection) is None:
        _metadata.create_all(connection)
        connection.execute(state.insert().values(schema_version=VERSION, revision=0))
