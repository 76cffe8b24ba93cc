"""`palate.parse_ingredient`, on lines as the web and cooks write them."""

import math
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate import parse_ingredient


@pytest.mark.parametrize(
    ("line", "quantity", "unit", "name", "remarks"),
    [
        ("2 large eggs, beaten", 2, None, "eggs", "beaten"),
        ("1 dozen eggs", 12, None, "eggs", ""),
        ("half a dozen oysters", 6, None, "oysters", ""),
        ("Two 15-ounce cans chickpeas", 2, "can", "chickpeas", ""),
        ("half a 500 g pack spaghetti", 250, "g", "spaghetti", ""),
        ("1-11/2 pounds beef", 1.5, "lb", "beef", ""),
        ("a cup and a half of rice", 1.5, "cup", "rice", ""),
        ("three quarters of a cup sugar", 0.75, "cup", "sugar", ""),
        ("100,000 g flour", 100_000, "g", "flour", ""),
        ("3 spoonfuls butter", 3, "spoonful", "butter", ""),
        ("60ml/2fl oz crème fraîche, to serve", 60, "ml", "crème fraîche", "to serve"),
        ("8 fl. oz. milk", 8, "fl oz", "milk", ""),
        ("3 fat garlic cloves, crushed", 3, "clove", "garlic", "crushed"),
        ("1 tsp ground cloves", 1, "tsp", "ground cloves", ""),
        ("½ cup finely chopped fresh dill (see note)", 0.5, "cup", "fresh dill", "(see note)"),
        ("4 boneless, skinless chicken thighs", 4, None, "boneless, skinless chicken thighs", ""),
        ("1 can tuna in olive oil, drained", 1, "can", "tuna in olive oil", "drained"),
        ("1 cup walnut halves", 1, "cup", "walnut halves", ""),
        ("200 g 00 flour", 200, "g", "00 flour", ""),
        ("6 slices thick-cut bacon", 6, "slice", "thick-cut bacon", ""),
        ("Zest of 2 limes", 2, None, "limes", ""),
        ("Flour - 2 cups", 2, "cup", "Flour", "2 cups"),
        ("1 duck, neck and giblets removed", 1, None, "duck", "neck and giblets removed"),
        ("a little oil for frying", None, None, "oil", "for frying"),
    ],
)
def test_parts(line, quantity, unit, name, remarks):
    parsed = parse_ingredient(line)
    assert (parsed.quantity, parsed.unit) == (quantity, unit)
    assert (parsed.name, parsed.remarks) == (name, remarks)
    assert parsed.recognised


@pytest.mark.parametrize(
    ("line", "amounts"),
    [
        ("two (28 ounce) cans beans", [(1587.6, "g"), (2, "can")]),
        ("1 - 14 oz can tomatoes", [(396.9, "g"), (1, "can")]),
        ("2 cans tomatoes (400 g)", [(800, "g"), (2, "can")]),
        ("4 chicken breasts (6 oz each)", [(680.4, "g"), (4, "")]),
        ("3 carrots (about 300 g)", [(3, ""), (300, "g")]),
        ("2 sticks (1 cup) butter", [(2, "stick"), (236.6, "ml")]),
        ("1 cup + 2 tbsp (140 g) flour", [(266.2, "ml"), (140, "g")]),
        ("2 cups minus 2 tbsp flour", [(443.6, "ml")]),
        ("500g-1kg beef", [(1000, "g")]),
        ("1 lb and 2 oz flour", [(510.3, "g")]),
        ("1 cup less 1 tbsp sugar", [(221.8, "ml")]),
        ("1. 2 cups flour", [(473.2, "ml")]),
        ("700g/1lb 9oz lamb", [(700, "g")]),
        ("2 tbsp fresh rosemary (or 2 tsp dried)", [(29.6, "ml")]),
        ("1 onion, cut into 8 wedges", [(1, "")]),
    ],
)
def test_amounts_and_their_restatements(line, amounts):
    assert [(round(a.quantity, 1), a.unit) for a in parse_ingredient(line).amounts] == amounts


