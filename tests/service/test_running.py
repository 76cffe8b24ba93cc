import json
import resource
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import anyio
import httpx
import pytest

from palate import PalateError
from palate.service.app import create_app
from palate.service.routes import plans
from palate.service.server import _listening
from palate.service.settings import MOST_PLANS, Settings
from palate.store import tables
from palate.store.records import Restrictions
from palate.store.store import Store
from palate.trained.folder import POINTER
from tests.kitchen import catalogue_of
from tests.programs import PATIENCE_SECONDS, Server, eventually


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def test_two_workers_see_each_write_and_none_is_lost_to_a_kill(demo_folder, demo_model, database):
    recipes = catalogue_of(demo_model).ids[:8]

    def cook(user):
        for recipe in recipes:
            server.ask("feedback", user_id=user, recipe_id=recipe, liked=True)
            assert server.ids(user=user, among=[recipe]) == []
        server.ask("recipes", recipes=[{"recipe_id": user, "name": "Soup"}])
        assert server.ids(among=[user]) == [user]

    users = [f"cook-{number}" for number in range(4)]
    with Server(demo_folder, "--database", database, "--workers", 2) as server:
        with ThreadPoolExecutor() as pool:
            list(pool.map(cook, users))
        counted = 'palate_request_seconds_count{operation="feedback",status="200"} 32.0'
        eventually(lambda: counted in server.get("/metrics").text)
        server.process.kill()  # The workers must not keep the port without their supervisor.
        eventually(lambda: is_free(server.base_url.port))
        server.kill()
    store = Store(database)
    assert all(store.user(user).opinions == dict.fromkeys(recipes, 1) for user in users)
    assert len(store.changes().added) == len(users)
    store.database.close()


@contextmanager
def steady_requests(server):
    done = Event()

    def ask():
        while not done.is_set():
            server.ids(liked=["beef-lasagne"])

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask)
        try:
            yield
        finally:
            done.set()
        asking.result()


def saved(folder):
    return {"status": "ok", "version": json.loads((folder / POINTER).read_text())["version"]}


def test_a_new_model_is_taken_up_and_a_damaged_one_is_not(demo_model, planted, tmp_path):
    folder = tmp_path / "model"
    demo_model.save(folder)
    with Server(folder) as server, steady_requests(server):
        server.ask("feedback", user_id="ann", recipe_id="beef-lasagne", liked=True)
        stale = saved(folder) | {"status": "stale"}
        (folder / POINTER).write_text("{")
        eventually(lambda: server.get("/readyz").json() == stale)
        assert "damaged" in server.log
        demo_model.with_recipes(planted).save(folder)
        eventually(lambda: server.get("/readyz").json() == saved(folder))
        assert server.ids(among=["cake-1"]) == ["cake-1"]
        assert server.ids(user="ann") == server.ids(liked=["beef-lasagne"])

    assert (tmp_path / "model.sqlite").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="prlimit is Linux's")
def test_a_full_disk_refuses_writes_until_there_is_room_and_loses_none(demo_folder, tmp_path):
    def like(user):
        body = {"user_id": user, "recipe_id": "beef-lasagne", "liked": True}
        return server.post("/v1/feedback", json=body).status_code

    with Server(demo_folder, "--database", tmp_path / "db") as server:
        assert like("ann") == 200
        full = ((tmp_path / "db-wal").stat().st_size, resource.RLIM_INFINITY)
        roomy = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, full)
        assert like("bo") == 503
        assert server.ids(user="ann") == server.ids(liked=["beef-lasagne"])
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, roomy)
        assert like("cy") == 200
        server.kill()
    store = Store(tmp_path / "db")
    assert store.interactions()["user_id"].to_list() == ["ann", "cy"]
    store.database.close()


