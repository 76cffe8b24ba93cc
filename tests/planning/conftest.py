from itertools import cycle

import polars as pl
import pytest

import palate
from tests.kitchen import catalogue_of

VEGETABLES = ["1 onion", "1 leek", "1 carrot", "1 turnip", "1 cabbage", "1 beet"]


@pytest.fixture(scope="session")
def recipes(demo_model):
    """The demo's recipes, by id."""
    return {row["recipe_id"]: row for row in catalogue_of(demo_model).recipes.iter_rows(named=True)}


@pytest.fixture(scope="session")
def week(demo_model):
    return palate.plan(demo_model, "u1", seconds=30)


@pytest.fixture(scope="session")
def collection():
    """Makes a model of some recipes that nobody has rated. They are mains unless they say not."""

    def collection(*recipes):
        rows = [
            {"recipe_id": recipe["name"], "course": "main", "ingredients": [food]} | recipe
            for recipe, food in zip(recipes, cycle(VEGETABLES))
        ]
        table = pl.DataFrame(rows, infer_schema_length=None)
        return palate.train(palate.read(recipes=table, estimate=False), device="cpu")

    return collection
