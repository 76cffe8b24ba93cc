from collections import Counter

import polars as pl
import pytest

import palate
from palate import PalateError
from palate.planning.planner import make_plan
from palate.planning.recipes import features_of
from palate.planning.sides import goes_with
from tests.kitchen import catalogue_of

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


def test_seven_mains_make_seven_dinners_however_unhealthy(collection):
    salty = PANEL | {"sodium_mg": 4000, "fat_g": 60, "sugar_g": 40, "saturated_fat_g": 30}
    names = [*NAMES, "Moussaka", "Ramen"]
    model = collection(
        *(
            {"name": name, "servings": 8} | (salty if at else PANEL | salty | {"sodium_mg": 9})
            for at, name in enumerate(names)
        )
    )
    plan = palate.plan(model, meals="dinner", people=4)
    assert sorted(dish.name for dish in plan.dishes) == sorted(names)
    assert any("5 WHO ranges was not found among the 7 recipes" in note for note in plan.notes)


def test_leftovers_come_before_cooking_a_recipe_twice(collection):
    model = collection(*({"name": name, "servings": 8} | PANEL for name in NAMES[:2]))
    plan = palate.plan(model, meals="dinner", days=4, people=4)
    assert sorted(dish.batch for dish in plan.dishes) == [0, 0, 1, 1]
    assert {each.name: each.amounts for each in plan.shopping} == {"onion": ("1",), "leek": ("1",)}


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("Tofu Chocolate Pudding", ["1 lb tofu", "1 cup sugar", "1/2 cup cocoa", "1 tsp vanilla"]),
        ("Fruit Kebabs", ["1 pineapple", "8 strawberries", "2 bananas"]),
        ("Paneer", ["2 l milk", "1/4 cup lemon juice"]),
        ("Cherry Enchiladas", ["8 tortillas", "1 can cherry pie filling", "1 cup sugar"]),
        ("Chili Cheese Dip", ["1 can chili", "8 oz cheddar"]),
    ],
)
def test_what_is_no_meal_is_no_dinner_whatever_its_course(collection, name, lines):
    model = collection({"name": name, "ingredients": lines} | PANEL, {"name": "Korma"})
    assert {dish.name for dish in palate.plan(model, meals="dinner", days=2).dishes} == {"Korma"}


MAINS = {
    "Macaroni Cheese": ["8 oz macaroni", "2 cups cheddar"],
    "Spaghetti Carbonara": ["8 oz spaghetti", "2 eggs", "4 oz pancetta"],
    "Chicken Curry": ["1 lb chicken", "1 tbsp garam masala"],
    "Beef Tacos": ["1 lb beef", "8 tortillas"],
    "Roast Chicken": ["1 chicken", "1 onion"],
}
SIDES = {
    "Fried Rice": ["2 cups rice", "1 tbsp soy sauce"],
    "Refried Beans": ["2 cups pinto beans", "1 onion"],
    "Green Salad": ["1 lettuce", "1 cucumber"],
    "Steamed Rice": ["2 cups rice"],
    "Mashed Potatoes": ["4 potatoes", "1 cup milk"],
    "Candied Yams": ["4 yams", "1 cup marshmallows"],
    "Onion Rings": ["2 onions", "1 cup flour"],
}


def test_which_sides_go_with_which_mains(collection):
    rows = [
        {"name": name, "ingredients": lines, "course": None}
        for name, lines in (MAINS | SIDES).items()
    ]
    kinds = features_of(catalogue_of(collection(*rows))).kinds.with_columns(
        name=pl.Series([*MAINS, *SIDES])
    )
    sides = kinds.drop_nulls("side")
    found = [sides["name"].filter(row).to_list() for row in goes_with(kinds[: len(MAINS)], sides)]
    assert dict(zip(MAINS, found, strict=True)) == {
        "Macaroni Cheese": ["Green Salad"],
        "Spaghetti Carbonara": ["Green Salad"],
        "Chicken Curry": ["Steamed Rice"],
        "Beef Tacos": ["Refried Beans"],
        "Roast Chicken": ["Green Salad", "Steamed Rice", "Mashed Potatoes"],
    }


def test_of_equal_mains_those_that_share_a_perishable_are_chosen(collection):
    roots = ["1 leek", "1 beet", "1 turnip", "1 carrot", "1 onion"]
    herbs = ["cilantro", "dill", "cilantro", "mint", "kale"]
    model = collection(
        *(
            {"name": name, "ingredients": [f"1 bunch {herb}", food]}
            for name, herb, food in zip(NAMES, herbs, roots, strict=True)
        )
    )
    pin = {"day": 1, "meal": "dinner", "recipe": "Goulash"}
    plan = palate.plan(model, meals="dinner", days=2, pins=[pin])
    assert [dish.name for dish in plan.dishes] == ["Goulash", "Tacos"]
