"""The interface of all workers, and those of this process: one at a time, or threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from palate.errors import PalateError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

ROUND = 4
"""Items for each thread between two yields. The caller's own code gets BLAS as it left it."""
_BLAS_LOCK = Lock()
"""The limit is the whole process's, so two callers would restore each other's."""


@dataclass(frozen=True)
class Needs:
    """What one call uses."""

    threads: int = 1
    gpu: bool = False


ONE_THREAD = Needs()


class Workers:
    """Both methods call `function(shared, item)` for each item.

    On a cluster, `shared` is sent once and kept by each worker, with whatever it caches. Its numpy
    arrays are read-only there. `function` may be called twice for an item whose worker died.
    """

    def gpus(self) -> int | None:
        """How many the cluster has. None if there is no cluster."""
        return None

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        """The results in order. Only a few items are taken ahead of the last result given."""
        return (function(shared, item) for item in items)

    def as_completed(
        self,
        function: Callable[[S, T], R],
        shared: S,
        items: Iterable[T],
        needs: Needs = ONE_THREAD,
    ) -> Iterator[tuple[T, R | PalateError]]:
        """Each item with its result or its error, in any order. For a few long calls."""
        return ((item, result_or_error(function, shared, item)) for item in items)


def result_or_error(function: Callable[[S, T], R], shared: S, item: T) -> R | PalateError:
    try:
        return function(shared, item)
    except PalateError as error:
        return error


class Threads(Workers):
    """As many threads as BLAS would use, for work that numpy does outside the GIL."""

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        call, items = partial(function, shared), iter(items)
        blas = ThreadpoolController().select(user_api="blas")
        threads = max((library["num_threads"] for library in blas.info()), default=1)
        size = 1  # The first item goes alone, so that `shared` fills its caches once.
        with ThreadPoolExecutor(threads) as pool:
            while some := list(islice(items, size)):
                with _BLAS_LOCK, blas.limit(limits=1):
                    results = list(pool.map(call, some))
                yield from results
                size = ROUND * threads
