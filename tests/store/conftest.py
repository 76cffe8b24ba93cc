import pytest

from palate.store.store import Store


@pytest.fixture
def store(database):
    store = Store(database, create=True)
    yield store
    store.database.close()
