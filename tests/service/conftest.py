import secrets

import pytest

from tests.programs import Server


@pytest.fixture(scope="session")
def server(new_demo_folder):
    """Shared, so a test makes its own user and retires what it adds."""
    with Server(new_demo_folder()) as server:
        yield server


@pytest.fixture(scope="session")
def key():
    return secrets.token_hex()


@pytest.fixture(scope="session")
def keyed_server(new_demo_folder, key):
    flags = ("--api-key", key, "--allow-origin", "https://app.example")
    with Server(new_demo_folder(), *flags) as server:
        yield server


@pytest.fixture
def user():
    return f"cook/{secrets.token_hex(4)}"
