"""Bringing a database to the current schema, with Alembic.

Revision N makes schema version N. A released revision is never edited.
"""

import time
from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, exc, func, select

from palate.store import tables

_ADVISORY_LOCK = int.from_bytes(b"palate")
_SWITCH_SECONDS, _PAUSE_SECONDS = 2, 0.02
_ALEMBIC_LOCK = Lock()
"""Alembic keeps its state in module globals."""


def upgrade(connection: Connection) -> None:
    """Create or migrate the tables atomically, and only once if several processes try together."""
    if connection.dialect.name == "sqlite":
        _use_write_ahead_log(connection)
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    version = tables.version_in(connection)
    if version is not None and version >= tables.VERSION:
        return
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _ALEMBIC_LOCK:
        # Schema 1 has no Alembic version table, so stamp it from palate's own version number.
        command.stamp(config, "base" if version is None else str(version), purge=True)
        command.upgrade(config, str(tables.VERSION))
    connection.execute(tables.state.update().values(schema_version=tables.VERSION))


def _use_write_ahead_log(connection: Connection) -> None:
    """The file keeps this mode. If two switch at once, SQLite fails one rather than let it wait."""
    deadline = time.monotonic() + _SWITCH_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except exc.OperationalError as error:
            is_busy = getattr(error.orig, "sqlite_errorname", None) == "SQLITE_BUSY"
            if not is_busy or time.monotonic() > deadline:
                raise
            time.sleep(_PAUSE_SECONDS)
