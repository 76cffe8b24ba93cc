import subprocess
import sys
from pathlib import Path

import pytest

from palate import food
from palate.data.simulation import demo_recipes
from palate.food.allergens import _RULES, TagFinding, screen


def tags(name, ingredients, instructions=None):
    return {finding.tag for finding in screen(name, ingredients, instructions).findings}


def test_each_tag_has_its_strongest_evidence():
    lines = ["100 g dark chocolate", "50 g butter"]
    assert screen("Truffles", lines, "Chill. Coat with pecans.").findings == (
        TagFinding("milk", certain=True, source="50 g butter"),
        TagFinding("tree_nut", certain=False, source="Coat with pecans"),
        TagFinding("soy", certain=False, source="100 g dark chocolate"),
    )


def test_foods_include_ancestors_and_possible_foods_exclude_them():
    screening = screen(None, ["parmesan", "mixed nuts", "almonds"], None)
    assert {"parmesan", "cheese", "milk", "almond", "tree_nut"} <= screening.foods
    assert {"walnut", "peanut"} <= screening.possible_foods
    assert not screening.foods & screening.possible_foods


@pytest.mark.parametrize(
    ("ingredients", "complete", "reason"),
    [
        (["salt"], True, None),
        (None, True, "no ingredients"),
        ([], True, "no ingredients"),
        (["Sauce:", " "], True, "no ingredients"),
        (["Pecan topping:"], True, "no ingredients"),
        (["salt"], False, "ingredient list incomplete"),
        (["salt", "1 frobnitz"], True, "line not recognised: 1 frobnitz"),
    ],
)
def test_unreadable(ingredients, complete, reason):
    assert screen("Soup", ingredients, None, complete).unreadable == reason


@pytest.mark.parametrize(
    ("name", "ingredients", "instructions", "tag"),
    [
        ("Pie for Two with Pecans", ["sugar"], None, "tree_nut"),
        (None, ["sugar"], "&#" + "9" * 5000 + "; Add macaroni &amp; cheese", "milk"),
        ("To Die For Walnut Muffins", ["sugar"], None, "tree_nut"),
        (None, ["almond flour"], "Dust with all-purpose flour.", "gluten"),
        (None, ["flax egg"], "Top with a fried egg.", "egg"),
        (None, ["rice"], "Add a splash of soy.", "gluten"),
        (None, ["pears"], "Pour into a tart case.", "gluten"),
        (None, ["leeks"], "Thin to the consistency of soup using milk.", "milk"),
        ("Walnut Loaf", ["sugar"], None, "tree_nut"),
        ("Vegan Peanut Stew", ["onion"], None, "peanut"),
        (None, ["sugar"], "Stir in the nuts.", "peanut"),
        (None, ["onion"], "Serve with crusty bread.", "gluten"),
        (None, ["onion"], "Add the sugar and cream.", "milk"),
        (None, ["onion"], "Add the stock.", "meat"),
        (None, ["onion"], "Stir in 20 grams flour.", "gluten"),
        (None, ["peanut butter"], "Grease the tin with butter.", "milk"),
        (None, ["vegan butter"], "Brush with milk.", "milk"),
        ("Vegan Chili", ["beans"], "Top with sour cream.", "milk"),
        ("Vegan Pie", ["butter"], None, "milk"),
        (None, ["pears"], "Crumble the cookies on top.", "peanut"),
        (None, ["pears"], "Serve with a scoop of ice cream.", "milk"),
        (None, ["pears"], "Serve with satay sauce.", "peanut"),
        (None, ["pears"], "Knead on a floured board.", "gluten"),
        (None, ["oats"], "Shape into balls the size of limes and roll in peanuts.", "peanut"),
        (None, ["onion"], "Stir " * 5000 + "in sesame oil", "sesame"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_name_and_instructions_are_evidence(name, ingredients, instructions, tag):
    assert tag in tags(name, ingredients, instructions)


@pytest.mark.parametrize(
    ("name", "ingredients", "instructions"),
    [
        ("Vegan Mac and Cheese", ["macaroni", "cashews"], None),
        ("Eggless Cake", ["flour", "sugar"], "Cool the cake."),
        ("Chicken-Fried Tofu", ["tofu"], None),
        ("Cauliflower Steaks", ["cauliflower"], None),
        ("Raisin Sauce for Ham", ["raisins"], None),
        (None, ["tofu", "cornmeal"], "Bread the cutlets."),
        (None, ["coconut oil", "sugar"], "Cream the sugar and oil."),
        (None, ["cumin"], "Toast the cumin, then grind it."),
        ("Almond Cake", ["almond flour"], "Fold the flour into the batter."),
        (None, ["vegan butter"], "Melt the butter."),
        (None, ["coconut milk", "vegetable stock"], "Add the milk and stock."),
        (None, ["gluten-free plain flour"], "Sift the plain flour."),
        (None, ["tamari"], "Add the soy."),
        (None, ["rice"], "Turn it with a fish slice."),
        (None, ["walnuts"], "Chop the nuts."),
        (None, ["rice"], "Fluff it in a casserole."),
        (None, ["rice"], "Reheat on the stove top."),
        (None, ["rice"], "Serve with an ice cream scoop."),
        (None, ["bread"], "Flip the sandwich."),
        (None, ["rice"], "Pulse until it resembles coarse breadcrumbs, fishing out any lumps."),
        (None, ["potatoes, cut into chips"], "Fry the chips."),
    ],
)
def test_figures_of_speech_add_nothing(name, ingredients, instructions):
    assert tags(name, ingredients, instructions) == tags(None, ingredients)


def test_every_demo_recipe_is_readable():
    for recipe in demo_recipes()["name", "ingredients", "instructions"].rows():
        assert screen(*recipe).unreadable is None


def test_the_rules_version_covers_every_file_that_screening_reads():
    script = """
import sys
sys.addaudithook(lambda event, given: event == "open" and print(given[0]))
from palate.food.allergens import screen
screen("Pie", ["Crust:", "1 cup decent vegan butter"], "Bake.")
print(*(getattr(module, "__file__", "") for module in sys.modules.values()), sep="\\n")
"""
    folder = Path(food.__file__).parent
    opened = map(
        Path, subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    )
    read = {
        path
        for path in opened
        if folder in path.parents and path.suffix in (".py", ".txt", ".toml")
    }
    covered = {path for pattern in _RULES for path in folder.glob(pattern)}
    assert read - {folder / "__init__.py"} == covered