@pytest.fixture
def app(demo_folder, tmp_path):
    app = create_app(Settings(demo_folder, str(tmp_path / "db")))
    yield app
    app.state.worker.store.database.close()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def client(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")


@pytest.mark.anyio
async def test_slow_plans_queue_and_do_not_stall_lists(app, client, monkeypatch):
    released, make_plan = Event(), plans.make_plan
    monkeypatch.setattr(plans, "make_plan", lambda *given: released.wait() and make_plan(*given))

    async def plan():
        return await client.post("/v1/plans", json={"days": 1, "meals": "dinner"})

    async with anyio.create_task_group() as group:
        try:
            for _ in range(MOST_PLANS):
                group.start_soon(plan)
            with anyio.fail_after(PATIENCE_SECONDS):
                await anyio.wait_all_tasks_blocked()
                assert (await client.post("/v1/recommendations", json={})).status_code == 200
                assert (await plan()).status_code == 429
        finally:
            released.set()
    assert app.state.worker.plans == 0


@pytest.mark.anyio
async def test_a_saved_term_outlasts_the_last_recipe_that_has_it(app, client):
    app.state.worker.store.restrict("ann", Restrictions(avoid=("frobnitz",)))
    path, both = "/v1/users/ann/restrictions", ["frobnitz", "milk"]
    assert (await client.put(path, json={"avoid": both})).status_code == 200
    for route, body in (("recommendations", {}), ("plans", {"days": 1, "meals": "dinner"})):
        answer = await client.post(f"/v1/{route}", json={"user": "ann", **body})
        assert sorted(answer.json()["avoided"]) == both
    typed = await client.post("/v1/recommendations", json={"avoid": "frobnitz"})
    assert typed.status_code == 422


@pytest.mark.anyio
async def test_a_retired_recipe_may_be_named_after_training_has_left_it_out(app, client):
    async def ask(route, **body):
        return await client.post(f"/v1/{route}", json=body)

    app.state.worker.store.retire("gone")
    plain = await ask("recommendations", liked=["beef-lasagne"])
    gone = {"exclude": ["gone"], "weights": {"gone": 0.2}}
    named = await ask("recommendations", liked=["gone", "beef-lasagne"], **gone)
    assert named.status_code == 200
    assert named.json() | {"list_id": ""} == plain.json() | {"list_id": ""}
    plan = await ask("plans", days=1, meals="dinner", disliked="gone", exclude="gone")
    assert plan.status_code == 200
    assert (await ask("feedback", user_id="ann", recipe_id="gone", rating=5)).status_code == 200
    assert "is retired" in (await ask("similar", recipe="gone")).text
    assert "is retired" in (await client.get("/v1/recipes/gone")).text
    assert (await ask("recommendations", liked=["999"])).status_code == 422


@pytest.mark.anyio
async def test_the_overview_follows_the_catalogue(client):
    assert (await client.get("/v1/catalogue")).json()["recipes"] == 200
    await client.delete("/v1/recipes/beef-lasagne")
    assert (await client.get("/v1/catalogue")).json()["recipes"] == 199


@pytest.mark.anyio
async def test_a_body_that_stalls_is_given_up_on(client, monkeypatch):
    async def stalling():
        yield b'{"user"'
        await anyio.sleep_forever()

    monkeypatch.setattr("palate.service.guard.BODY_SECONDS", 0.05)
    response = await client.post("/v1/recommendations", content=stalling())
    assert response.status_code == 408


def test_a_stalled_client_does_not_keep_the_server_from_stopping(demo_folder):
    with (
        Server(demo_folder) as server,
        socket.create_connection(("127.0.0.1", server.base_url.port)) as stalled,
    ):
        head = "POST /v1/feedback HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
        stalled.sendall(f"{head}Expect: 100-continue\r\n\r\n{{".encode())
        assert b"100" in stalled.recv(99)
        server.process.terminate()
        assert server.process.wait(PATIENCE_SECONDS) in (0, -signal.SIGTERM)


def test_connections_send_without_delay(demo_folder):
    with (
        _listening(Settings(demo_folder, port=0)) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_one_of_several_workers_never_makes_a_database(demo_folder, tmp_path):
    with pytest.raises(PalateError, match="no database"):
        create_app(Settings(demo_folder, str(tmp_path / "db"), workers=2))


@pytest.mark.anyio
async def test_no_list_is_given_without_the_saved_restrictions(app, client):
    with app.state.worker.store.database.writing() as connection:
        tables.users.drop(connection)
    assert (await client.post("/v1/recommendations", json={"user": "ann"})).status_code == 503
    assert (await client.get("/readyz")).status_code == 503
