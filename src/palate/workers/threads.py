"""Calls on this process's threads, for work that numpy does outside the interpreter's lock."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from threading import Lock

from threadpoolctl import ThreadpoolController

from palate.workers.pool import R, S, T, Workers

ROUND = 4
"""Items for each thread between two yields. The caller's own code gets BLAS as it left it."""
_TURN = Lock()
"""The limit is the whole process's, so two callers would restore each other's."""


class Threads(Workers):
    """As many as BLAS would use. Each takes whole items, as BLAS speeds up only the products."""

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        call, items = partial(function, shared), iter(items)
        blas = ThreadpoolController().select(user_api="blas")
        threads = max((library["num_threads"] for library in blas.info()), default=1)
        size = 1  # The first item goes alone, so that `shared` fills its caches once.
        with ThreadPoolExecutor(threads) as pool:
            while some := list(islice(items, size)):
                with _TURN, blas.limit(limits=1):
                    results = list(pool.map(call, some))
                yield from results
                size = ROUND * threads
