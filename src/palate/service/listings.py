"""Lists as response bodies, and the recent ones kept for when they are asked for again."""

from dataclasses import dataclass
from hashlib import blake2b

from anyio import to_thread
from cachetools import LRUCache
from pydantic import TypeAdapter

from palate.ranking.answer import Answer, Recommendation
from palate.ranking.live import Live
from palate.ranking.query import Query

REMEMBERED_BYTES = 32 << 20


@dataclass(frozen=True)
class Listing:
    recipes: list[Recommendation]
    avoided: tuple[str, ...]
    notes: tuple[str, ...]


_LISTING = TypeAdapter(Listing)


def body_of(answer: Answer) -> bytes:
    return _LISTING.dump_json(Listing(answer.recipes, answer.avoided, answer.notes))


class Listings:
    """One model's recommendations, for the event loop alone.

    A list depends only on the query and on the store's rows for its user, which are read for
    every request and are part of the key. So a remembered list is never out of date.
    """

    def __init__(self, live: Live) -> None:
        self.live = live
        self._bodies: LRUCache[bytes, bytes] = LRUCache(REMEMBERED_BYTES, len)

    async def recommend(self, query: Query) -> bytes:
        """Quick work stays on the event loop, where it costs less than a change of thread."""
        live, store = self.live, self.live.store
        if store.database.is_local:
            person = store.person(query.user)
        else:
            person = await to_thread.run_sync(store.person, query.user)
        key = blake2b(ascii((vars(query), person)).encode()).digest()
        if (body := self._bodies.get(key)) is not None:
            return body
        if live.is_quick(query, person):
            body = body_of(live.answer(query, person))
        else:
            body = body_of(await to_thread.run_sync(live.answer, query, person))
        if len(body) <= REMEMBERED_BYTES:
            self._bodies[key] = body
        return body
