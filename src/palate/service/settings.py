"""How a server is set up, and its limits."""

from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from palate.errors import PalateError

MOST_BODY_BYTES = 1 << 20
MOST_RESULTS = 100
MOST_OFFSET = 900
MOST_NAMED_RECIPES = 500
"""In each of `liked`, `disliked`, `seen` and `exclude`."""
MOST_AMONG = 20_000
MOST_ADDED_RECIPES = 500
MOST_FEEDBACK = 1000
MOST_PLAN_SECONDS = 10
MOST_PLANS = 4
"""On one worker: one being solved, and the rest waiting."""
SHORTEST_KEY = 16
BODY_SECONDS = 10
"""The longest pause in a request's body."""
SHUTDOWN_SECONDS = 10
"""How long requests under way may take, once the server is told to stop."""


@dataclass(frozen=True)
class Settings:
    model: Path
    database: str | None = None
    """By default, the model's own."""
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    api_key: str | None = None
    allowed_hosts: tuple[str, ...] = ()
    """Names that the Host header may have, besides those of loopback."""
    allowed_origins: tuple[str, ...] = ()
    """Other sites whose pages may call the API."""
    new_database: bool = False
    """Serve even if the database is not the one that the model remembers."""

    def __post_init__(self) -> None:
        if self.workers < 1 or not 0 <= self.port < 1 << 16:
            raise PalateError("--workers must be 1 or more, and --port from 0 to 65535.")
        if self.api_key is None and not is_loopback(self.host):
            raise PalateError(
                f"Other machines could reach --host {self.host!r}, so it needs an API key. Set "
                f"PALATE_API_KEY to a secret of {SHORTEST_KEY} characters or more."
            )
        key = self.api_key
        if key is not None and not (len(key) >= SHORTEST_KEY and key.isascii()):
            raise PalateError(f"The API key must have {SHORTEST_KEY} ASCII characters or more.")
        for origin in self.allowed_origins:
            if not origin.startswith(("http://", "https://")) or origin.count("/") > 2:
                raise PalateError(f"--allow-origin takes https://HOST[:PORT], not {origin!r}.")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
