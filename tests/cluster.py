"""One Ray for all tests. A test file takes it with `pytest_plugins = ["tests.cluster"]`."""

import os
import secrets
import signal
from contextlib import suppress

import pytest


@pytest.fixture(scope="session")
def ray():
    """The address of a Ray with two workers, which listens on loopback and contacts nothing.

    Ray has no public setting that stops its API server from querying clouds' metadata services.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Or it looks for a public route.
        import ray

        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # Discovering a TPU would query them too.
            include_dashboard=False,
            log_to_driver=False,
            logging_level="error",
        )
        yield ray.get_runtime_context().gcs_address
        ray.shutdown()


@pytest.fixture
def killing(monkeypatch, tmp_path):
    """The first worker to have a result is killed before it can hand that back."""
    from palate.workers.cluster import Cluster

    starter, marker = Cluster._starter, tmp_path / "killed"

    def dying(function):
        def call(shared, item):
            result = function(shared, item)
            with suppress(FileExistsError):
                marker.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return call

    monkeypatch.setattr(Cluster, "_starter", lambda self, f, *rest: starter(self, dying(f), *rest))
    yield
    assert marker.exists()
