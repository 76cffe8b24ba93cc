from collections import Counter
from datetime import UTC, datetime
from itertools import combinations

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
    cooked = [dish for dish in week.dishes if dish.cooked_on is None]
    assert len({dish.recipe_id for dish in cooked}) == len(cooked)
    assert not {recipes[id_]["course"] for id_ in ids(week)} & {"dessert", "condiment"}
    assert {recipes[d.recipe_id]["course"] for d in mains if d.meal == "dinner"} <= {"main", "soup"}
    assert {dish.meal for dish in cooked if dish.side} == {"dinner"}
    assert all(0.75 <= dish.servings <= 2 for dish in mains)
    dishes = [recipes[dish.recipe_id]["dish"] for dish in cooked if not dish.side]
    assert max(Counter(filter(None, dishes)).values()) == 1


@pytest.mark.parametrize("appetites", [[1, 1, 1, 1], [1.25, 1, 0.5]])
def test_batches_are_sensible_and_feed_everyone(demo_model, recipes, appetites):
    plan = palate.plan(demo_model, "u3", meals="lunch,dinner", appetites=appetites)
    assert plan.people == len(appetites)
    leftovers = [dish for dish in plan.dishes if dish.cooked_on]
    assert {(dish.meal, dish.day - dish.cooked_on, dish.batch) for dish in leftovers} == {
        ("lunch", 1, 0)
    }
    for dish in (dish for dish in plan.dishes if dish.batch):
        eaten = sum(each.servings for each in plan.dishes if each.recipe_id == dish.recipe_id)
        made = dish.batch * recipes[dish.recipe_id]["servings"]
        assert dish.batch % 0.5 == 0 or made < 3
        assert made - eaten * sum(appetites) == pytest.approx(dish.spare, abs=0.5)
        assert made >= 0.98 * eaten * sum(appetites)
    assert not any(d.cooked_on for d in palate.plan(demo_model, "u3", days=3, leftovers=0).dishes)


def dinners(model, *user, **options):
    plan = palate.plan(model, *user, meals="dinner", people=4, **options)
    return {dish.recipe_id for dish in plan.dishes if not dish.side}


def test_seeds_share_at_most_two_dinners(demo_model):
    weeks = [dinners(demo_model, "u1", seed=seed) for seed in range(3)]
    assert max(len(one & other) for one, other in combinations(weeks, 2)) <= 2


def test_a_week_follows_the_likes(demo_model, recipes):
    def indian(liked):
        return sum(recipes[id_]["cuisine"] == "indian" for id_ in dinners(demo_model, liked=liked))

    mains = [row for row in recipes.values() if row["course"] == "main"]
    curries, pastas = (
        [r["recipe_id"] for r in mains if r["cuisine"] == c][:3] for c in ("indian", "italian")
    )
    assert indian(curries) >= 2 > indian(pastas)


def test_last_weeks_dishes_rest_and_a_cooked_one_returns(demo_model):
    query = PlanQuery(user="u1", meals="dinner", people=4)
    first = make_plan(demo_model, query)
    served = {dish.recipe_id for dish in first.dishes if not dish.side}
    assert query.after(first).recent[first.dishes[0].recipe_id] == 7
    assert not served & set(ids(make_plan(demo_model, query.after(first))))
    assert served & dinners(
        demo_model, "u1", recent=dict.fromkeys(served, 30), cooked=served, seed=1
    )


def test_the_pantry_is_used_up(demo_model):
    def uses(plan):
        return {
            each.name: each.at_home for each in plan.shopping if each.name in ("eggplant", "leek")
        }

    assert len(uses(palate.plan(demo_model, "u1", **DINNERS))) < 2
    plan = palate.plan(demo_model, "u1", pantry="2 Aubergines, leeks, durian", **DINNERS)
    assert uses(plan) == {"eggplant": True, "leek": True}
    assert "No dish uses these from the pantry: durian." in plan.notes


def test_a_skipped_meal_is_not_planned_or_missed(demo_model):
    plan = palate.plan(demo_model, "u1", skip=[{"day": 2, "meal": "dinner"}], **DINNERS)
    assert {dish.day for dish in plan.dishes} == {1, 3}
    assert not any("no dinner" in text for text in plan.unmet)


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
