"""Calls as tasks on a running Ray cluster."""

import logging
import math
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from itertools import islice
from typing import Any, TypeAlias

import ray
from ray.exceptions import RayError, RayTaskError
from threadpoolctl import threadpool_limits

from palate.errors import PalateError
from palate.workers.pool import ONE_THREAD, Needs, R, S, T, Workers, result_or_error

Reference: TypeAlias = "ray.ObjectRef[Any]"

RETRIES = 3
"""Of a call whose worker died."""
THREADS_A_CPU = 2
"""A training's threads are often idle, so two share a CPU."""
WORKER_VARIABLES = {
    "OMP_WAIT_POLICY": "PASSIVE",  # Idle threads sleep, and do not spin.
    "MALLOC_MMAP_MAX_": "0",  # glibc keeps one step's memory for the next.
    "MALLOC_TRIM_THRESHOLD_": str(10**11),
}
AHEAD = 2
"""Calls in flight for each CPU, so that a worker's next is waiting when it ends one."""

PATIENCE_SECONDS = 10
CONNECT_WAIT = "RAY_gcs_server_port_wait_time_s"
"""Unset, Ray would try a port where something else listens 20 times, for 40 s each."""


@dataclass(frozen=True)
class SharedObject:
    """Wraps the reference to what calls share, or Ray would deserialise it for each call."""

    reference: Reference
    version: str


class Cluster(Workers):
    def __init__(self) -> None:
        self._sent: tuple[object, SharedObject] | None = None
        self._pending: set[Reference] = set()
        self._closed = False

    def gpus(self) -> int:
        return _count("GPU")

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        calls = map(self._starter(function, shared, ONE_THREAD), items)
        waiting = deque(islice(calls, AHEAD * max(1, _count("CPU"))))
        while waiting:
            result = _collect(self._first_to_end([waiting.popleft()]))
            if isinstance(result, PalateError):
                raise result
            waiting.extend(islice(calls, 1))
            yield result

    def as_completed(
        self,
        function: Callable[[S, T], R],
        shared: S,
        items: Iterable[T],
        needs: Needs = ONE_THREAD,
    ) -> Iterator[tuple[T, R | PalateError]]:
        start = self._starter(function, shared, needs)
        waiting = {start(item): item for item in items}
        while waiting:
            call = self._first_to_end(list(waiting))
            yield waiting.pop(call), _collect(call)

    def close(self) -> None:
        """Stop the calls that nobody waits for any more."""
        self._closed = True
        for call in self._pending:
            ray.cancel(call, force=True)

    def _starter(
        self, function: Callable[[S, T], R], shared: S, needs: Needs
    ) -> Callable[[T], Reference]:
        self._check_open()
        if self._sent is None or self._sent[0] is not shared:
            self._sent = shared, SharedObject(ray.put(shared), version("palate"))
        stored = self._sent[1]
        largest = max((node["Resources"].get("CPU", 1) for node in ray.nodes()), default=1)
        task = ray.remote(
            num_cpus=min(math.ceil(needs.threads / THREADS_A_CPU), largest),
            num_gpus=int(needs.gpu),
            max_retries=RETRIES,
            runtime_env={"env_vars": WORKER_VARIABLES},
        )(_call)

        def start(item: T) -> Reference:
            call = task.remote(function, stored, item)
            self._pending.add(call)
            return call

        return start

    def _first_to_end(self, calls: list[Reference]) -> Reference:
        self._check_open()
        (call,), _ = ray.wait(calls)
        self._pending.remove(call)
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


def _call(function: Any, stored: SharedObject, item: Any) -> tuple[Any, list[logging.LogRecord]]:
    """Runs on a worker."""
    if stored.version != version("palate"):
        raise PalateError(f"It has palate {version('palate')}, not {stored.version}.")
    collector, logger = _RecordCollector(), logging.getLogger("palate")
    logger.handlers = [collector]
    logger.setLevel(logging.DEBUG)
    with threadpool_limits(1, "blas"):  # As in `Threads`: their number changes rounding.
        return result_or_error(function, _fetched(stored), item), collector.records


class _RecordCollector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.records: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        """Arguments and a traceback may not pickle. Formatting keeps both as text."""
        self.format(record)
        record.msg, record.args, record.exc_info = record.message, None, None
        self.records.append(record)


@lru_cache(maxsize=1)
def _fetched(stored: SharedObject) -> Any:
    return ray.get(stored.reference)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join a running cluster. A connection that the caller made is used and left open."""
    if address != "auto":
        _check_address(address)
    if ray.is_initialized():
        if address not in ("auto", ray.get_runtime_context().gcs_address):
            raise PalateError("This process is connected to Ray already. Give ray='auto'.")
        yield
        return
    with ExitStack() as stack:
        stack.callback(ray.shutdown)
        if CONNECT_WAIT not in os.environ:
            os.environ[CONNECT_WAIT] = "1"
            stack.callback(os.environ.pop, CONNECT_WAIT)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RayError) as error:
            raise PalateError(
                f"Cannot use Ray at {address!r}: {str(error).rstrip('.')}. Run this on a node of "
                "a cluster, which `ray start --head` starts."
            ) from error
        yield


def _check_address(address: str) -> None:
    if address == "local":
        raise PalateError("palate does not start Ray. Run `ray start --head`, then give 'auto'.")
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise PalateError(f"A Ray address is 'auto' or HOST:PORT, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), PATIENCE_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise PalateError(
            f"No Ray answers at {address} ({error}). Give the address that `ray start --head` "
            "printed."
        ) from error
