"""Events, their metrics and a rollback, on two workers with each kind of database."""

import re
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

import palate
from palate.store.merging import merged
from palate.store.store import Store
from palate.trained import folder
from tests.kitchen import group_of
from tests.programs import Server, eventually

MEANINGS = {"view": 0.2, "cook": "like", "unsave": "unlike", "scroll": "ignore"}


@pytest.fixture(scope="module")
def data(planted):
    """The planted likes as cooks, with Vic's one view and Rae's one star."""
    cooks = planted.interactions.select("user_id", "recipe_id", event=pl.lit("cook"))
    others = [
        {"user_id": "vic", "recipe_id": "cake-0", "event": "view", "date": "2024-01-01T12:00"},
        {"user_id": "rae", "recipe_id": "cake-0", "rating": 1, "date": "2024-01-01T12:00"},
    ]
    log = pl.concat([cooks, pl.DataFrame(others)], how="diagonal")
    return palate.read(recipes=planted.recipes, interactions=log, events=MEANINGS)


@pytest.fixture(scope="module")
def model(data):
    return palate.train(data, "als", settings={"dimensions": 3})


@pytest.fixture(scope="module")
def site(model, module_database, tmp_path_factory):
    """Shared, so each test has its own users."""
    path = tmp_path_factory.mktemp("site") / "model"
    model.save(path)
    with Server(path, "--database", module_database, "--workers", 2) as server:
        server.folder, server.database = path, module_database
        yield server


@pytest.fixture
def learned(site, data):
    """What the next training would have of a user: each recipe's opinion and weight."""
    store = Store(site.database)

    def learned(user):
        rows = merged(data, store).interactions.filter(user_id=user)
        return {
            recipe: (opinion, weight and round(weight, 4))
            for recipe, opinion, weight in rows["recipe_id", "opinion", "weight"].rows()
        }

    yield learned
    store.database.close()


def event(user, recipe, name, **more):
    return {"user_id": user, "recipe_id": recipe, "event": name, **more}


def send(site, body):
    response = site.post("/v1/feedback", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def scores(site, **query):
    recipes = site.ask("recommendations", discovery=0, **query)["recipes"]
    return {recipe["recipe_id"]: recipe["score"] for recipe in recipes}


def is_served(site, version):
    """By both workers."""
    return site.log.count(f"Now serving {version}") == 2


def test_views_alone_give_a_personal_list(site):
    viewed = [f"curry-{number}" for number in range(8)]
    assert send(site, [event("ada", each, "view") for each in viewed])["recorded"] == 8
    answer = site.ask("recommendations", user="ada", k=5, discovery=0)
    ids = [recipe["recipe_id"] for recipe in answer["recipes"]]
    assert (set(map(group_of, ids)), answer["notes"]) == ({"curry"}, [])
    assert set(ids).isdisjoint(viewed)
    assert not any("liked" in recipe["reason"].split()[:2] for recipe in answer["recipes"])
    assert palate.load(site.folder).recommend("ada", k=5, discovery=0).ids == ids
    (batch,) = palate.load(site.folder).recommend_all(users=["ada"], k=5, discovery=0)
    assert batch.ids == ids


def test_a_retry_counts_once_and_a_repeat_adds_up(site, learned):
    batch = [
        event("bo", "cake-1", "view", event_id="a"),
        event("bo", "cake-1", "view", event_id="b"),
        *(event("bo", "cake-2", "view", date=f"2024-05-0{day}T10:00:00Z") for day in (1, 2, 3)),
        event("bo", "cake-2", "view", date="2024-05-01T12:00:00+02:00"),  # The first again.
        event("bo", "cake-3", "print", weight=0.6, event_id="c"),
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: send(site, each), [batch, batch[::-1]] * 3))
    assert len(site.get("/v1/users/bo").json()["events"]) == 6
    assert learned("bo") == {"cake-1": (0, 0.36), "cake-2": (0, 0.488), "cake-3": (1, 0.6)}
    weights = {"cake-1": 0.36, "cake-2": 0.488, "cake-3": 0.6}
    assert scores(site, user="bo") == pytest.approx(scores(site, weights=weights), abs=1e-4)


def test_events_count_in_the_order_of_their_dates(site, learned):
    send(site, event("cy", "cake-1", "unsave", date="2024-05-02T00:00:00Z"))
    send(site, event("cy", "cake-1", "cook", date="2024-05-01T00:00:00Z"))
    pair = {"user_id": "cy", "recipe_id": "cake-2"}
    send(site, pair | {"rating": 5, "date": "2024-05-02T00:00:00Z"})
    send(site, pair | {"rating": 1, "date": "2024-05-01T00:00:00Z"})
    assert learned("cy") == {"cake-1": (0, 0), "cake-2": (1, None)}
    assert scores(site, user="cy") == scores(site, liked=["cake-2"], seen=["cake-1"])


def test_a_like_can_be_taken_back_and_given_again_on_one_day(site, learned):
    for name in ("cook", "unsave", "cook"):
        send(site, event("di", "cake-1", name))
    assert learned("di") == {"cake-1": (1, 1)}


