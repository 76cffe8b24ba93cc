import os
import secrets
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import palate
from palate.cli import main
from tests import kitchen, programs

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
os.environ.pop("PALATE_DATABASE", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, a file's tests share a process. So do all that need Ray."""
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("ray" if "ray" in item.fixturenames else item.path.stem)
        )


@pytest.fixture(scope="session")
def demo_data():
    return palate.demo()


@pytest.fixture(scope="session")
def demo_model(demo_data):
    """A quick model of the bundled recipes."""
    return palate.train(demo_data, "mkcln", settings={"l2": 0.6, "epochs": 15}, device="cpu")


@pytest.fixture(scope="session")
def new_demo_folder(demo_model, tmp_path_factory):
    """A folder remembers its database, so none is shared."""

    def new():
        folder = tmp_path_factory.mktemp("demo") / "model"
        demo_model.save(folder)
        return folder

    return new


@pytest.fixture
def demo_folder(new_demo_folder):
    return new_demo_folder()


@pytest.fixture(scope="session")
def planted():
    return kitchen.planted()


@pytest.fixture(scope="session")
def cluster():
    with programs.postgresql() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """Where an empty database of each kind is."""
    return _new_database(request, tmp_path)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def module_database(request, tmp_path_factory):
    """The same, for a file's tests to share."""
    return _new_database(request, tmp_path_factory.mktemp("database"))


def _new_database(request, folder):
    if request.param == "sqlite":
        return f"sqlite:///{folder}/feedback.sqlite"
    url, name = request.getfixturevalue("cluster"), f"test_{secrets.token_hex(4)}"
    psycopg = pytest.importorskip("psycopg")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return url.replace("/postgres?", f"/{name}?")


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
