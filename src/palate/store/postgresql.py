"""An engine for PostgreSQL that behaves alike whatever the server's defaults, and never hangs."""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Engine, create_engine, event

_Result = TypeVar("_Result")

WAIT_SECONDS = 5
"""The timeout for getting a connection, and for any response from the server."""
_SESSION = """
SELECT set_config('lock_timeout', '{lock_wait}s', false);
SELECT set_config('synchronous_commit', 'on', false)
WHERE current_setting('synchronous_commit') = 'off'
"""


class _Connection(psycopg.Connection[Any]):
    """A connection that times out when the server stops responding.

    PostgreSQL's and TCP's own timeouts miss a paused server, because its kernel still answers.
    """

    def wait(self, gen: PQGen[_Result], *args: Any, **kwargs: Any) -> _Result:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, operation: PQGen[_Result]) -> PQGen[_Result]:
        """Add the timeout. psycopg resumes this every 0.1 s, with whether the socket is ready."""
        heard = time.monotonic()
        try:
            wanted = next(operation)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > WAIT_SECONDS:
                    self.close()
                    raise psycopg.OperationalError(f"no answer in {WAIT_SECONDS} s")
                wanted = operation.send(ready)
        except StopIteration as finished:
            return finished.value


def engine_for(url: URL) -> Engine:
    engine = create_engine(
        url.set(query={"connect_timeout": str(WAIT_SECONDS), **url.query}),
        connect_args={"client_encoding": "utf8"},
        # At a stricter level, two writers of one row would not wait for each other but fail.
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        pool_timeout=WAIT_SECONDS,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_: object, __: object, arguments: list[Any], options: dict[str, Any]) -> Any:
        connection = _Connection.connect(*arguments, **options)
        connection.execute(_SESSION.format(lock_wait=0.8 * WAIT_SECONDS).encode())
        connection.commit()
        return connection

    return engine
