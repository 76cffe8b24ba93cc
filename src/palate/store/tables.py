"""The schema that `migrations` creates. Table names are prefixed, so a database can be shared."""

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
    false,
    inspect,
    select,
)

VERSION = 3

metadata = MetaData()

state = Table(
    "palate_state",  # One row.
    metadata,
    Column("schema_version", Integer, nullable=False),
    Column("revision", BigInteger, nullable=False),  # Counts the changes to `recipes`.
    Column("identity", Text),  # A random id, by which a model folder recognises its database.
)
feedback = Table(
    "palate_feedback",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("recipe_id", Text, primary_key=True),
    Column("opinion", SmallInteger, nullable=False),
    Column("rating", Double),
    Column("date", DateTime, nullable=False),  # UTC.
    sqlite_with_rowid=False,
)
users = Table(
    "palate_users",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("restrictions", JSON(none_as_null=True)),
    Column("deleted", Boolean, nullable=False, default=False),
)
recipes = Table(
    "palate_recipes",
    metadata,
    Column("recipe_id", Text, primary_key=True),
    Column("recipe", JSON(none_as_null=True)),  # Null if it was retired but never posted.
    Column("retired", Boolean, nullable=False),
    # `records.Posted` explains these.
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Column("replaces", JSON(none_as_null=True)),
    Column("absorbed", Boolean, nullable=False, server_default=false()),
    Column("rival", JSON(none_as_null=True)),
)
events = Table(
    "palate_events",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("recipe_id", Text, primary_key=True),
    Column("event", Text, primary_key=True),
    Column("key", Text, primary_key=True),  # A retry has the same one.
    Column("opinion", SmallInteger, nullable=False),  # With `weight`, its `events.Effect`.
    Column("weight", Double, nullable=False),
    Column("date", DateTime, nullable=False),  # UTC.
    sqlite_with_rowid=False,
)
liked_lists = Table(
    "palate_liked_lists",  # So that a list counts once in the metrics.
    metadata,
    Column("list_id", Text, primary_key=True),
    Column("date", DateTime, nullable=False, index=True),
)
households = Table(
    "palate_households",
    metadata,
    Column("household_id", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),  # Counts the changes to its state and members.
    Column("state", JSON, nullable=False),  # A `planning.weeks.State`.
)
members = Table(
    "palate_members",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("household_id", Text, nullable=False, index=True),
    Column("name", Text),
    Column("appetite", Double, nullable=False),
    Column("joined", BigInteger, nullable=False),  # The household's revision then.
)
ticks = Table(
    "palate_ticks",
    metadata,
    Column("household_id", Text, primary_key=True),
    Column("week_id", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("quantity", Double, nullable=False),
)


def version_in(connection: Connection) -> int | None:
    """The schema version, or None if the database has no palate tables."""
    if not inspect(connection).has_table(state.name):
        return None
    return connection.scalar(select(state.c.schema_version))
