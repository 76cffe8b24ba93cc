from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import anyio
import httpx
import pytest

from palate.ranking.folder import POINTER
from palate.service.app import create_app
from palate.service.routes import plans
from palate.service.settings import MOST_PLANS, Settings
from palate.store import tables
from palate.store.store import Store
from tests.programs import PATIENCE_SECONDS, Server, eventually


def test_two_workers_see_each_write_and_none_is_lost_to_a_kill(demo_folder, demo_model, database):
    recipes = demo_model.catalogue.ids[:8]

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
        server.kill()
    store = Store(database)
    assert all(store.person(user).opinions == dict.fromkeys(recipes, 1) for user in users)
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


def test_a_new_model_is_taken_up_and_a_damaged_one_is_not(demo_model, planted, tmp_path):
    folder = tmp_path / "model"
    demo_model.save(folder)
    with Server(folder) as server, steady_requests(server):
        server.ask("feedback", user_id="ann", recipe_id="beef-lasagne", liked=True)
        (folder / POINTER).write_text("{")
        eventually(lambda: server.get("/readyz").json() == {"status": "stale"})
        assert "damaged" in server.log
        demo_model.with_recipes(planted).save(folder)
        eventually(lambda: server.get("/readyz").json() == {"status": "ok"})
        assert server.ids(among=["cake-1"]) == ["cake-1"]
        assert server.ids(user="ann") == server.ids(liked=["beef-lasagne"])

    assert (tmp_path / "model.sqlite").exists()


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
    released, live_plan = Event(), plans.live_plan
    monkeypatch.setattr(plans, "live_plan", lambda *given: released.wait() and live_plan(*given))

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
async def test_no_list_is_given_without_the_saved_restrictions(app, client):
    with app.state.worker.store.database.writing() as connection:
        tables.users.drop(connection)
    assert (await client.post("/v1/recommendations", json={"user": "ann"})).status_code == 503
    assert (await client.get("/readyz")).status_code == 503
