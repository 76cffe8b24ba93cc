from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import palate
from palate import PalateError, Plan, PlanQuery
from palate.planning.planner import make_plan
from palate.store.link import beside
from palate.store.records import Feedback, Restrictions
from palate.store.store import Store

DINNERS = {"meals": "dinner", "days": 3, "seconds": 30}


def ids(plan):
    return [dish.recipe_id for dish in plan.dishes]


def total(dishes, recipes, nutrient):
    return sum(recipes[dish.recipe_id][nutrient] * dish.servings for dish in dishes)


def test_every_slot_has_one_fitting_dish_and_nothing_repeats(week, recipes):
    mains = [dish for dish in week.dishes if not dish.side]
    meals = ("breakfast", "lunch", "dinner")
    assert [(d.day, d.meal) for d in mains] == [(day, m) for day in range(1, 8) for m in meals]
    assert len(set(ids(week))) == len(week.dishes)
    assert not {recipes[id_]["course"] for id_ in ids(week)} & {"dessert", "condiment"}
    assert {recipes[d.recipe_id]["course"] for d in mains if d.meal == "dinner"} <= {"main", "soup"}
    assert all(n == 1 for n in Counter(dish.day for dish in week.dishes if dish.side).values())
    assert {dish.servings for dish in week.dishes} <= {0.5, 1, 1.5, 2}
    dishes = [recipes[id_]["dish"] for id_ in ids(week) if recipes[id_]["dish"]]
    assert len(set(dishes)) == len(dishes)


def test_each_day_is_within_a_tenth_of_the_calories(week, recipes):
    for day in week.days:
        calories = total([dish for dish in week.dishes if dish.day == day.day], recipes, "calories")
        assert 1800 <= calories <= 2200
        assert (day.nutrients["calories"], day.on_target) == (pytest.approx(calories), True)


def test_the_week_meets_the_ranges(week, recipes):
    def per_kcal(nutrient):
        return total(week.dishes, recipes, nutrient) / total(week.dishes, recipes, "calories")

    assert 10 <= 400 * per_kcal("protein_g") <= 15
    assert 15 <= 900 * per_kcal("fat_g") <= 30
    assert week.goals[-1].value == pytest.approx(0.239 * per_kcal("sodium_mg"))
    assert [goal.status for goal in week.goals] == ["met"] * 7
    assert week.unmet == ()


def test_a_plan_survives_json(week):
    assert Plan.model_validate_json(week.model_dump_json()) == week


def test_dinners_get_their_share_of_the_day(demo_model):
    plan = palate.plan(demo_model, "u1", calories=2500, **DINNERS)
    assert all(900 <= day.nutrients["calories"] <= 1100 for day in plan.days)


def test_a_seed_gives_its_own_plan_every_time(demo_model, week):
    first, again = (palate.plan(demo_model, "u1", seed=1, seconds=30) for _ in range(2))
    assert first == again
    assert set(ids(first)) != set(ids(week))
    assert first.unmet == ()


def test_taste_alone_pleases_more(demo_model, week):
    assert palate.plan(demo_model, "u1", health=0).members[0].taste > week.members[0].taste


@settings(max_examples=8)
@given(
    avoid=st.lists(st.sampled_from(["milk", "egg", "gluten", "soy", "fish"]), max_size=2),
    sodium=st.sampled_from([600, 5000]),
    minutes=st.sampled_from([40, 500]),
    meat=st.integers(0, 2),
    seed=st.integers(0, 99),
)
def test_no_plan_breaks_a_filter(demo_model, recipes, avoid, sodium, minutes, meat, seed):
    limits = {"max": {"sodium_mg": sodium}, "max_minutes": minutes, "at_most": {"meat": meat}}
    plan = palate.plan(demo_model, "u2", avoid=avoid, days=2, seed=seed, **limits)
    served = [recipes[id_] for id_ in ids(plan)]
    tags = [{*recipe["contains"], *recipe["may_contain"]} for recipe in served]
    assert not any(found & set(avoid) for found in tags)
    assert sum("meat" in found for found in tags) <= meat
    assert all(r["sodium_mg"] <= sodium and r["minutes"] <= minutes for r in served)


def test_liked_recipes_are_allowed_and_disliked_ones_are_not(demo_model):
    pair = ["beef-lasagne", "lentil-lasagne"]
    plan = palate.plan(demo_model, liked=pair[0], disliked=pair[1], among=pair, **DINNERS)
    assert set(ids(plan)) == {pair[0]}


def test_the_weekday_limit_follows_the_start_date(demo_model):
    slow_and_quick = {"among": ["beef-lasagne", "spaghetti-carbonara"], "weekday_minutes": 45}
    friday = "2027-01-01"
    plan = palate.plan(demo_model, start=friday, meals="dinner", days=2, **slow_and_quick)
    assert ids(plan) == ["spaghetti-carbonara", "beef-lasagne"]
    assert [day.weekday for day in plan.days] == ["Friday", "Saturday"]