def test_a_rating_outranks_a_later_event(site, learned):
    before = scores(site, user="rae")
    send(site, {"user_id": "ed", "recipe_id": "cake-0", "rating": 1})
    send(site, [event(user, "cake-0", "cook") for user in ("ed", "rae")])
    assert learned("ed") == learned("rae") == {"cake-0": (-1, None)}
    assert scores(site, user="ed") == scores(site, disliked=["cake-0"])
    assert scores(site, user="rae") == before


def test_an_event_that_training_had_is_not_counted_again(site, learned):
    before = scores(site, user="vic")
    send(site, event("vic", "cake-0", "view", date="2024-01-01T12:00:00Z"))
    assert learned("vic") == {"cake-0": (0, 0.2)}
    assert scores(site, user="vic") == pytest.approx(before, abs=1e-4)
    send(site, event("vic", "cake-0", "view", date="2024-01-02T12:00:00Z"))
    assert learned("vic") == {"cake-0": (0, 0.36)}
    assert scores(site, user="vic") != pytest.approx(before, abs=1e-4)


def test_a_batch_says_what_it_skipped(site, learned):
    batch = [
        event("fay", "no-such", "view"),
        event("fay", "cake-1", "View"),
        event("fay", "cake-2", "scroll"),
        event("fay", "cake-3", "veiw"),
    ]
    answer = send(site, batch)
    assert (answer["recorded"], [each[0] for each in answer["skipped"]]) == (1, ["0", "2", "3"])
    assert learned("fay") == {"cake-1": (0, 0.2)}
    assert send(site, batch[:1])["recorded"] == 0
    assert [site.post("/v1/feedback", json=batch[n]).status_code for n in (0, 3)] == [404, 422]


def test_a_malformed_batch_is_refused_whole(site, learned):
    good = event("gil", "cake-1", "view")
    for wrong in ({"weight": 2}, {"liked": True}, {"date": "0001-01-01T00:00:00+05:00"}):
        assert site.post("/v1/feedback", json=[good, good | wrong]).status_code == 422
    for size in (0, 1001):
        assert site.post("/v1/feedback", json=[good] * size).status_code == 422
    assert learned("gil") == {}


def test_events_go_when_withdrawn_and_with_their_user(site, learned):
    send(site, [event("hal", recipe, "view") for recipe in ("cake-1", "cake-2")])
    site.delete("/v1/feedback", params={"user_id": "hal", "recipe_id": "cake-1"})
    assert learned("hal") == {"cake-2": (0, 0.2)}
    site.delete("/v1/users/hal").raise_for_status()
    assert learned("hal") == {}


def test_metrics_tell_how_a_version_does(site, model):
    model.save(site.folder)
    version = folder.versions(site.folder)[0]
    eventually(lambda: is_served(site, version))
    queries = [{"user": "curry-fan1", "k": 3}] * 3 + [{"user": "nobody", "k": 3}]
    queries += [{"user": "cake-fan1", "among": ["salad-1"]}]
    answers = [site.ask("recommendations", **query) for query in queries]
    first, second, *_ = lists = [answer["list_id"] for answer in answers]
    assert ({answer["version"] for answer in answers}, len(set(lists))) == ({version}, 5)
    for recipe in ("cake-1", "cake-1", "cake-2"):
        send(site, event("ivy", recipe, "cook", list_id=first))
    send(site, event("ivy", "cake-3", "view", list_id=second))
    send(site, event("ivy", "cake-4", "cook", list_id="made-up.1"))

    text = site.get("/metrics").text
    figures = {
        (sample.name, sample.labels.get("kind")): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.labels.get("version") == version
    }
    shown = {recipe["recipe_id"] for answer in answers for recipe in answer["recipes"]}
    assert figures["palate_lists_total", "all"] == 5
    for kind in ("liked", "popular", "short"):
        assert figures["palate_list_share", kind] == 1 / 5
    assert figures["palate_catalogue_shown_share", None] == pytest.approx(len(shown) / 72)
    assert "made-up" not in text


def test_a_running_service_follows_a_rollback(site, data, run):
    good = site.ids(user="salad-fan2")
    palate.train(data, "popularity").save(site.folder)
    eventually(lambda: is_served(site, folder.versions(site.folder)[0]))
    assert site.ids(user="salad-fan2") != good
    site.delete("/v1/users/salad-fan3").raise_for_status()
    site.ask("recipes", recipes=[{"recipe_id": "soup", "name": "Soup"}])

    status, _, messages = run("rollback", site.folder)
    assert status == 0
    eventually(lambda: is_served(site, re.search(r"version-\w+", messages)[0]))
    assert site.ids(user="salad-fan2", exclude=["soup"]) == good
    assert site.ids(among=["soup"]) == ["soup"]
    assert site.ids(user="salad-fan3") == site.ids(user="nobody")
    assert "salad-fan3" not in palate.load(site.folder, database=False).users
    site.delete("/v1/recipes/soup")


def test_a_like_of_a_table_without_events_can_be_taken_back(planted, tmp_path):
    likes = planted.interactions.select("user_id", "recipe_id")
    user, recipe = likes.row(0)
    palate.train(palate.read(recipes=planted.recipes, interactions=likes), "als").save(tmp_path)
    with Server(tmp_path, "--database", tmp_path.with_suffix(".db")) as server:
        assert recipe in scores(server, user=user, repeats=True, k=100)
        send(server, event(user, recipe, "unlike"))
        assert recipe not in scores(server, user=user, repeats=True, k=100)
