from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from icalendar import Calendar


class Home:
    def __init__(self, server, user):
        self.server, self.user = server, quote(user, safe="")
        self.id = server.ask("households", user_id=user, name="Ann")["household_id"]
        self("PATCH", people=4)
        self("POST", "/week", start="2027-03-01")

    def __call__(self, method="GET", path="", status=200, **body):
        response = self.server.request(method, f"/v1/households/{self.id}{path}", json=body)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    @property
    def week(self):
        return self()["week"]

    def mains(self, meal="dinner"):
        dishes = self.week["plan"]["dishes"]
        return {d["day"]: d["recipe_id"] for d in dishes if not d["side"] and d["meal"] == meal}

    def tick(self, item, week):
        fields = {"name": item["name"], "quantity": item["quantity"], "week_id": week["week_id"]}
        self("PUT", "/week/ticks", 204, **fields)


@pytest.fixture
def home(server, user):
    home = Home(server, user)
    home("PATCH", leftovers=0)
    home("POST", "/week", start="2027-03-01")
    return home


def changed(before, after):
    return {day for day in before if before[day] != after.get(day)}


def test_a_members_allergy_replaces_only_the_meals_that_it_must(home, server, user):
    before = home.mains()
    child = f"{home.user}-child"
    home("PATCH", f"/members/{child}", name="Mia", appetite=0.5)
    assert home.mains() == before
    server.patch(f"/v1/users/{child}/restrictions", json={"add": {"avoid": ["milk"]}})
    allowed = server.ids(avoid="milk", among=list(before.values()))
    must = {day for day, id_ in before.items() if id_ not in allowed}
    assert 0 < len(must) < 7
    assert changed(before, home.mains()) == must
    week = home.week
    served = sorted({dish["recipe_id"] for dish in week["plan"]["dishes"]})
    assert sorted(server.ids(avoid="milk", among=served, k=50)) == served
    assert sum("may have milk, so it is now" in text for text in week["changes"]) == len(must)
    assert home("DELETE", "/week/changes")["week"]["changes"] == []


def test_a_recipe_that_changes_is_retired_or_is_disliked_goes(home, server, user):
    before = home.mains()
    one, two, three, four = (
        server.get(f"/v1/recipes/{before[day]}").json() for day in (1, 2, 3, 4)
    )
    server.restrict(home.user, avoid=["lupin"])
    home("PATCH", "/week/meals/4/dinner", cooked=True)

    def post(recipe, *more):
        fields = {
            key: recipe[key]
            for key in (
                "recipe_id",
                "name",
                "course",
                "cuisine",
                "minutes",
                "servings",
                "instructions",
            )
        }
        lines = [*recipe["ingredients"], *more]
        server.ask("recipes", recipes=[fields | recipe["nutrients"] | {"ingredients": lines}])

    try:
        post(one, "50 g lupin flour")
        server.delete(f"/v1/recipes/{two['recipe_id']}")
        for recipe in (three, four):
            server.ask("feedback", user_id=user, recipe_id=recipe["recipe_id"], liked=False)
        after = home.mains()
    finally:
        post(one)
        post(two)
    assert changed(before, after) == {1, 2, 3, 4}
    assert 4 not in after  # It has been eaten, so nothing takes its place.
    assert [text.partition(", so")[0] for text in home.week["changes"][:3]] == [
        f"Monday dinner: {one['name']} may have lupin",
        f"Tuesday dinner: {two['name']} is no longer in the collection",
        f"Wednesday dinner: {three['name']} is not liked",
    ]


def test_preferences_keep_the_week_and_a_tick_stays_while_it_is_enough(home):
    before, week = home.mains(), home.week
    for item in week["plan"]["shopping"]:
        home.tick(item, week)
    home("PATCH", "/week/meals/2/dinner", pinned=True)
    fewer = home("PATCH", people=2, calories=1800)["week"]
    assert fewer["bought"] == [item["name"] for item in fewer["plan"]["shopping"]]
    more = home("PATCH", people=12, meals=["lunch", "dinner"])["week"]
    assert len(home.mains("lunch")) == 7
    assert "onion" in fewer["bought"]
    assert "onion" not in more["bought"]
    home("PATCH", meals=["lunch"])
    dishes = home("PATCH", meals=["dinner"])["week"]["plan"]["dishes"]
    assert (home.mains(), {dish["day"] for dish in dishes if dish["pinned"]}) == (before, {2})