def test_a_quota_is_met(demo_model, recipes):
    plan = palate.plan(demo_model, "u1", at_least={"fish": 2}, **DINNERS)
    assert sum("fish" in recipes[id_]["contains"] for id_ in ids(plan)) >= 2
    assert plan.quotas[0].count >= 2


def test_a_pin_stays_and_its_day_is_filled_around_it(demo_model):
    pin = {"day": 2, "meal": "dinner", "recipe": "Beef Lasagne"}
    plan = palate.plan(demo_model, "u1", days=3, pins=[pin])
    pinned = [(d.day, d.meal, d.recipe_id) for d in plan.dishes if d.pinned]
    assert pinned == [(2, "dinner", "beef-lasagne")]
    assert plan.days[1].on_target


def test_a_plan_may_be_all_pins(demo_model):
    pin = {"day": 1, "meal": "dinner", "recipe": "beef-lasagne", "servings": 3, "side": "Tostones"}
    plan = palate.plan(demo_model, meals="dinner", days=1, pins=[pin])
    assert [(dish.servings, dish.side) for dish in plan.dishes] == [(3, False), (1, True)]
    assert plan.days[0].nutrients["calories"] == 3 * 647 + 317


@pytest.mark.parametrize("slot", [(1, "breakfast"), (4, "dinner")])
def test_a_reroll_changes_one_meal(demo_model, week, slot):
    def split(plan):
        rows = plan.table["day", "meal", "recipe_id", "servings"].rows()
        return [row for row in rows if row[:2] != slot], [row[2] for row in rows if row[:2] == slot]

    again = make_plan(demo_model, PlanQuery(user="u1").rerolling(week, *slot))
    (rest, old), (new_rest, new) = split(week), split(again)
    assert new_rest == rest
    assert old[0] not in new
    assert again.days[slot[0] - 1].on_target


def test_members_bring_their_restrictions_and_dislikes(demo_folder, recipes):
    store = Store(beside(demo_folder), create=True)
    store.restrict("u1", Restrictions(diet=("vegetarian",)))
    store.restrict("u2", Restrictions(avoid=("milk",)))
    model = palate.load(demo_folder)
    first = palate.plan(model, "u1", household="u2", avoid="soy", **DINNERS)
    assert not any({"meat", "milk", "soy"} & set(recipes[id_]["contains"]) for id_ in ids(first))
    assert (set(first.avoided), first.people) == ({"soy", "milk", "vegetarian"}, 2)
    for id_ in ids(first):
        store.record(Feedback.of_stars("u2", id_, 1, datetime.now(UTC)))
    second = palate.plan(model, "u1", household="u2", avoid="soy", **DINNERS)
    assert not set(ids(first)) & set(ids(second))


def test_the_odd_one_out_is_not_outvoted():
    groups = {"curry": "lentils", "stew": "beef"}
    rows = [
        {"recipe_id": f"{group}{n}", "course": "main", "ingredients": [food, f"spice{'x' * n}"]}
        for group, food in groups.items()
        for n in range(8)
    ]
    likes = [
        {"user_id": f"{group}-{user}", "recipe_id": f"{group}{n}"}
        for group in groups
        for user in range(8)
        for n in range(8)
        if n != user
    ]
    data = palate.read(recipes=pl.DataFrame(rows), interactions=pl.DataFrame(likes))
    model = palate.train(data, "mkcln", settings={"l2": 0.1, "epochs": 15}, device="cpu")
    household = ["curry-0", "curry-1", "curry-2", "stew-0"]
    plan = palate.plan(model, household=household, meals="dinner", days=2)
    assert sorted(id_[:-1] for id_ in ids(plan)) == ["curry", "stew"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"max_minutes": 0}, '"max minutes 0" removed'),
        ({"weekday_minutes": 0}, '"weekday minutes 0" removed'),
        ({"diet": "vegan", "at_least": {"fish": 1}}, 'at least 1 fish.*"diet vegan" removed'),
        ({"at_least": {"fish": 9}}, "at least 9 fish.*room for"),
        ({"with": "beef", "at_most": {"meat": 1}}, 'left by "at most 1 meat"'),
        ({"at_least": {"fsh": 1}}, "Did you mean 'fish'"),
        ({"seconds": 1e-9}, "Allow more seconds"),
    ],
)
def test_no_plan_names_what_is_in_the_way(demo_model, fields, message):
    with pytest.raises(PalateError, match=message):
        palate.plan(demo_model, **DINNERS | fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"avoid": "milk"}, '"avoid milk" rules it out'),
        ({"disliked": "beef-lasagne"}, '"disliked" rules it out'),
        ({"weekday_minutes": 60}, '"weekday minutes 60" rules it out'),
        ({"at_most": {"meat": 0}}, "the pins have 1"),
    ],
)
def test_a_pin_does_not_override_a_limit(demo_model, fields, message):
    pin = {"day": 1, "meal": "dinner", "recipe": "beef-lasagne"}
    with pytest.raises(PalateError, match=message):
        palate.plan(demo_model, pins=[pin], **DINNERS | fields)
