"""Starting a Ray on this machine, or joining one that runs."""

import logging
import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import ray
from ray.exceptions import RayError

from palate.errors import PalateError

PATIENCE_SECONDS = 10

log = logging.getLogger(__name__)


@contextmanager
def connected(address: str, **options: Any) -> Iterator[None]:
    """`options` go to `ray.init`. A connection that the caller made is used and left open."""
    if address not in ("local", "auto"):
        _check_address(address)
    if ray.is_initialized():
        if address not in ("auto", ray.get_runtime_context().gcs_address):
            raise PalateError("This process is connected to Ray already. Give ray='auto'.")
        yield
        return
    with ExitStack() as stack:
        # Whatever `log_to_driver` says, Ray prints its warnings on standard output.
        stack.enter_context(patch("ray._private.worker.print_to_stdstream", _log_lines))
        if address == "local":
            options |= stack.enter_context(_on_loopback())
        else:
            # At a port where something else listens, Ray would try 20 times, for 40 s each.
            stack.enter_context(_variables({"RAY_gcs_server_port_wait_time_s": "1"}))
        stack.callback(ray.shutdown)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (ConnectionError, RayError) as error:
            raise PalateError(
                f"Cannot use Ray at {address!r}: {str(error).rstrip('.')}. Run this on a node of "
                "the cluster, or give 'local'."
            ) from error
        yield


@contextmanager
def _on_loopback() -> Iterator[dict[str, Any]]:
    """Yields the options of a Ray that listens on loopback and contacts nothing."""
    # Without clusters, Ray does not look for the route to a public DNS server to learn its own
    # address. It reads the variable as it is imported: already here, and later in its children.
    switches = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        _variables(switches),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with no dashboard and no statistics, this server queries clouds' metadata services.
        patch("ray._private.node.Node.start_api_server"),
    ):
        # So would the discovery of a TPU.
        yield {"include_dashboard": False, "resources": {"TPU": 0}}


@contextmanager
def _variables(values: Mapping[str, str]) -> Iterator[None]:
    """Only these are put back. The caller's code runs meanwhile, and may set others."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def _check_address(address: str) -> None:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise PalateError(f"A Ray address is 'local', 'auto' or HOST:PORT, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), PATIENCE_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise PalateError(
            f"No Ray answers at {address} ({error}). Give the address that `ray start --head` "
            "printed, or 'local'."
        ) from error


def _log_lines(message: Mapping[str, Any], ignore_prefix: bool) -> None:
    for line in message["lines"]:
        log.warning("Ray: %s", line)