def test_a_new_week_remembers_the_last_and_can_be_undone(home):
    before, week = home.mains(), home.week
    home.tick(week["plan"]["shopping"][0], week)
    home("PATCH", "/week/meals/1/dinner", cooked=True)
    home("PATCH", "/week/meals/7/dinner", pinned=True)
    view = home("POST", "/week", start="2027-03-08")
    assert set(home.mains().values()) & set(before.values()) == {before[7]}
    assert [(each["recipe_id"], each["cooked"]) for each in view["history"]] == [
        (id_, day == 1) for day, id_ in before.items()
    ]
    assert view["week"]["bought"] == []
    view = home("POST", "/week/undo")
    assert (home.mains(), view["history"]) == (before, [])
    assert view["week"]["bought"] == [week["plan"]["shopping"][0]["name"]]
    assert "no earlier week" in home("POST", "/week/undo", 422)["detail"]


def test_rerolls_and_pins_at_once_all_count_and_the_calendar_follows(home, server):
    def events():
        return Calendar.from_ical(server.get(f"/v1/households/{home.id}/week.ics").content).events

    before, old = home.mains(), events()[0]
    requests = [("POST", f"/week/meals/{day}/dinner/reroll", {}) for day in (1, 2)]
    requests += [("PATCH", f"/week/meals/{day}/dinner", {"pinned": True}) for day in (3, 4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda each: home(each[0], each[1], **each[2]), requests))
    assert changed(before, home.mains()) == {1, 2}
    assert {dish["day"] for dish in home.week["plan"]["dishes"] if dish["pinned"]} == {3, 4}
    new = events()[0]
    assert new["uid"] == old["uid"]
    assert new["sequence"] > old["sequence"]


def test_when_nothing_fits_the_week_says_why_and_later_recovers(home, server):
    week = home("PATCH", weekday_minutes=1)["week"]
    assert {dish["day"] for dish in week["plan"]["dishes"]} == {6, 7}
    assert '"weekday minutes 1" removed' in week["obstacles"][0]
    home("PATCH", weekday_minutes=None)
    assert len(home.mains()) == 7


def test_export_and_deletion(home, server):
    exported = server.get(f"/v1/users/{home.user}").json()["household"]
    assert exported["members"][0]["name"] == "Ann"
    assert len(exported["state"]["week"]["meals"]) == 7
    server.delete(f"/v1/users/{home.user}")
    home(status=404)


def test_a_device_that_is_behind_changes_nothing(home):
    before, week = home.mains(), home.week
    home("POST", f"/week/meals/1/dinner/reroll?recipe_id={before[1]}")
    after = home.mains()
    assert (
        "just changed"
        in home("POST", f"/week/meals/1/dinner/reroll?recipe_id={before[1]}", 422)["detail"]
    )
    assert home.mains() == after
    for _ in range(2):
        home("POST", "/week", start="2027-03-03", replaces=week["week_id"])
    home("POST", "/week/undo")
    assert home.mains() == after


def test_changes_that_are_taken_back_leave_the_week_as_it_was(home):
    home("PATCH", "/week/meals/2/dinner", cooked=True)
    before = home.week["plan"]
    home("PATCH", people=9)
    assert home("PATCH", people=4)["week"]["plan"] == before
    home("PATCH", weekday_minutes=1)
    home("PATCH", weekday_minutes=None)
    assert home.mains()[2] == next(
        dish["recipe_id"] for dish in before["dishes"] if dish["day"] == 2
    )


def test_pinned_leftovers_outlast_their_source_and_keep_their_weekday(home):
    home("PATCH", meals=["lunch", "dinner"], leftovers=3)
    dishes = home("POST", "/week", start="2027-03-01")["week"]["plan"]["dishes"]
    first, second, *_ = (dish for dish in dishes if dish["cooked_on"] and not dish["side"])
    home("PATCH", f"/week/meals/{first['day']}/lunch", pinned=True)
    for dish in (first, second):
        home("POST", f"/week/meals/{dish['cooked_on']}/dinner/reroll")
    lunches = home.mains("lunch")
    assert lunches[first["day"]] == first["recipe_id"]
    assert lunches[second["day"]] != second["recipe_id"]
    home("POST", "/week", start="2027-03-02")
    assert home.mains("lunch")[first["day"] - 1] == first["recipe_id"]
