"""Healthier swaps, on pairs of recipes that differ in one respect."""

import polars as pl
import pytest

import palate

LINES = ["400 g chicken", "200 g sour cream", "300 g rice", "2 tsp salt", "1 onion"]
ORIGINAL = {
    **{"recipe_id": "old", "name": "Chicken Casserole", "ingredients": LINES, "servings": 4},
    **{"calories": 500, "protein_g": 30, "carbohydrate_g": 55, "sugar_g": 5, "fat_g": 18},
    **{"saturated_fat_g": 8, "fiber_g": 2, "sodium_mg": 1300, "per_serving": True},
}
BETTER = {"recipe_id": "new", "sodium_mg": 390}


def model_of(**changes):
    other = {**ORIGINAL, "recipe_id": "tea", "name": "Mint Tea", "ingredients": ["mint", "water"]}
    recipes = pl.DataFrame([ORIGINAL, ORIGINAL | BETTER | changes, other])
    return palate.train(palate.read(recipes=recipes))


def test_a_swap_says_what_improves():
    (swap,) = model_of().similar("old", healthier=True)
    assert (swap.recipe_id, swap.reason) == ("new", "Per calorie: 70% less sodium")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ingredients": [*LINES, "100 g beef"]}, "No other recipe is this kind"),
        ({"name": "Fried Chicken Casserole"}, "No other recipe is this kind"),
        ({"sodium_mg": 1000}, "healthier as a whole"),
        ({"ingredients": [*LINES, "400 g butter"]}, "healthier as a whole"),  # Its label is wrong.
        ({"sugar_g": 12}, "much worse"),
        ({"fat_g": 21.5}, "much worse"),
        ({"fiber_g": 1}, "much worse"),
        ({"per_serving": False}, "much worse"),
    ],
)
def test_no_swap_comes_with_its_true_cause(changes, cause):
    answer = model_of(**changes).similar("old", healthier=True)
    assert not answer
    assert cause in answer.notes[1]


def test_a_filter_is_named_where_it_is_the_cause():
    answer = model_of(ingredients=[*LINES, "1 leek"]).similar("old", healthier=True, avoid="leek")
    assert answer.notes[1] == "Healthier dishes of this kind are left out by: avoid leek."


def test_changes_to_the_recipe_keep_to_restrictions():
    model = model_of()

    def changes(**options):
        notes = model.similar("old", healthier=True, **options).notes
        return [note for note in notes if note.startswith("You could ")]

    salt, yogurt = sorted(changes())
    # The salt is 4,650 mg of about 4,950.
    assert salt.startswith("You could halve the salt. Estimated per calorie: 47% less sodium")
    assert "yogurt" in yogurt
    assert {each.advice: each.effect for each in model.similar("old", healthier=True).changes}[
        "halve the salt"
    ] == "47% less sodium"
    assert changes(avoid="yogurt") == [salt]
    assert changes(diet="vegan") == []


def test_the_lines_behind_a_nutrient(run, tmp_path):
    model = model_of()
    sources = model.details("old").sources
    assert [each.line for each in sources["sodium_mg"]] == ["2 tsp salt"]
    assert sources["sodium_mg"][0].share == pytest.approx(0.94, abs=0.02)
    assert sources["saturated_fat_g"][0].line == "200 g sour cream"
    model.save(tmp_path / "model")
    assert "94%  2 tsp salt" in run("show", tmp_path / "model", "old")[1]
