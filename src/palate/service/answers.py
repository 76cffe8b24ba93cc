"""Lists as response bodies, and a cache of recent ones."""

from dataclasses import dataclass
from hashlib import blake2b

from anyio import to_thread
from cachetools import LRUCache
from pydantic import TypeAdapter

from palate.ranking.live import LiveModel
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import Query
from palate.ranking.results import Answer, Obstacle, RecipeChange, Recommendation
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


_ANSWER = TypeAdapter(AnswerBody)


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
    )
    return _ANSWER.dump_json(body)


class AnswerCache:
    """One model's recommendations, for the event loop alone.

    A list depends only on the query and on the store's rows for its user, which are read for
    every request and are part of the key. So a cached list is never out of date.
    """

    def __init__(self, model: TrainedModel, store: Store) -> None:
        self.live, self._store = LiveModel(Pipeline(model), store, warm=True), store
        self._bodies: LRUCache[bytes, bytes] = LRUCache(CACHE_BYTES, len)

    async def recommend(self, query: Query) -> bytes:
        """Quick work stays on the event loop, where it costs less than a change of thread."""
        live, store = self.live, self._store
        if store.database.is_local:
            stored = store.user(query.user)
        else:
            stored = await to_thread.run_sync(store.user, query.user)
        key = blake2b(ascii((vars(query), stored)).encode()).digest()
        if (body := self._bodies.get(key)) is not None:
            return body

        def answer() -> bytes:
            return body_of(Pipeline.recommend(*live.prepare(query, stored)))

        body = answer() if live.is_quick(query, stored) else await to_thread.run_sync(answer)
        if len(body) <= CACHE_BYTES:
            self._bodies[key] = body
        return body
