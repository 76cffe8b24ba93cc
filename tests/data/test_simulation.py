import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import palate
from palate.data import splits
from palate.data.features import entities
from palate.errors import PalateError
from palate.food.courses import COURSES


@settings(max_examples=15)
@given(users=st.integers(1, 20), recipes=st.integers(1, 30), fill=st.floats(0, 1))
def test_sizes_are_exact(users, recipes, fill):
    count = users + int(fill * users * (recipes - 1))
    data = palate.simulate(users, recipes, count)
    assert (len(data.user_ids), len(data.recipes)) == (users, recipes)
    assert data.interactions["user_id", "recipe_id"].n_unique() == len(data.interactions) == count


def test_the_seed_decides_the_data():
    first, again, other = (palate.simulate(30, 40, 300, seed).interactions for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_cooks_have_tastes_and_recipes_a_long_tail():
    data = palate.simulate(500, 2000, 10_000)
    counts = data.interactions["recipe_id"].value_counts()["count"].sort(descending=True)
    assert counts.head(200).sum() > counts.sum() / 2
    rows = data.interactions.join(data.recipes, on="recipe_id").filter(
        pl.len().over("user_id") > 20
    )
    favourite = rows.group_by("user_id").agg(pl.col("cuisine").unique_counts().max() / pl.len())
    assert favourite["cuisine"].mean() > 0.3
    assert set(data.interactions["rating"]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("sizes", [(0, 5, 5), (5, 5, 4), (5, 5, 26), (10**6, 10**6, 10**10)])
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(PalateError):
        palate.simulate(*sizes)


def test_demo_recipes_are_varied_and_their_nutrients_add_up(demo_data):
    recipes = demo_data.recipes
    assert len(recipes) == 200
    assert set(recipes["course"]) == set(COURSES)
    assert recipes["cuisine"].n_unique() > 20
    energy = 4 * recipes["protein_g"] + 4 * recipes["carbohydrate_g"] + 9 * recipes["fat_g"]
    assert np.allclose(energy, recipes["calories"], rtol=0.06, atol=3)
    assert (recipes["saturated_fat_g"] <= recipes["fat_g"]).all()


def test_entities_of_a_recipe():
    row = {
        "recipe_id": "a",
        "ingredients": [
            "1 (8 ounce) package cream cheese, softened",
            "Topping:",
            "2 eggs",
            "1 egg",
        ],
        "tags": [" Party"],
        "cuisine": "American",
        "calories": 600,
    }
    assert entities(palate.read(recipes=pl.DataFrame([row]), estimate=False).recipes).drop(
        "recipe"
    ).rows() == [
        ("ingredient", "cream cheese"),
        ("ingredient", "egg"),
        ("tag", "party"),
        ("cuisine", "american"),
        ("nutrient", "very high calories"),
    ]


def test_a_split_by_user_leaves_each_a_row_and_ignores_row_order(demo_data):
    held = splits.by_user(demo_data, 0.5, seed=3)
    assert held.mean() == pytest.approx(0.5, abs=0.02)
    assert demo_data.interactions.filter(~held)["user_id"].n_unique() == len(demo_data.user_ids)
    backwards = palate.Dataset(demo_data.recipes, demo_data.interactions.reverse())
    assert np.array_equal(splits.by_user(backwards, 0.5, seed=3)[::-1], held)
