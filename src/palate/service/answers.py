"""Lists as response bodies, and a cache of recent ones."""

from dataclasses import dataclass
from hashlib import blake2b

from anyio import to_thread
from cachetools import LRUCache
from pydantic import TypeAdapter

from palate.ranking.live import LiveModel
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import Query
from palate.ranking.results import Answer, Obstacle, RecipeChange, Recommendation, new_list_id
from palate.service.metrics import ListMetrics, Shown
from palate.service.settings import MOST_OFFSET
from palate.store.store import Store
from palate.trained.model import TrainedModel

CACHE_BYTES = 32 << 20


@dataclass(frozen=True)
class AnswerBody:
    recipes: list[Recommendation]
    avoided: tuple[str, ...]
    notes: tuple[str, ...]
    next_offset: int | None
    changes: tuple[RecipeChange, ...]
    understood: tuple[str, ...]
    obstacles: tuple[Obstacle, ...]
    version: str | None
    list_id: str


_ANSWER = TypeAdapter(AnswerBody)


@dataclass(frozen=True)
class _Cached:
    start: bytes
    """The body up to its list id, which is new each time."""
    shown: Shown


def body_of(answer: Answer) -> bytes:
    following = answer.next_offset if (answer.next_offset or 0) <= MOST_OFFSET else None
    body = AnswerBody(
        answer.recipes,
        answer.avoided,
        answer.notes,
        following,
        answer.changes,
        answer.understood,
        answer.obstacles,
        answer.version,
        answer.list_id,
    )
    return _ANSWER.dump_json(body)


class AnswerCache:
    """One model's recommendations, for the event loop alone.

    A list depends only on the query and on the store's rows for its user, which are read for
    every request and are part of the key. So a cached list is never out of date.
    """

    def __init__(self, model: TrainedModel, store: Store) -> None:
        self.live, self._store = LiveModel(Pipeline(model), store, warm=True), store
        self._bodies: LRUCache[bytes, _Cached] = LRUCache(CACHE_BYTES, lambda each: len(each.start))
        self.version = model.catalogue.version
        self._metrics = ListMetrics(model.catalogue)

    async def recommend(self, query: Query) -> bytes:
        """Quick work stays on the event loop, where it costs less than a change of thread."""
        live, store = self.live, self._store
        if store.database.is_local:
            stored = store.user(query.user)
        else:
            stored = await to_thread.run_sync(store.user, query.user)
        key = blake2b(ascii((vars(query), stored)).encode()).digest()

        def answer() -> _Cached:
            found = Pipeline.recommend(*live.prepare(query, stored, may_lag=True))
            start = body_of(found).removesuffix(f'{found.list_id}"}}'.encode())
            return _Cached(start, self._metrics.shown(found))

        if (cached := self._bodies.get(key)) is None:
            is_current = live.snapshot.changes.revision == stored.revision
            cached = answer() if live.is_quick(query, stored) else await to_thread.run_sync(answer)
            if is_current and len(cached.start) <= CACHE_BYTES:
                self._bodies[key] = cached
        self._metrics.count(cached.shown)
        return cached.start + f'{new_list_id(self.version)}"}}'.encode()
