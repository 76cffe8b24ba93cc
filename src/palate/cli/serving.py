"""`serve`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from palate.cli.flags import Database, Several
from palate.cli.terminal import tell
from palate.service import server
from palate.service.settings import Settings
from palate.store.database import beside


def serve(
    model: Path,
    /,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    database: Database = None,
    workers: int = 1,
    api_key: Annotated[str | None, Parameter(env_var="PALATE_API_KEY")] = None,
    allow_host: Several | None = None,
    allow_origin: Several | None = None,
) -> None:
    """Serve the HTTP API and the web page.

    Example: `palate serve model --database postgresql://palate@db/palate --workers 2`

    Args:
        model: A model folder. A model that is saved there later is taken up.
        host: The address to listen on. Any but loopback needs an API key.
        port: 0 takes any free one.
        database: A PostgreSQL URL or a SQLite file. The default is MODEL.sqlite.
        workers: How many processes answer.
        api_key: The secret that callers must send. Other users can see a flag: set the variable.
        allow_host: A name that the server is reached by, such as a proxy's.
        allow_origin: Another site whose pages may call the API, such as https://example.org.
    """
    hosts = tuple(name.lower() for name in allow_host or ())
    location = str(beside(model)) if database is None else database
    settings = Settings(
        model, location, host, port, workers, api_key, hosts, tuple(allow_origin or ())
    )
    with suppress(KeyboardInterrupt):
        server.serve(settings, lambda url: tell(f"Serving {model} at {url} (Ctrl+C stops it)."))
