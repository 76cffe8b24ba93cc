"""Connecting to SQLite or PostgreSQL."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.pool import ConnectionPoolEntry

from palate.errors import PalateError
from palate.store import tables

WAIT_SECONDS = 10
"""For a connection, and for the lock on a SQLite file."""
_FORMS = "Give a file, sqlite:///FILE or postgresql://USER@HOST/NAME."


class UnavailableError(PalateError):
    """The database cannot be reached, read or written."""


class Database:
    """A database that holds this version of the schema.

    Only a server may `create` one: elsewhere, a mistyped name would pass for a database in which
    nobody has an allergy.
    """

    def __init__(self, location: str | os.PathLike[str], *, create: bool = False) -> None:
        url = _url_of(os.fspath(location))
        self.is_local = url.get_backend_name() == "sqlite"
        self.name = str(url.database if self.is_local else url.set(query={}))  # No password.
        if self.is_local and not Path(self.name).exists():
            if not create:
                raise PalateError(f"There is no database at {self.name}. `palate serve` makes one.")
            with self._reporting():
                Path(self.name).touch(0o644)
        self._engine = _sqlite(url) if self.is_local else _postgresql(url)
        try:
            self._check_schema(create)
        except PalateError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._reporting(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction, which is on disk when the block ends."""
        with self.reading() as connection, connection.begin():
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, OSError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", error)
            line = str(cause).partition("\n")[0]
            raise UnavailableError(f"Cannot use the database {self.name}: {line}.") from error

    def _check_schema(self, create: bool) -> None:
        with self.writing() as connection:
            if create:
                tables.create(connection)
            version = tables.version_in(connection)
        if version is None:
            raise PalateError(f"{self.name} has no tables of palate's. `palate serve` makes them.")
        if version != tables.VERSION:
            raise PalateError(
                f"{self.name} has schema version {version}, and this palate uses version "
                f"{tables.VERSION}. Upgrade palate."
            )


def beside(model: Path) -> Path:
    """The default database. It is outside the model folder, which may be replaced or removed."""
    folder = Path(os.path.normpath(model.absolute()))
    return folder.parent / f"{folder.name}.sqlite"


def _url_of(location: str) -> URL:
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (exc.ArgumentError, ValueError):
        raise PalateError(f"The database's URL cannot be read. {_FORMS}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise PalateError(f"palate cannot keep feedback in {url.set(query={})}. {_FORMS}")
    return url.set(drivername="sqlite")


def _sqlite(url: URL) -> Engine:
    path = Path(str(url.database)).absolute()
    # A reconnection never makes the file: SQLite would discard the log of the one that is away.
    existing = url.set(database=path.as_uri(), query={"uri": "true", "mode": "rw"})
    # With no cap on connections and a write-ahead log, a reader never waits for a writer.
    engine = create_engine(existing, connect_args={"timeout": WAIT_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, entry: ConnectionPoolEntry) -> None:
        entry.info["file"] = path.stat()
        for pragma in ("synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "checkout")
    def check(_: sqlite3.Connection, entry: ConnectionPoolEntry, __: object) -> None:
        """SQLite would go on acknowledging writes to a file that has been deleted or replaced."""
        if not os.path.samestat(entry.info["file"], path.stat()):
            raise exc.DisconnectionError

    return engine


def _postgresql(url: URL) -> Engine:
    waits = {"connect_timeout": str(WAIT_SECONDS), "tcp_user_timeout": str(WAIT_SECONDS * 1000)}
    url = url.set(query={**waits, **url.query})
    try:
        return create_engine(url, pool_pre_ping=True, pool_timeout=WAIT_SECONDS)
    except ImportError:
        raise PalateError("PostgreSQL needs a driver: pip install 'psycopg[binary]'") from None
