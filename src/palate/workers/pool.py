"""What any workers can do, and how this process does it alone."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from palate.errors import PalateError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Needs:
    """What one call uses."""

    threads: int = 1
    gpu: bool = False


LITTLE = Needs()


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
        self, function: Callable[[S, T], R], shared: S, items: Iterable[T], needs: Needs = LITTLE
    ) -> Iterator[tuple[T, R | PalateError]]:
        """Each item with its result or its error, in any order. For a few long calls."""
        return ((item, result_or_error(function, shared, item)) for item in items)


def result_or_error(function: Callable[[S, T], R], shared: S, item: T) -> R | PalateError:
    try:
        return function(shared, item)
    except PalateError as error:
        return error
