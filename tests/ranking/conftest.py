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
    return palate.train(palate.read(recipes=recipes, interactions=pl.DataFrame(ratings)))
