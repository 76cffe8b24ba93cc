"""What one server process holds: the newest model that loads, and the store."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from pathlib import Path

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request

from palate.ranking.live import LiveModel
from palate.service.answers import AnswerCache
from palate.service.metrics import RELOADS
from palate.service.settings import Settings
from palate.store.link import remember, served_store
from palate.store.store import Store
from palate.trained.folder import POINTER
from palate.trained.model import TrainedModel

log = logging.getLogger(__name__)
WATCH_SECONDS = 0.5
RETRY_SECONDS = 10
"""A model that failed to load is tried again, as it may have been half copied."""


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.model
        self._pointer = _pointer_of(settings.model)
        """Of the model that is being served."""
        trained = TrainedModel.load(settings.model)
        # With several workers the supervisor creates the database, so a missing one is lost.
        self.store = open_store(settings, create=settings.workers == 1)
        self.answers = AnswerCache(trained, self.store)
        self.stale = False
        """True while the folder holds a model that cannot be loaded."""
        self.solver = CapacityLimiter(1)
        self.plans = 0

    @property
    def live(self) -> LiveModel:
        return self.answers.live

    @property
    def version(self) -> str | None:
        """As the pointer names it. None for a moment, if that was mended while it was read."""
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(self._pointer)["version"])
        return None

    async def watch(self) -> None:
        """Take up each newly saved model. Requests under way finish on the one they began with."""
        tried, retry_at = self._pointer, 0.0
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            pointer = _pointer_of(self._folder)
            if pointer != tried or (self.stale and time.monotonic() >= retry_at):
                await to_thread.run_sync(self._reload, pointer)
                tried, retry_at = pointer, time.monotonic() + RETRY_SECONDS

    def _reload(self, pointer: bytes) -> None:
        try:
            trained = TrainedModel.load(self._folder)
            self.answers = AnswerCache(trained, self.store)
            remember(self._folder, self.store, replace=False)  # The folder may be a new one.
        except Exception as error:  # Whatever is wrong with the new model, the old one works.
            log.error("Keeping the earlier model. %s", error)
            self.stale = True
        else:
            log.warning("Now serving %s of %s.", self.answers.version, self._folder)
            self._pointer, self.stale = pointer, False
        RELOADS.labels("failed" if self.stale else "loaded").inc()


def open_store(settings: Settings, *, create: bool) -> Store:
    """The server's database, which the model remembers from now on."""
    store = served_store(
        settings.model, settings.database, create=create, anew=settings.new_database
    )
    remember(settings.model, store)
    return store


def worker_of(request: Request) -> Worker:
    return request.app.state.worker


def _pointer_of(folder: Path) -> bytes:
    with suppress(OSError):
        return (folder / POINTER).read_bytes()
    return b""
