from collections import Counter

import pytest

import palate
from palate import PalateError
from palate.planning.planner import make_plan

NAMES = ["Goulash", "Risotto", "Tacos", "Korma", "Paella"]
PANEL = {"calories": 750, "protein_g": 24, "carbohydrate_g": 120, "fat_g": 20, "sodium_mg": 400}


def test_five_recipes_are_used_evenly_and_the_plan_says_so(collection):
    frosting = {"name": "Frosting", "course": "condiment"}
    model = collection(*({"name": name} | PANEL for name in NAMES), frosting | PANEL)
    plan = palate.plan(model)
    assert sorted(Counter(dish.name for dish in plan.dishes).values()) == [2, 3, 3, 3, 3]
    assert len({(dish.day, dish.name) for dish in plan.dishes}) == 14
    assert "No recipe suits breakfast" in plan.unmet[0]
    assert plan.unmet[1].startswith("Served more than once")
    assert {(day.target, day.on_target) for day in plan.days} == {(1500, True)}


def test_without_nutrition_all_is_unknown(collection):
    plan = palate.plan(collection(*({"name": name} for name in NAMES)), meals="dinner", days=5)
    assert sorted(dish.name for dish in plan.dishes) == sorted(NAMES)
    assert {goal.status for goal in plan.goals} == {"unknown"}
    assert {(dish.servings, dish.calories) for dish in plan.dishes} == {(1, None)}
    assert "Calories are unknown" in plan.unmet[-1]


def test_an_unknown_nutrient_is_never_zero(collection):
    salty, unsaid = PANEL | {"sodium_mg": 3000}, PANEL | {"sodium_mg": None}
    model = collection({"name": "Goulash"} | salty, {"name": "Risotto"} | unsaid)
    one, both = (palate.plan(model, meals="dinner", days=days) for days in (1, 2))
    assert (one.dishes[0].name, one.goals[-1].status) == ("Goulash", "missed")
    assert (both.goals[0].status, both.goals[-1].status) == ("met", "unknown")
    assert one.unmet == ("The WHO range is missed for sodium.",)
    assert "Some totals are unknown, as these recipes lack nutrients: Risotto." in both.notes


def test_near_duplicates_are_not_both_served(collection):
    twins = [
        {"name": name, "ingredients": ["1 leek", "1 cup barley", "2 carrots"]} | PANEL
        for name in ("Monday Special", "Grandmother's Pride")
    ]
    plan = palate.plan(
        collection(*twins, {"name": "Korma"} | PANEL), meals="dinner", days=2, seed=3
    )
    assert "Korma" in {dish.name for dish in plan.dishes}
    assert len(palate.plan(collection(*twins), meals="dinner", days=2).unmet) == 1


def test_calories_out_of_reach_are_reported(collection):
    model = collection(*({"name": name, "calories": 200} for name in NAMES))
    plan = palate.plan(model, meals="dinner", days=1)
    assert (plan.dishes[0].servings, plan.days[0].on_target) == (2, False)
    assert "more than 10% off target on day 1" in plan.unmet[0]


def test_fish_sauce_is_no_helping_of_fish_but_uses_up_a_limit(collection):
    model = collection(
        {"name": "Pad Thai", "ingredients": ["1 tbsp fish sauce", "1 onion"]}, {"name": "Korma"}
    )
    with pytest.raises(PalateError, match="No recipe for these meals has fish"):
        palate.plan(model, at_least={"fish": 1})
    assert {dish.name for dish in palate.plan(model, at_most={"fish": 0}).dishes} == {"Korma"}


def test_a_repeated_recipe_can_be_rerolled(collection):
    model = collection(*({"name": name} for name in NAMES[:2]))
    query = palate.PlanQuery(meals="dinner", days=4)
    before = make_plan(model, query)
    after = make_plan(model, query.rerolling(before, 1, "dinner"))
    changed = [old.name != new.name for old, new in zip(before.dishes, after.dishes, strict=True)]
    assert changed == [True, False, False, False]


def test_the_shopping_list_is_merged_and_scaled(collection):
    stew = ["600 g beef", "2 onions", "1 l water", "salt to taste", "Juice of 1 lemon"]
    tacos = ["1 lb beef", "1 cup chopped onion", "1 tsp salt", "For the salsa:"]
    model = collection(
        {"name": "Goulash", "ingredients": stew, "servings": 4, "calories": 400},
        {"name": "Tacos", "ingredients": tacos, "servings": 6, "calories": 800},
    )
    plan = palate.plan(model, meals="dinner", days=2, people=3)
    # Three people eat six servings of the goulash, × 1.5, and three of the tacos, × 0.5.
    assert {each.name: each.amounts for each in plan.shopping} == {
        "beef": ("1.15 kg",),
        "lemon": ("2",),
        "onion": ("3", "1/2 cup"),
        "salt": ("1/2 tsp", "some more"),
    }
