"""Calls as Ray tasks."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from itertools import islice
from typing import Any, TypeAlias

import ray
from ray.exceptions import RayError, RayTaskError
from threadpoolctl import threadpool_limits

from palate.errors import PalateError
from palate.workers.pool import LITTLE, Needs, R, S, T, Workers, result_or_error

Reference: TypeAlias = "ray.ObjectRef[Any]"

RETRIES = 3
"""Of a call whose worker died."""
THREADS_A_CPU = 2
"""A training's threads are often idle. They are told to sleep then, and not to spin."""
AHEAD = 2
"""Calls in flight for each CPU, so that a worker's next is waiting when it ends one."""


@dataclass(frozen=True)
class Parcel:
    """What all calls share. Ray would unpack a bare reference anew for each of them."""

    reference: Reference
    version: str


class Cluster(Workers):
    def __init__(self) -> None:
        self._sent: tuple[object, Parcel] | None = None
        self._flying: set[Reference] = set()
        self._closed = False

    def gpus(self) -> int:
        return _count("GPU")

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        calls = map(self._starter(function, shared, LITTLE), items)
        waiting = deque(islice(calls, AHEAD * max(1, _count("CPU"))))
        while waiting:
            result = _collect(self._first_to_end([waiting.popleft()]))
            if isinstance(result, PalateError):
                raise result
            waiting.extend(islice(calls, 1))
            yield result

    def as_completed(
        self, function: Callable[[S, T], R], shared: S, items: Iterable[T], needs: Needs = LITTLE
    ) -> Iterator[tuple[T, R | PalateError]]:
        start = self._starter(function, shared, needs)
        waiting = {start(item): item for item in items}
        while waiting:
            call = self._first_to_end(list(waiting))
            yield waiting.pop(call), _collect(call)

    def close(self) -> None:
        """Stop the calls that nobody waits for any more."""
        self._closed = True
        for call in self._flying:
            ray.cancel(call, force=True)

    def _starter(
        self, function: Callable[[S, T], R], shared: S, needs: Needs
    ) -> Callable[[T], Reference]:
        self._check_open()
        if self._sent is None or self._sent[0] is not shared:
            self._sent = shared, Parcel(ray.put(shared), version("palate"))
        parcel = self._sent[1]
        largest = max((node["Resources"].get("CPU", 1) for node in ray.nodes()), default=1)
        task = ray.remote(
            num_cpus=min(math.ceil(needs.threads / THREADS_A_CPU), largest),
            num_gpus=int(needs.gpu),
            max_retries=RETRIES,
            runtime_env={"env_vars": {"OMP_WAIT_POLICY": "PASSIVE"}},
        )(_call)

        def start(item: T) -> Reference:
            call = task.remote(function, parcel, item)
            self._flying.add(call)
            return call

        return start

    def _first_to_end(self, calls: list[Reference]) -> Reference:
        self._check_open()
        (call,), _ = ray.wait(calls)
        self._flying.remove(call)
        return call

    def _check_open(self) -> None:
        """Any call to Ray after its shutdown would start another, with all of its defaults."""
        if self._closed:
            raise RuntimeError("Results must be taken inside the `with workers(...)` block.")


def _count(resource: str) -> int:
    return int(ray.cluster_resources().get(resource, 0))


def _collect(call: Reference) -> Any:
    """A call's result or `PalateError`. What it logged is logged again here."""
    try:
        result, records = ray.get(call)
    except RayTaskError as error:
        cause = str(error).strip().splitlines()[-1]
        raise PalateError(f"A Ray worker could not do its work: {cause}") from error
    except RayError as error:
        return PalateError(
            f"Ray gave up on this work ({type(error).__name__}). Its workers died, which most "
            "often means that they ran out of memory."
        )
    for record in records:
        logger = logging.getLogger(record.name)
        if logger.isEnabledFor(record.levelno):
            logger.handle(record)
    return result


def _call(function: Any, parcel: Parcel, item: Any) -> tuple[Any, list[logging.LogRecord]]:
    """Runs on a worker."""
    if parcel.version != version("palate"):
        raise PalateError(f"It has palate {version('palate')}, not {parcel.version}.")
    keeper, logger = _Keeper(), logging.getLogger("palate")
    logger.handlers = [keeper]
    logger.setLevel(logging.DEBUG)
    with threadpool_limits(1, "blas"):  # As in `Threads`: their number changes rounding.
        return result_or_error(function, _unpacked(parcel), item), keeper.records


class _Keeper(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.records: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        """Arguments and a traceback may not pickle. Formatting keeps both as text."""
        self.format(record)
        record.msg, record.args, record.exc_info = record.message, None, None
        self.records.append(record)


@lru_cache(maxsize=1)
def _unpacked(parcel: Parcel) -> Any:
    return ray.get(parcel.reference)
