import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import palate
from palate.cli import main
from tests import kitchen

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def demo_data():
    return palate.demo()


@pytest.fixture(scope="session")
def demo_model(demo_data):
    """A quick model of the bundled recipes."""
    return palate.train(demo_data, "mkcln", settings={"l2": 0.6, "epochs": 15}, device="cpu")


@pytest.fixture(scope="session")
def demo_folder(demo_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "model"
    demo_model.save(folder)
    return folder


@pytest.fixture(scope="session")
def planted():
    return kitchen.planted()


@pytest.fixture
def real_data():
    if "PALATE_DATA" not in os.environ:
        pytest.skip("PALATE_DATA does not name a folder of real data")
    return Path(os.environ["PALATE_DATA"])


@pytest.fixture
def run(capfd):
    """Runs the command line in this process, for its exit status, output and messages."""

    def run(*arguments):
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run
