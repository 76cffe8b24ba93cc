import numpy as np
import polars as pl
import pytest

import palate

COLUMNS = ["recipe_id", "name", "ingredients", "tags", "minutes", "calories", "sodium_mg"]
PANTRY = [
    ("satay", "Chicken Satay", ["chicken thighs", "2 tbsp peanut butter"], ["Grill"], 40, 500, 900),
    ("stollen", "Stollen", ["flour", "200 g marzipan", "butter"], ["baking"], 200, 400, 100),
    ("dal", "Dal", ["red lentils", "cumin", "1 bunch cilantro"], ["quick"], 25, 300, 600),
    (
        "caesar",
        "Caesar Salad",
        ["lettuce", "Worcestershire sauce", "parmesan"],
        None,
        15,
        350,
        None,
    ),
    ("mystery", "Tomato Soup", ["tomatoes", "1 cup tomato frobnitz"], ["quick"], None, 90, 50),
    ("blank", "Crème Brûlée", None, None, 60, 450, 40),
    (
        "007",
        "Mushroom Risotto",
        ["arborio rice", "200 g porcini", "white wine"],
        None,
        45,
        520,
        601,
    ),
    ("7", "Mushroom Soup", ["mushrooms", "water", "thyme"], None, 30, 120, 300),
]


@pytest.fixture(scope="session")
def pantry():
    """Eight recipes. Ann likes the dal, has seen the stollen and dislikes the satay."""
    ratings = {
        "user_id": ["ann"] * 3,
        "recipe_id": ["dal", "stollen", "satay"],
        "rating": [5, 3, 1],
    }
    recipes = pl.DataFrame(PANTRY, COLUMNS, orient="row")
    return palate.train(
        palate.read(recipes=recipes, interactions=pl.DataFrame(ratings), estimate=False)
    )


FLAVOURS = [
    *("lemon", "ginger", "walnut", "cherry", "basil", "fennel", "sesame", "maple", "mango", "leek"),
    *("paprika", "coconut", "almond", "pear", "dill", "mint", "plum", "thyme", "fig", "clove"),
]
DISHES = {
    "Casserole": ["chicken breast", "cheddar cheese", "rice"],
    "Steak": ["beef steak", "mushrooms", "red wine"],
    "Soup": ["ham", "potatoes", "celery"],
    "Salmon": ["salmon", "capers", "asparagus"],
    "Cake": ["flour", "sugar", "eggs", "butter", "baking powder", "sour cream"],
    "Brownies": ["cocoa powder", "sugar", "eggs", "butter", "baking powder"],
    "Curry": ["garam masala", "turmeric", "lentils"],
    "Martini": ["gin", "vermouth", "ice"],
    "Sorbet": ["sugar", "lime juice", "ice"],
    "Frosting": ["powdered sugar", "butter", "cream cheese"],
}
MAINSTREAM = ("casserole", "steak", "soup", "salmon", "cake", "brownies")


@pytest.fixture(scope="session")
def menu_data():
    """Twenty of each dish, with ids such as "curry-lemon". Mainstream ones have most likes."""
    recipes = [
        (f"{dish.lower()}-{flavour}", f"{flavour.title()} {dish}", [flavour, *foods])
        for dish, foods in DISHES.items()
        for flavour in FLAVOURS
    ]
    rng = np.random.default_rng(0)
    likes = [
        (f"u{user}", id_)
        for id_, _, _ in recipes
        for user in rng.choice(
            200, rng.integers(30, 90) if id_.startswith(MAINSTREAM) else 2, replace=False
        )
    ]
    return palate.read(
        recipes=pl.DataFrame(recipes, ["recipe_id", "name", "ingredients"], orient="row"),
        interactions=pl.DataFrame(likes, ["user_id", "recipe_id"], orient="row"),
    )


@pytest.fixture(scope="session")
def menu(menu_data):
    """Its scores are the same for everyone, so all that is personal comes from discovery."""
    return palate.train(menu_data, "popularity")
