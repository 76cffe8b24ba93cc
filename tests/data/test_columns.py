"""Headers, units and nutrient panels, as they are really written."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate.data.reading import read
from palate.data.tables.numbers import is_per_serving, minutes_in, servings_in
from palate.errors import PalateError


def one_recipe(cells, **options):
    data = read(recipes=pl.DataFrame([{"recipe_id": "pie", **cells}]), **options)
    return data.recipes.row(0, named=True), [finding.problem for finding in data.findings]


@pytest.mark.parametrize(
    ("title", "cell", "column", "value"),
    [
        ("calories", "Calories 415", "calories", 415),
        ("KCAL", "627,31 kcal", "calories", 627.31),
        ("Energy", "2322 kJ", "calories", 554.97),
        ("Energy", "2322kj (554Kcal)", "calories", 554),
        ("Energy", "554 kcal / 2322 kJ", "calories", 554),
        ("Energy", "2.322 kJ", "calories", 554.97),
        ("Energy (kJ)", 418.4, "calories", 100),
        ("kJ", "418.4", "calories", 100),
        ("Energy (kJ)", "90 kcal", "calories", 90),
        ("Sodium", "1.2 g", "sodium_mg", 1200),
        ("Sodium", "1,200 mg", "sodium_mg", 1200),
        ("Sodium", "3 g salt", "sodium_mg", 1200),
        ("sodium_g", 1.2, "sodium_mg", 1200),
        ("sodiumG", 1.2, "sodium_mg", 1200),
        ("Salt", "3 g", "sodium_mg", 1200),
        ("Salt [mg]", 3000, "sodium_mg", 1200),
        ("Carbs (g) per serving", "12 grams carbohydrates", "carbohydrate_g", 12),
        ("Fibre in g", "<0.5g", "fiber_g", 0.5),
        ("Time (hours)", 1.5, "minutes", 90),
        ("Total Time", "1 hr 5 mins", "minutes", 65),
        ("Serves", "4-6", "servings", 4),
    ],
)
def test_units(title, cell, column, value):
    recipe, problems = one_recipe({title: cell})
    assert recipe[column] == pytest.approx(value, abs=0.01)
    assert not problems


@pytest.mark.parametrize(
    ("title", "cell", "column"),
    [
        *(("sodium", cell, "sodium_mg") for cell in ("651 grams", "N/A", " mg", "5%", "2 oz")),
        ("fat", "10-20 g", "fat_g"),
        ("Fat (%)", 12, "fat_g"),
        ("Fat (% DV)", 12, "fat_g"),
        ("Fat (kcal)", 120, "fat_g"),
        ("title", "#REF!", "name"),
    ],
)
def test_what_is_no_amount_is_unknown_and_reported(title, cell, column):
    recipe, problems = one_recipe({title: cell})
    assert recipe[column] is None
    assert len(problems) == 1


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(milligrams=st.integers(1, 9_999))
def test_every_spelling_of_sodium_agrees(milligrams):
    grams = f"{milligrams / 1000:.4f}"
    cells = [f"{milligrams}mg", f"{milligrams:,} mg", f"{grams} g", f"{grams.replace('.', ',')} g"]
    data = read(recipes=pl.DataFrame({"id": range(4), "sodium": cells}))
    assert data.recipes["sodium_mg"].to_list() == pytest.approx([milligrams] * 4)


def test_the_better_of_two_columns_wins():
    cells = {"Energy (kJ)": 1000, "Energy (kcal)": 240, "salt": 9, "sodium": 70, "id": 3}
    recipe, problems = one_recipe(cells)
    assert (recipe["recipe_id"], recipe["calories"], recipe["sodium_mg"]) == ("pie", 240, 70)
    assert problems == ["columns ignored"]


@pytest.mark.parametrize(
    "cells", [{"calories": 5915}, {"Fat per 100 g": 8}, {"calories": 90, "per_serving": "no"}]
)
def test_nutrients_that_are_not_for_a_serving(cells):
    recipe, problems = one_recipe(cells)
    assert recipe["per_serving"] is False
    assert "ratios only" in problems[0]


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ({"kcal": 100, "protein": 20, "carbs": 20, "fat": 20}, "far from the energy"),
        ({"carbs": 10, "sugar": 30}, "more sugar than carbohydrate"),
        ({"fat": 2, "saturates": 9}, "more saturated fat than fat"),
        ({"protein": 40, "sodium": 0.8}, "may be in grams"),
    ],
)
def test_unlikely_panels_are_doubted(cells, doubt):
    (problem,) = one_recipe(cells)[1]
    assert doubt in problem


def test_columns_are_mapped(tmp_path):
    (tmp_path / "recipes.csv").write_text("Menu\nsku;gericht;Na (g);id\nA;Suppe;0,5;1\n")
    (tmp_path / "ratings.csv").write_text("gast,artikel,note\nann,A,2\n")
    columns = {"recipes.recipe_id": "sku", "name": "Gericht", "sodium_mg": "Na (g)"}
    columns |= {"user_id": "gast", "recipe_id": "artikel", "rating": "note"}

    data = read(tmp_path, columns=columns)

    assert data.recipes.select("recipe_id", "name", "sodium_mg").rows() == [("A", "Suppe", 500)]
    assert data.interactions.select("user_id", "recipe_id", "opinion").rows() == [("ann", "A", -1)]


def test_a_synonym_can_be_declined():
    assert one_recipe({"time": 1830}, columns={"minutes": ""})[0]["minutes"] is None


def test_a_mistaken_mapping_is_named():
    with pytest.raises(PalateError, match="Did you mean 'calories'"):
        one_recipe({"e": 1}, columns={"calorie": "e"})
    with pytest.raises(PalateError, match=r"no table has a column 'f'.* recipe_id, e"):
        one_recipe({"e": 1}, columns={"calories": "f"})


@pytest.mark.parametrize(
    ("written", "minutes"),
    [
        *((each, 90) for each in ("PT1H30M", "P0DT1H30M0S", "PT0D1H30M", "PT5400S", "1:30")),
        *((each, 90) for each in ("1h30", "1½ hours", "1 1/2 hrs", "1 Hour and 30 Minutes")),
        *((each, 90) for each in ("1,5 Std.", "80-90 min", "about 1 hr, 30 mins", "90分钟")),
        *((each, 90) for each in ("1 1/4 to 1 1/2 hours", "45 min - 1 hr 30 min")),
        ("half an hour", 30),
        ("1/2 hour", 30),
        ("1-1/2 hours", 90),
        ("1:75", None),
        ("P1D", 1440),
        ("P0Y0M0DT1H 30M0.000S", 90),
        ("P30M", 30),
        *((each, 10_080) for each in ("P1W", "1 week", "7 days")),
        *((each, 43_200) for each in ("P1M", "1 month")),
        ("Overnight", 480),
        ("20 mins plus overnight", 500),
        *((each, None) for each in ("PTNaNM", "PT-4H19M", "20 min plus chilling", "")),
    ],
)
def test_durations(written, minutes):
    assert minutes_in(written) == minutes


@pytest.mark.parametrize(
    ("recipe_yield", "size", "servings", "per_serving"),
    [
        ("Serves 4 to 6", "", 4, True),
        ("14 pizza (12 servings)", "", 12, True),
        ("12 muffins", "", 12, True),
        ("4", "100 g", 4, False),
        ("2.5 servings", "", 2.5, True),
        ("12 2-inch cookies", "", 12, True),
        ("1 bundt cake", "", None, False),
        *((each, "", None, False) for each in ("9-inch pie", "9x13 pan", "23cm tart", '8" cake')),
        ("1 9-inch pie", "1 serving", None, False),
        ("1 loaf", "1 loaf", None, False),
        ("1 loaf", "1 slice", None, True),
        *((each, "", None, False) for each in ("1 1/2 cups", "1½ cups", "2 tsp", "one loaf")),
        *((each, "", 30, True) for each in ("2½ dozen", "Makes 2 1/2 dozen cookies", "thirty")),
        *((each, "", 6, True) for each in ("Serves six", "half a dozen buns", "6–8 people")),
        ("Serves 2 dozen", "", 24, True),
        ("2 adults + 2 kids", "", 4, True),
        ("Makes 4 cups", "1/4 cup", None, True),
        ("", "", None, False),
    ],
)
def test_yields(recipe_yield, size, servings, per_serving):
    assert servings_in(recipe_yield) == servings
    assert is_per_serving(recipe_yield, size) is per_serving


@pytest.mark.parametrize(
    ("total", "prep", "cook", "minutes"),
    [
        ("P1W", "PT10M", "", 10_080),
        ("20 min plus chilling", "10", "5", None),
        ("", "10 min", "until tender", None),
        ("PT5M", "PT5M", "PT1H", 60),
        *((none, "10", "PT5M", 15) for none in ("", "PT0S", "PT0H0M", "0 min", "PTNaNM", "n/a")),
    ],
)
def test_no_part_of_the_time_stands_in_for_the_whole(total, prep, cook, minutes):
    cells = {"total_time": total, "prep_time": prep, "cook_time": cook}
    assert one_recipe(cells)[0]["minutes"] == minutes


@pytest.mark.parametrize(
    "energy",
    [
        "Energy: 1800kJ / 430 Cal",
        "430 calories (1,800 kJ)",
        "1800 kilojoules, 430 kcal",
        "kJ 1800 kcal 430",
    ],
)
def test_energy_in_both_units(energy):
    assert one_recipe({"calories": energy})[0]["calories"] == 430


def test_a_bare_energy_that_only_fits_as_kilojoules_is_converted():
    panel = {"calories": 1800, "protein": 30, "carbs": 40, "fat": 16.7}
    assert one_recipe(panel)[0]["calories"] == pytest.approx(430, abs=1)
