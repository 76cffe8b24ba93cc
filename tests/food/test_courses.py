import tomllib
from collections import Counter
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.food.courses import COURSES, dish_family, dish_of, infer_course, standard_course
from palate.food.flavour import Panel


@pytest.mark.parametrize("course", COURSES)
def test_a_standard_course_stays_as_it_is(course):
    assert standard_course(course) == course


@pytest.mark.parametrize(
    ("label", "course"),
    [
        ("Main Dish", "main"),
        ("main-dish", "main"),
        ("Entrée", "main"),
        ("ENTREES", "main"),
        ("Starters", "appetizer"),
        ("Hors d’oeuvres", "appetizer"),
        ("Beverages", "drink"),
        ("Salad Dressings", "condiment"),
        ("Christmas, Side Dishes, Dinner", "side"),
        ("Soups and Stews", "soup"),
        ("main-ingredient", None),
        ("dinner-party", None),
        ("", None),
    ],
)
def test_labels(label, course):
    assert standard_course(label) == course


@pytest.mark.parametrize(
    ("title", "dish"),
    [
        ("Sunday's Finest Lasagna", "lasagne"),
        ("Kale Lasagne Roll Ups", "lasagne"),
        ("Leek and Turkey Pot Pie XIV", "pot pie"),
        ("Steak with Anchovy Butter", "steak"),
        ("Chili Roasted Carrots", "carrot"),
        ("Pork Chops and Buttered Cabbage", "pork chop"),
        ("Ham and Lentil Soup", "lentil soup"),
        ("Melt-in-Your-Mouth Shortbread", "shortbread"),
        ("Weeknight Toad in the Hole", "toad in the hole"),
        ("Mac 'n' Cheese", "macaroni cheese"),
        ("Coffee Creme Brulee", "crème brûlée"),
        ("Sopa de Pollo", "soup"),
        ("Zhoug (Green Herb Sauce)", "sauce"),
        ("Seeded Rolls II", "roll"),
        ("Walnut Wonders", None),
        ("Quinces in Syrup", None),
        ("", None),
    ],
)
def test_dishes(title, dish):
    assert dish_of(title) == dish


def test_families_hold_dishes_that_swap():
    assert dish_family("lasagne") == dish_family("baked ziti") == "pasta bake"
    assert dish_family("brownie") == dish_family("blondie") == "bar"
    assert dish_family("moon cheese") == "moon cheese"


@pytest.mark.parametrize(
    ("title", "ingredients", "course"),
    [
        ("Harvest Pie", ["flour", "sugar", "pear"], "dessert"),
        ("Harvest Pie", ["flour", "leek", "cheddar cheese"], "main"),
        ("Picnic Salad", ["lettuce", "bacon"], "salad"),
        ("Picnic Salad", ["lettuce", "chicken breast"], "main"),
        ("Herbed Rice", ["rice", "chicken broth", "oyster mushroom"], "side"),
        ("Herbed Rice", ["rice", "shrimp"], "main"),
        ("Sticky Carrots", ["carrot", "honey", "brown sugar"], "side"),
        ("Sesame Salmon Bites", ["salmon"], "appetizer"),
        ("Breakfast Quesadilla", ["egg", "tortilla"], "breakfast"),
        (None, ["ground beef", "onion"], "main"),
        (None, ["gin", "lime juice", "ice"], "drink"),
        (None, ["bread flour", "yeast", "water"], "bread"),
        (None, ["flour", "sugar", "cocoa powder"], "dessert"),
        (None, ["water"], None),
        (None, [], None),
    ],
)
def test_courses(title, ingredients, course):
    assert infer_course(title, [], ingredients) == course


@pytest.mark.parametrize(
    ("title", "tags", "course"),
    [
        ("Skillet Meatballs", ["easy", "appetizers"], "appetizer"),
        ("Skillet Meatballs", ["appetizers", "main-dish"], "main"),
        ("Braised Fennel", ["lunch"], "side"),
        ("Honey Chicken", ["sweet"], "main"),
        ("Barley Soup", ["main-dish"], "soup"),
        ("Nan's Special", ["main-dish", "soups"], "soup"),
        ("Nan's Special", ["dinner"], "main"),
    ],
)
def test_tags(title, tags, course):
    assert infer_course(title, tags, []) == course


@pytest.mark.parametrize(
    "title",
    [
        "Frosting for Carrot Cake",
        "Beef and Game Marinade",
        "Smoky Rub for Ribs",
        "Overnight Pizza Dough",
        "Turkey and Rice Dog Food",
        "Meatballs for Dogs",
        "Rainy Day Play Dough",
    ],
)
def test_what_is_not_a_dish_is_never_a_main(title):
    assert infer_course(title, ["main-dish"], ["ground turkey", "garlic"]) == "condiment"


@given(st.text(), st.lists(st.text()), st.lists(st.text()))
def test_any_text_gives_a_course_or_none(title, tags, ingredients):
    assert infer_course(title, tags, ingredients) in (*COURSES, None)


def test_the_lexicon_lists_each_dish_once_under_a_standard_course():
    path = files("palate.food") / "lexicons" / "courses.toml"
    names = Counter()
    for group in tomllib.loads(path.read_text(encoding="utf-8"))["groups"]:
        assert {group.get(key) for key in ("course", "sweet", "savoury", "meat")} <= {
            *COURSES,
            None,
        }
        for text in group["families"].values():
            names.update(text.replace("|", "\n").replace(",", "\n").split("\n"))
    listed = Counter(name.strip() for name in names.elements() if name.strip())
    assert [name for name, count in listed.items() if count > 1] == []
    assert [name for name in listed if dish_of(name) is None] == []


@pytest.mark.parametrize("piece", ["a ", "(", "\u0301\u0316"])
def test_a_huge_title_is_read_from_its_start(piece):
    assert infer_course(f"Soup with {piece * 200_000}", [], []) == "soup"
    assert standard_course(piece * 200_000) is None


@pytest.mark.parametrize(
    ("title", "ingredients", "panel", "course"),
    [
        ("Lemon Chicken Traybake", ["chicken thigh", "lemon", "honey"], (), "main"),
        ("Lemon Traybake", ["flour", "sugar", "lemon", "butter"], (), "dessert"),
        ("Sausage Rolls", ["sausagemeat", "apple", "puff pastry"], (), "appetizer"),
        ("Mustard Sauce Porkchops", ["pork chop", "mustard"], (), "main"),
        ("Barbecue Sauce Drummies", ["chicken drumstick", "ketchup"], (300, 25, 6), "main"),
        ("Sausage Gravy", ["sausage", "flour", "milk"], (300, 15, 4), "condiment"),
        ("Apple Enchiladas", ["apple pie filling", "tortilla", "brown sugar"], (), "dessert"),
        ("Fruit Kabobs", ["pineapple", "kiwi", "bell pepper"], (100, 1, 18), "dessert"),
        ("Tofu Chocolate Pudding", ["tofu", "cocoa powder", "sugar"], (), "dessert"),
        ("Honey Apple Pork", ["pork", "honey", "apple", "brown sugar"], (400, 30, 30), "main"),
        ("Lamb Cobbler", ["lamb", "onion", "flour"], (600, 35, 5), "main"),
    ],
)
def test_ingredients_and_nutrients_outvote_a_title(title, ingredients, panel, course):
    assert infer_course(title, [], ingredients, Panel(*panel)) == course
