"""Running the application on uvicorn.

A new worker cannot answer the supervisor until it has imported this module, and one that dies
meanwhile stalls the supervisor for `HUNG_SECONDS`. So the heavy imports are in the functions.
"""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits
from uvicorn.supervisors import Multiprocess

from palate.errors import PalateError
from palate.service.settings import SHUTDOWN_SECONDS, Settings

log = logging.getLogger(__name__)
SWITCH_SECONDS = 0.0002
"""numpy releases the GIL many times in one list. Beside a thread that is planning, it
would wait Python's default of 5 ms each time to get it back."""
HUNG_SECONDS = 10
RESTART_SECONDS = 2


def serve(settings: Settings, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the address once connections are accepted."""
    config = uvicorn.Config(
        partial(_application if settings.workers == 1 else _supervised, settings),
        factory=True,
        workers=settings.workers,
        ws="none",
        log_level="warning",
        access_log=False,  # Paths hold users' ids.
        server_header=False,
        proxy_headers=False,
        timeout_worker_healthcheck=HUNG_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    with _listening(settings) as listener:
        if settings.workers == 1:
            config.load()
            announce(_address(listener))
            uvicorn.Server(config).run([listener])
            return
        _prepare(settings)
        with TemporaryDirectory(prefix="palate-") as scratch:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = scratch
            announce(_address(listener))
            Multiprocess(config, sockets=[listener]).run()


def _prepare(settings: Settings) -> None:
    """A bad model or database is reported here, and not by each worker as it dies."""
    from palate.service.worker import open_store
    from palate.trained.model import TrainedModel

    TrainedModel.load(settings.model)
    open_store(settings, create=True).database.close()


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _application(settings: Settings) -> ASGIApp:
    from palate.service.app import create_app

    threadpool_limits(1, "blas")  # One request's products are too small to share out.
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # A full collection would stall requests to walk the imported modules.
    return create_app(settings)


def _supervised(settings: Settings) -> ASGIApp:
    """The application of one worker of several. uvicorn replaces a worker that exits."""
    Thread(target=_stop_after, args=[multiprocessing.parent_process()], daemon=True).start()
    try:
        return _application(settings)
    except PalateError as error:
        log.error("A worker cannot start yet. %s", error)
        time.sleep(RESTART_SECONDS)
        sys.exit(1)


def _stop_after(supervisor: BaseProcess) -> None:
    """The workers of a killed supervisor would keep its port from the next one."""
    supervisor.join()
    signal.raise_signal(signal.SIGTERM)


def _listening(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise PalateError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. Give "
            "another --port or --host."
        ) from error
    # Connections inherit this. asyncio sets it only on sockets that name TCP as their protocol,
    # and without it each body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
