"""Estimates against sums worked out from USDA's figures per 100 g."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate import PalateError, estimate_nutrition
from palate.food.nutrients import NUTRIENTS
from palate.food.nutrition.foods import entries, food_named

POTATOES = "1 kg potatoes"


def added(nutrient, line, *others):
    """What one line adds to a recipe."""
    base = [POTATOES, *others]
    return estimate_nutrition([*base, line])[nutrient] - estimate_nutrition(base)[nutrient]


def test_a_sum_per_serving():
    found = estimate_nutrition(["200 g plain flour", "2 eggs", "100 g butter", "1 tsp salt"], 4)
    assert tuple(found) == NUTRIENTS
    assert found["calories"] == pytest.approx((2 * 364 + 143 + 717) / 4, abs=1)
    assert found["sodium_mg"] == pytest.approx((4 + 142 + 643 + 0.06 * 38758) / 4, rel=0.02)


@pytest.mark.parametrize(
    ("line", "calories"),
    [
        ("1 cup sugar", 2 * 387),
        ("1 cup rice", 1.85 * 365),
        ("1 cup cooked rice", 1.58 * 130),
        ("1 cup (120 g) flour", 1.2 * 364),
        ("2 sticks butter", 2.26 * 717),
        ("1 tbsp light olive oil", 0.135 * 884),
        ("100 g skim milk", 34),
        ("100 g heavy cream (or skim milk)", 345),
        ("100 g dried chickpeas", 364),
        ("100 g cauliflower rice", 25 * 0.88),
        ("1 kg bone-in chicken thighs, skinless", 7.8 * 119),
        ("salt and pepper to taste", 0),
        ("cooked rice, to serve", 0),
        ("4 sheets aluminum foil", 0),
    ],
)
def test_what_a_line_adds(line, calories):
    assert added("calories", line) == pytest.approx(calories, rel=0.05)


def test_coarse_salt_weighs_less():
    assert added("sodium_mg", "1 tsp kosher salt") < 0.9 * added("sodium_mg", "1 tsp salt")


def test_what_is_poured_away_is_not_eaten():
    assert added("fat_g", "1 litre oil, for frying") == pytest.approx(80, rel=0.02)
    assert added("sodium_mg", "50 g salt", "2 litres water") == pytest.approx(1938, rel=0.01)
    marinated = estimate_nutrition([POTATOES, "For the marinade:", "100 g olive oil"])
    assert marinated["fat_g"] == pytest.approx(51, abs=0.5)


def test_a_dressing_keeps_all_its_oil():
    found = estimate_nutrition(["500 g olive oil", "100 g vinegar"])
    assert found["fat_g"] == 500


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["water"],
        ["chicken", "rice"],
        ["500 g frobnitz", "1 onion"],
        ["1 onion", "beef"],
        ["1 tsp salt", "lettuce", "tomatoes"],
    ],
)
def test_too_much_unknown(lines):
    assert estimate_nutrition(lines, 2) is None


def test_a_little_unknown_is_left_out():
    assert added("calories", "1 tsp frobnitz") == 0


@pytest.mark.parametrize("servings", [0, -1, float("nan"), float("inf")])
def test_impossible_servings(servings):
    with pytest.raises(PalateError, match="servings must be above 0"):
        estimate_nutrition([POTATOES], servings)


def test_each_name_is_listed_once_and_leads_to_its_own_food():
    names = [(name, each[0]) for _, each, _ in entries() for name in each]
    assert len(dict(names)) == len(names)
    assert [name for name, first in names if food_named(name).name != first] == []


WORDS = "1 2 1/2 0 999999 cup g can pinch salt oil water butter eggs nonfat for frying marinade: or"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join), max_size=6))
def test_any_recipe_has_sound_nutrients_that_divide_among_servings(lines):
    whole, half = estimate_nutrition(lines), estimate_nutrition(lines, 2)
    assert (whole is None) == (half is None)
    for name, amount in (whole or {}).items():
        assert amount >= 0
        assert 2 * half[name] == pytest.approx(amount, abs=0.2)
