"""Servers that are stuck, or set up unlike the default."""

import os
import secrets
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import polars as pl
import pytest

import palate
from palate.data.schema import RECIPES
from palate.store import database as connecting
from palate.store.database import UnavailableError, waiting_since
from palate.store.records import Restrictions
from palate.store.store import Store

psycopg = pytest.importorskip("psycopg")
NO_MILK = Restrictions(avoid=("milk", "phở"))


@pytest.fixture
def new_store(cluster):
    stores = []

    def new(options="", setting=None):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(cluster, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
            if setting:
                connection.execute(f"ALTER DATABASE {name} SET {setting}")
        stores.append(Store(cluster.replace("/postgres?", f"/{name}?"), create=True))
        return stores[-1]

    yield new
    for store in stores:
        store.database.close()


@pytest.fixture
def store(new_store, monkeypatch):
    """It gives up soon."""
    store = new_store()
    store.restrict("ann", NO_MILK)
    store.database.close()
    monkeypatch.setattr("palate.store.postgresql.WAIT_SECONDS", 0.5)
    monkeypatch.setattr(connecting, "_STALL_SECONDS", 0.2)
    return store


def test_a_locked_table_is_given_up_on_by_all_who_were_waiting(store):
    queued = copy_context()
    queued.run(waiting_since.set, time.monotonic())
    with psycopg.connect(store.database.name) as other:
        other.execute("LOCK TABLE palate_users")
        with pytest.raises(UnavailableError, match="lock timeout"):
            store.user("ann")
        with pytest.raises(UnavailableError, match="does not answer"):
            queued.run(store.user, "ann")
    assert store.user("ann").restrictions == NO_MILK


def test_a_paused_server_is_given_up_on(store):
    with store.database.reading() as connection:
        backend = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    with pytest.raises(UnavailableError, match="no answer"), store.database.reading() as connection:  # noqa: PT012
        os.kill(backend, signal.SIGSTOP)
        connection.exec_driver_sql("SELECT 1")
    os.kill(backend, signal.SIGCONT)
    assert store.user("ann").restrictions == NO_MILK


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_other_encodings(new_store, encoding):
    store = new_store(f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    store.restrict("zoë", NO_MILK)
    assert store.restrictions() == {"zoë": NO_MILK}
    assert store.user("李").restrictions == Restrictions()
    if encoding == "LATIN1":
        with pytest.raises(palate.PalateError, match="encoding lacks"):
            store.restrict("李", NO_MILK)
    else:
        store.restrict("李", NO_MILK)
        assert store.user("李").restrictions == NO_MILK


def test_additions_do_not_collide_whatever_the_default_isolation(new_store):
    store = new_store(setting="default_transaction_isolation = 'repeatable read'")
    table = palate.read(recipes=pl.DataFrame({"recipe_id": range(40), "name": "Pie"})).recipes
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda row: store.add_recipes(row, RECIPES.to_frame()), table.iter_slices(1)))
    assert sorted(each.revision for each in store.changes().added) == list(range(1, 41))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_gets_a_connection_of_its_own(new_store):
    def backend():
        with store.database.reading() as connection:
            return connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()

    store = new_store()
    parents = backend()
    if (child := os.fork()) == 0:
        try:
            os._exit(backend() == parents)
        finally:
            os._exit(2)
    assert (os.waitpid(child, 0)[1], backend()) == (0, parents)


def test_a_commit_waits_for_the_disk_whatever_the_default(new_store):
    with new_store(setting="synchronous_commit = off").database.reading() as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"
