from dataclasses import asdict
from urllib.parse import quote

import pytest

STEW = {
    "recipe_id": "new/stew",
    "name": "Quokkaberry Chickpea Curry",
    "ingredients": ["400 g chickpeas", "1 tsp garam masala", "50 g peanuts"],
}


def test_http_and_python_give_the_same_answer(server, demo_model):
    query = {
        "user": demo_model.users[0],
        "k": 7,
        "avoid": ["peanut"],
        "with": ["onion"],
        "tag": None,
    }
    for health in (0.5, 0.9, 0.9):  # In a thread, on the event loop, and remembered.
        query["health"] = health
        expected = [asdict(recipe) for recipe in demo_model.recommend(**query)]
        served = server.ask("recommendations", **query)["recipes"]
        assert served == [row | {"score": pytest.approx(row["score"])} for row in expected]


def test_pages_follow_one_another(server, demo_model):
    query = {"user": demo_model.users[0], "course": ["no-dessert"], "discovery": 0.7}
    first = server.ask("recommendations", **query, k=25, exclude=["gone"])
    second = server.ask("recommendations", **query, k=25, offset=first["next_offset"])
    found = [row["recipe_id"] for row in first["recipes"] + second["recipes"]]
    assert found == demo_model.recommend(**query, k=50).ids
    assert "'gone'" in first["notes"][0]
    assert server.ask("recommendations", **query, k=100, offset=150)["next_offset"] is None


@pytest.mark.parametrize(
    ("said", "field"),
    [({"rating": 5}, "liked"), ({"rating": 3}, "seen"), ({"liked": False}, "disliked")],
)
def test_feedback_counts_from_the_next_request(server, user, said, field):
    first = server.ids(user=user)[0]
    server.ask("feedback", user_id=user, recipe_id=first, **said)
    assert first not in server.ids(user=user)
    assert server.ids(user=user) == server.ids(**{field: [first]})
    server.delete("/v1/feedback", params={"user_id": user, "recipe_id": first})
    assert server.ids(user=user)[0] == first


def test_the_request_overrides_the_store_which_overrides_the_model(server, demo_model):
    user = demo_model.users[1]
    trained_on = server.get(f"/v1/users/{user}").json()["trained_on"]
    liked = next(recipe for recipe, opinion in trained_on.items() if opinion == 1)
    query = {"user": user, "among": [liked], "repeats": True}
    assert server.ids(**query) == [liked]
    server.ask("feedback", user_id=user, recipe_id=liked, rating=1)
    assert server.ids(**query) == []
    assert server.ids(**query, liked=[liked]) == [liked]


def test_a_deleted_user_is_a_stranger(server, demo_model):
    user = demo_model.users[2]
    server.ask("feedback", user_id=user, recipe_id="beef-lasagne", liked=True)
    assert server.delete(f"/v1/users/{user}").status_code == 204
    data = server.get(f"/v1/users/{user}").json()
    assert (data["feedback"], data["trained_on"]) == ([], {})
    assert server.ids(user=user) == server.ids()


def test_saved_restrictions_apply_to_every_answer(server, user):
    server.ids(user=user, course="main", avoid=[])  # This list must not be served again.
    server.restrict(user, avoid=["milk"])
    allowed = set(server.ids(avoid="milk", k=100, course="main"))
    asked = {"user": user, "course": "main", "avoid": []}
    plan = server.ask(
        "plans", user="guest", household=[user], days=2, meals="dinner", course="main"
    )
    for ids in (
        server.ids(**asked),
        server.ids("similar", recipe="beef-lasagne", **asked),
        server.ids("search", text="onion", **asked),
        [dish["recipe_id"] for dish in plan["dishes"]],
    ):
        assert set() < set(ids) <= allowed
    assert server.ask("recommendations", user=user, avoid="egg")["avoided"] == ["milk", "egg"]


def test_a_misspelt_allergen_is_not_saved(server, user):
    response = server.put(f"/v1/users/{user}/restrictions", json={"avoid": ["peenut"]})
    assert response.status_code == 422
    assert "peanut" in response.json()["detail"]


