import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.food.amounts import Amount, totals
from palate.food.ingredients import parse_ingredient
from palate.food.staples import staple_of


def amount_of(line):
    return next(iter(parse_ingredient(line).amounts), None)


@pytest.mark.parametrize(
    ("line", "quantity", "unit", "form"),
    [
        ("250 g flour", 250, "g", ""),
        ("1,5 kg potatoes", 1500, "g", ""),
        ("1,000 ml stock", 1000, "ml", ""),
        ("500g mince", 500, "g", ""),
        ("1 1/2 cups milk", 354.88, "ml", ""),
        ("1-1/2 cups milk", 354.88, "ml", ""),
        ("1½ cups cooked rice", 354.88, "ml", "cooked"),
        ("¼ tsp salt", 1.232, "ml", ""),
        ("1 T sugar", 14.787, "ml", ""),
        ("1 t sugar", 4.929, "ml", ""),
        ("2 heaped tablespoons cocoa", 29.57, "ml", ""),
        ("8 fluid ounces cream", 236.59, "ml", ""),
        ("2-3 carrots", 3, "", ""),
        ("1 to 1 1/2 pounds beef", 680.39, "g", ""),
        ("2 (14 ounce) cans tomatoes", 793.79, "g", "canned"),
        ("2 x 400g tins chickpeas", 800, "g", "canned"),
        ("1 (2 to 3 pound) whole chicken", 1360.78, "g", ""),
        ("4 (6 inch) tortillas", 4, "", ""),
        ("1 can beans", 1, "can", ""),
        ("12 pineapple rings", 12, "ring", ""),
        ("10 basil leaves", 10, "leaf", ""),
        ("3 garlic cloves, crushed", 3, "clove", ""),
        ("1 cup 2% milk", 236.59, "ml", ""),
        ("2 eggs, cooked", 2, "", ""),
        ("Juice of 2 limes", 2, "", ""),
        ("Salt: 1 tsp", 4.929, "ml", ""),
        ("鸡肉 500克", 500, "g", ""),
    ],
)
def test_amount_of_a_line(line, quantity, unit, form):
    amount = amount_of(line)
    assert (amount.quantity, amount.unit, amount.form) == (
        pytest.approx(quantity, 1e-3),
        unit,
        form,
    )


@pytest.mark.parametrize(
    "line",
    [
        "",
        "salt to taste",
        "2% milk",
        "Chinese 5 spice",
        "2 inch ginger",
        "1/0 cup",
        "0 g",
        "9" * 9999,
    ],
    ids=lambda line: line[:20],
)
def test_line_without_an_amount(line):
    assert amount_of(line) is None


@pytest.mark.parametrize(
    ("lines", "written"),
    [
        (["1 tsp oil", "2 tsp oil"], ["1 tbsp"]),
        (["1/2 cup milk", "12 tbsp milk"], ["1 1/4 cups"]),
        (["12 oz beef", "1 lb beef"], ["1 3/4 lb"]),
        (["800 g beef", "1 lb beef"], ["1.3 kg"]),
        (["2 tomatoes", "400 g canned tomatoes", "1 tomato"], ["3", "400 g canned"]),
        (["1 cup flour", "100 g flour"], ["100 g", "1 cup"]),
        (["1/4 onion", "1/2 onion"], ["1"]),
        (["1 pinch salt", "1 pinch salt"], ["2 pinches"]),
    ],
)
def test_totals_are_summed_where_units_allow(lines, written):
    assert [str(total) for total in totals(map(amount_of, lines))] == written


@given(st.text() | st.text("0123456789 /.,-–()x½٣%gcuptor", max_size=30))
def test_any_text_gives_a_printable_amount_or_none(line):
    amount = amount_of(line)
    assert amount is None or (0 <= amount.quantity < math.inf and str(amount))


@given(st.floats(0.01, 5000), st.sampled_from(["g", "ml", "", "sprig"]), st.booleans())
def test_what_is_written_is_enough_and_not_much_more(quantity, unit, metric):
    read_back = amount_of(f"{Amount(quantity, unit, metric=metric)} food")
    assert read_back.unit == unit
    assert 0.97 * quantity <= read_back.quantity <= 2 * quantity + 4


@pytest.mark.parametrize(
    ("name", "staple"),
    [
        ("chicken thigh", "chicken"),
        ("chicken broth", "seasoning"),
        ("tuna steak", "fish"),
        ("rice noodle", "pasta"),
        ("oyster mushroom", None),
        ("green bean", None),
    ],
)
def test_staples(name, staple):
    assert staple_of(name) == staple


@pytest.mark.parametrize(
    ("line", "quantity"),
    [
        ("1 lb 2 oz beef", 453.59 + 56.70),
        ("1 cup plus 2 tbsp flour", 236.59 + 29.57),
        ("1 lb 16 oz beef", 453.59),
        ("1 cup plus 2 eggs", 236.59),
        ("1.500 g flour", 1500),
        ("1.500 kg flour", 1500),
    ],
)
def test_amounts_in_two_parts_or_with_a_dot_for_thousands(line, quantity):
    assert amount_of(line).quantity == pytest.approx(quantity, abs=0.02)
