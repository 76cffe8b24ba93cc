import secrets

import pytest

from tests.programs import Server


@pytest.fixture(scope="session")
def server(demo_folder, tmp_path_factory):
    """Shared, so a test makes its own user and retires what it adds."""
    with Server(demo_folder, "--database", tmp_path_factory.mktemp("store") / "db") as server:
        yield server


@pytest.fixture(scope="session")
def key():
    return secrets.token_hex()


@pytest.fixture(scope="session")
def keyed_server(demo_folder, tmp_path_factory, key):
    flags = ("--api-key", key, "--allow-origin", "https://app.example")
    with Server(
        demo_folder, "--database", tmp_path_factory.mktemp("store") / "db", *flags
    ) as server:
        yield server


@pytest.fixture
def user():
    return f"cook/{secrets.token_hex(4)}"