def test_a_phrase_is_saved_as_its_foods_or_not_at_all(server, user):
    path = f"/v1/users/{user}/restrictions"
    saved = server.put(path, json={"avoid": ["nut and egg allergy", "no mushrooms"]}).json()
    assert saved == {"diet": [], "avoid": ["nut", "egg", "mushrooms"]}
    assert server.ids(user=user, k=100) == server.ids(avoid=["nuts", "egg", "mushroom"], k=100)
    for phrase in ("milk and zzzz", "nuts but not almonds"):
        assert server.put(path, json={"avoid": [phrase]}).status_code == 422
    assert server.get(path).json() == saved


def test_restrictions_have_their_own_routes(server, user):
    path = f"/v1/users/{user}"
    server.restrict(user, avoid=["milk"])
    server.ask("feedback", user_id=user, recipe_id="beef-lasagne", liked=True)
    assert server.get(f"{path}/restrictions").json() == {"diet": [], "avoid": ["milk"]}
    for slip in ("/", "/feedback", "/restrictions/milk", "/restrictions/", "//restrictions"):
        assert server.get(path + slip).status_code == server.delete(path + slip).status_code == 404
    assert server.delete(f"{path}/restrictions").status_code == 204
    data = server.get(path).json()
    assert (data["restrictions"]["avoid"], len(data["feedback"])) == ([], 1)


@pytest.mark.parametrize("ending", ["/restrictions", "/"])
def test_any_id_can_be_addressed_with_its_slashes_escaped(server, user, ending):
    path = f"/v1/users/{quote(user + ending, safe='')}"
    server.put(f"{path}/restrictions", json={"avoid": ["egg"]}).raise_for_status()
    data = server.get(path).json()
    assert (data["user_id"], data["restrictions"]["avoid"]) == (user + ending, ["egg"])
    assert server.delete(path).status_code == 204
    assert server.get(f"{path}/restrictions").json()["avoid"] == []


def test_a_redirect_names_no_scheme(server):
    response = server.post("/v1/recommendations/?a=1", json={})
    assert (response.status_code, response.headers["location"]) == (307, "/v1/recommendations?a=1")


def test_a_recipe_is_added_screened_and_retired(server):
    assert server.ask("recipes", recipes=[STEW])["recipe_ids"] == ["new/stew"]
    assert server.ids("search", text="quokka chickpeas") == ["new/stew"]
    assert server.ids(among=["new/stew"], avoid="nuts") == []
    assert server.get("/v1/recipes/new/stew").json()["ingredients"] == STEW["ingredients"]
    for _ in range(2):
        assert server.delete("/v1/recipes/new/stew").status_code == 204
    assert server.ids(among=["new/stew"]) == server.ids("search", text="quokka") == []
    assert server.get("/v1/recipes/new/stew").status_code == 404


def test_search_puts_names_before_ingredients(server):
    found = server.ask("search", text="LENTIL", k=50)["recipes"]
    by_name = ["lentil" in recipe["name"].lower() for recipe in found]
    assert by_name == sorted(by_name, reverse=True)
    assert set(by_name) == {True, False}
    assert server.ids("search", text="(*") == []


@pytest.mark.parametrize(
    ("route", "body", "status", "named"),
    [
        ("recommendations", {"profile": "profile.toml"}, 422, "profile"),
        ("recommendations", {"k": 101}, 422, "100"),
        ("recommendations", {"liked": ["a"] * 501}, 422, "500"),
        ("recommendations", {"user": "a\0"}, 422, "user"),
        ("similar", {"recipe": "?"}, 422, "No recipe"),
        ("plans", {"seconds": 11}, 422, "seconds"),
        ("feedback", {"user_id": "u", "recipe_id": "nope", "rating": 5}, 404, "nope"),
        ("feedback", {"user_id": "u", "recipe_id": "beef-lasagne"}, 422, "rating or liked"),
        ("feedback", {"user_id": "u", "recipe_id": "beef-lasagne", "rating": True}, 422, "stars"),
        ("recipes", {"recipes": [STEW | {"url": "javascript:alert(1)"}]}, 422, "url"),
    ],
)
def test_a_mistake_is_named(server, route, body, status, named):
    response = server.post(f"/v1/{route}", json=body)
    assert response.status_code == status
    assert named in response.json()["detail"]


def test_metrics_name_operations_and_never_users(server, user):
    server.get(f"/v1/users/{user}")
    metrics = server.get("/metrics").text
    assert 'operation="export_user",status="200"' in metrics
    assert user not in metrics