@pytest.mark.parametrize(
    ("line", "foods", "alternatives"),
    [
        ("1 pound button or cremini mushrooms", ["mushroom"], []),
        ("romano or green beans", ["romano bean"], ["green bean"]),
        ("40 g butter or olive oil", ["butter"], ["olive oil"]),
        ("1 cup milk or a vegan alternative", ["milk"], ["vegan alternative"]),
        ("1 cup walnuts, pecans, or a mixture", ["walnut"], ["pecan"]),
        ("2 cups 1%-fat milk", ["milk"], []),
        ("2 vegetarian smoked sausages", ["vegetarian smoked sausage"], []),
        ("gluten free spaghetti", ["gluten-free spaghetti"], []),
        ("spaghetti (gluten-free)", ["gluten-free spaghetti"], []),
        ("spaghetti (gluten-free if need be)", ["spaghetti"], []),
        ("1 bunch coriander", ["cilantro"], []),
    ],
)
def test_foods_and_alternatives(line, foods, alternatives):
    parsed = parse_ingredient(line)
    assert (list(parsed.foods), list(parsed.alternatives)) == (foods, alternatives)


@pytest.mark.parametrize(
    ("line", "form"),
    [
        ("2 tbsp fresh rosemary (or 2 tsp dried)", "fresh"),
        ("1 cup dried or canned beans", "dried"),
        ("1 cup chickpeas (canned)", "canned"),
        ("2 cups cooked rice", "cooked"),
        ("1 cup rice, cooked", ""),
    ],
)
def test_the_form_is_that_of_the_first_choice_as_it_is_measured(line, form):
    assert parse_ingredient(line).form == form


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("4 sheets aluminum foil", "equipment"),
        ("2 cups cherry wood chips", "equipment"),
        ("1 (9 inch) cake pan", "equipment"),
        ("4 chicken skewers", "food"),
        ("For the sauce:", "heading"),
        ("To serve", "heading"),
    ],
)
def test_kinds(line, kind):
    parsed = parse_ingredient(line)
    assert (parsed.kind, bool(parsed.foods), parsed.recognised) == (kind, kind == "food", True)


@pytest.mark.parametrize(
    ("line", "unread"),
    [
        ("1 cup cheese (I used Frobnitz)", ["Frobnitz"]),
        ("2 tbsp frobnitz oil", ["frobnitz"]),
        ("1 cup cherry surprise", ["surprise"]),
        ("4 squares dynamite chocolate", ["dynamite"]),
        ("1 banana and 2 scoops of Boost", ["Boost"]),
        ("2 figs and a wedge of your favourite blue", ["blue"]),
        ("1 cup cream (my grandmother insisted that it be absolutely freezing)", []),
    ],
)
def test_an_english_word_is_doubted_only_where_a_food_could_stand(line, unread):
    parsed = parse_ingredient(line)
    assert (list(parsed.unread), parsed.recognised) == (unread, not unread)


@given(st.integers(0, 40), st.integers(0, 7), st.sampled_from(["{} {}", "{}-{}", "{} and {}"]))
def test_a_mixed_number_has_its_value_however_it_is_joined(whole, eighths, joined):
    part = Fraction(eighths, 8)
    written = joined.format(whole, part) if whole and part else str(whole or part)
    assert (parse_ingredient(f"{written} cups oats").quantity or 0) == whole + part


FRAGMENTS = [
    *"(),:;/-+&%×\"'.",
    *("1", "1/2", "2-3", "1/0", "11/2", "½", "a", "half", "dozen", "few", "minus", "x", "to", "of"),
    *("cup", "g", "lb", "oz", "can", "inch", "clove", "bar", "large", "about", "each", "in", "for"),
    *("or", "and", "with", "chopped", "fresh", "vegan", "not", "garlic", "lemon", "juice", "sauce"),
    *("milk", "cake", "pan", "sized", "greens", "Surprise", "frobnitz", "zuchini", "克", "\n"),
]


@settings(max_examples=1500)
@given(
    st.text()
    | st.builds(str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(FRAGMENTS)))
)
def test_any_text_is_parsed(line):
    parsed = parse_ingredient(line)
    assert parsed.quantity is None or 0 < parsed.quantity < math.inf
    assert all(0 < amount.quantity < math.inf and str(amount) for amount in parsed.amounts)
    assert not (parsed.unread and parsed.recognised)


def test_repetitive_lines_are_parsed_under_a_cap_on_time_and_memory():
    resource = pytest.importorskip("resource")
    script = f"""
import itertools, resource
from palate.food.ingredients import parse_ingredient
resource.setrlimit({resource.RLIMIT_CPU}, (60, 60))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for first, second in itertools.product({FRAGMENTS!r}, ["", "(", "1", "or", "fresh", "milk", "999"]):
    parse_ingredient(f"{{first}} {{second}} " * 5000)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / before)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 4
