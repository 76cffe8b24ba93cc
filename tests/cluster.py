"""One Ray for all tests. A test file takes it with `pytest_plugins = ["tests.cluster"]`."""

import os
import secrets
import signal
from contextlib import suppress

import pytest


@pytest.fixture(scope="session")
def ray():
    """The address of a Ray with two workers, on loopback."""
    from ray import get_runtime_context

    from palate.workers.connection import connected

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        with connected("local", num_cpus=2, num_gpus=0):
            yield get_runtime_context().gcs_address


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
