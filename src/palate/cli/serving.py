"""`serve`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from palate.cli.flags import Database, Several
from palate.cli.terminal import tell
from palate.service import server
from palate.service.settings import Settings


def serve(
    model: Path,
    /,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    database: Database = None,
    new_database: bool = False,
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
        database: A PostgreSQL URL or a SQLite file. By default it is the one that the model is
            used with, and at first MODEL.sqlite.
        new_database: Serve although that database is lost, without the allergies that it held.
        workers: How many processes answer.
        api_key: The secret that callers must send. Other users can see a flag: set the variable.
        allow_host: A name that the server is reached by, such as a proxy's.
        allow_origin: Another site whose pages may call the API, such as https://example.org.
    """
    hosts = tuple(name.lower() for name in allow_host or ())
    origins = tuple(allow_origin or ())
    settings = Settings(model, database, host, port, workers, api_key, hosts, origins, new_database)
    with suppress(KeyboardInterrupt):
        server.serve(settings, lambda url: tell(f"Serving {model} at {url} (Ctrl+C stops it)."))
