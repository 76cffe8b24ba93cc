"""Connecting to SQLite or PostgreSQL."""

import os
import sqlite3
import stat
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url, select
from sqlalchemy.pool import ConnectionPoolEntry

from palate.errors import PalateError
from palate.store import tables

LOCK_SECONDS = 10
"""The longest wait for the lock on a SQLite file."""
_STALL_SECONDS = 3
"""A failure that takes longer than this is treated as a timeout."""
_FORMS = "Give a file, sqlite:///FILE or postgresql://USER@HOST/NAME."
_UNTRANSLATABLE = "22P05"
"""PostgreSQL's code for a character that the database's encoding lacks."""
_PUBLIC_PARAMETERS = {
    *("host", "hostaddr", "port", "user", "dbname", "service", "options", "target_session_attrs"),
    *("sslmode", "sslrootcert", "sslcert", "sslkey"),
}
"""Those parameters of a URL that say where a database is, and hold no secret."""

waiting_since: ContextVar[float] = ContextVar("waiting_since", default=float("inf"))
"""When the current request arrived, on the clock of `time.monotonic`."""

_ENGINES: weakref.WeakSet[Engine] = weakref.WeakSet()


def _leave_connections_to_the_parent() -> None:
    """Drop inherited connections after a fork: a child process cannot share its parent's."""
    for engine in _ENGINES:
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_connections_to_the_parent)


class UnavailableError(PalateError):
    """The database cannot be reached, read or written."""


class MissingError(PalateError):
    """There is no database of palate's at a location."""


class UnstorableError(PalateError):
    """A text cannot be written in the database's encoding."""


class Database:
    """A database with the current schema. One with an earlier schema is migrated as it opens.

    Only a server may `create` one: elsewhere, a mistyped name would pass for a database in which
    nobody has an allergy.
    """

    def __init__(self, location: str | os.PathLike[str], *, create: bool = False) -> None:
        url = _url_of(location)
        self.is_local = url.get_backend_name() == "sqlite"
        self.name = name_of(location)
        self._stalled_at = float("-inf")
        if self.is_local and not Path(self.name).exists():
            if not create:
                raise MissingError(f"There is no database at {self.name}.")
            with self._reporting():
                Path(self.name).touch(0o600)  # SQLite gives its other files the same mode.
        self._engine = _sqlite(Path(self.name)) if self.is_local else _postgresql(url)
        _ENGINES.add(self._engine)
        weakref.finalize(self, self._engine.dispose)  # Closing folds SQLite's log into its file.
        try:
            self._check_schema(create)
            with self.reading() as connection:
                self.identity: str = connection.scalars(select(tables.state.c.identity)).one()
        except PalateError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        # Fail requests that arrived before the last timeout, or each would time out in turn.
        if waiting_since.get() < self._stalled_at:
            raise UnavailableError(f"Cannot use the database {self.name}: it does not answer.")
        with self._reporting(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction, which is on disk when the block ends."""
        with self.reading() as connection, connection.begin():
            yield connection

    def erase_log(self) -> None:
        """Empty SQLite's write-ahead log, in which deleted rows can still be read."""
        if self.is_local:
            with self.reading() as connection:
                is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            if is_busy:
                raise UnavailableError(f"Cannot empty the log of {self.name}: it is being read.")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, OSError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", error)
            if getattr(cause, "sqlstate", None) == _UNTRANSLATABLE:
                raise UnstorableError(
                    "The database's encoding lacks one of these characters. Use an id without "
                    "it, or a database in UTF8."
                ) from error
            if time.monotonic() - start > _STALL_SECONDS:
                self._stalled_at = time.monotonic()
            line = str(cause).partition("\n")[0]
            raise UnavailableError(f"Cannot use the database {self.name}: {line}.") from error

    def _check_schema(self, create: bool) -> None:
        with self.reading() as connection:
            version = tables.version_in(connection)
        if version is None and not create:
            raise MissingError(f"{self.name} has no tables of palate's.")
        if version is None or version < tables.VERSION:
            from palate.store.migrations import upgrade

            with self.writing() as connection:
                upgrade(connection)
            if self.is_local and version == 1:
                _restrict_permissions(self.name)
                with suppress(UnavailableError):
                    self.erase_log()
        elif version > tables.VERSION:
            raise PalateError(
                f"{self.name} has schema version {version}, and this palate uses version "
                f"{tables.VERSION}. Upgrade palate."
            )


def name_of(location: str | os.PathLike[str]) -> str:
    """A location in canonical form, without any password: an absolute path, or a URL."""
    url = _url_of(location)
    if url.get_backend_name() == "sqlite":
        return os.path.abspath(str(url.database))  # noqa: PTH100, which would keep "..".
    return _public(url.set(drivername="postgresql"))


def _public(url: URL) -> str:
    query = {key: value for key, value in url.query.items() if key in _PUBLIC_PARAMETERS}
    kept = URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)
    return kept.render_as_string()


def _url_of(location: str | os.PathLike[str]) -> URL:
    text = os.fspath(location)
    try:
        url = make_url(text) if "://" in text else URL.create("sqlite", database=text)
    except (exc.ArgumentError, ValueError):
        raise PalateError(f"The database's URL cannot be read. {_FORMS}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise PalateError(f"palate cannot keep feedback in {_public(url)}. {_FORMS}")
    return url


def _sqlite(path: Path) -> Engine:
    # mode=rw never recreates a missing file, which would discard the original's write-ahead log.
    url = URL.create("sqlite", database=path.as_uri(), query={"uri": "true", "mode": "rw"})
    # With no cap on connections and a write-ahead log, a reader never waits for a writer.
    engine = create_engine(url, connect_args={"timeout": LOCK_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, entry: ConnectionPoolEntry) -> None:
        entry.info["file"] = path.stat()
        # Without fullfsync, macOS leaves a commit in the drive's cache.
        for pragma in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "checkout")
    def check(_: sqlite3.Connection, entry: ConnectionPoolEntry, __: object) -> None:
        """SQLite would go on acknowledging writes to a file that has been deleted or replaced."""
        if not os.path.samestat(entry.info["file"], path.stat()):
            raise exc.DisconnectionError

    return engine


def _postgresql(url: URL) -> Engine:
    try:
        from palate.store.postgresql import engine_for
    except ImportError:
        raise PalateError("PostgreSQL needs a driver: pip install 'psycopg[binary]'") from None
    return engine_for(url)


def _restrict_permissions(name: str) -> None:
    """Remove other accounts' access: a schema 1 database may be world-readable."""
    for path in (Path(name + ending) for ending in ("", "-wal", "-shm")):
        with suppress(OSError):  # Only the owner may change it.
            path.chmod(path.stat().st_mode & ~stat.S_IRWXO)


def inserting(connection: Connection, table: Table) -> Any:
    """The dialect's own INSERT, which can say what to do on a conflict."""
    return import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert or update. An existing row keeps its values in any columns that `rows` omits.

    The row is locked until the transaction ends, even if `rows` has only its key.
    """
    insert = inserting(connection, table)
    given = {name: insert.excluded[name] for name in rows[0]}
    statement = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=given)
    connection.execute(statement, rows)
