"""Estimates in a table, and their way into filters, lists, plans and the database."""

import json

import polars as pl
import pytest

import palate
from palate.food.nutrients import NUTRIENTS
from palate.store.records import version_of

# Per 100 g, USDA gives flour 364 kcal, 76.3 g of carbohydrate and 2.7 g of fibre.
BREAD = {"recipe_id": "bread", "name": "Bread", "ingredients": ["400 g flour", "4 g salt"]}


def read(*rows, **options):
    return palate.read(recipes=pl.DataFrame(list(rows), infer_schema_length=None), **options)


def filled(**cells):
    return read(BREAD | cells).recipes.row(0, named=True)


def test_a_whole_panel():
    row = filled(servings=4)
    assert (row["calories"], row["fiber_g"]) == (364, 2.7)
    assert (row["estimated_nutrients"], row["per_serving"]) == (list(NUTRIENTS), None)


def test_without_servings_only_the_ratios_count():
    row = filled()
    assert (row["calories"], row["per_serving"]) == (4 * 364, False)


def test_gaps_are_filled_in_keeping_with_the_label():
    row = filled(servings=4, calories=182, carbohydrate_g=30)
    assert (row["calories"], row["carbohydrate_g"]) == (182, 30)
    assert row["fiber_g"] == pytest.approx(30 * 2.7 / 76.3, abs=0.01)
    assert row["sodium_mg"] == pytest.approx((387.6 + 2) / 2, abs=0.1)
    assert "calories" not in row["estimated_nutrients"]
    assert filled(calories=182, sugar_g=45)["carbohydrate_g"] == 45


@pytest.mark.parametrize(
    "cells", [{"ingredients": ["400 g frobnitz"]}, {"ingredients_complete": False}]
)
def test_an_unknown_recipe_stays_unknown(cells):
    row = filled(servings=4, **cells)
    assert (row["calories"], row["estimated_nutrients"]) == (None, None)


@pytest.mark.parametrize("cells", [{}, {"servings": 4}, {"servings": 4, "calories": 300}])
def test_estimates_never_become_stated_values(cells):
    once, stated = (read(BREAD | cells, estimate=each).recipes for each in (True, False))
    assert palate.read(recipes=once).recipes.equals(once)
    assert palate.read(recipes=once, estimate=False).recipes.equals(stated)
    assert version_of(once.row(0, named=True)) == version_of(stated.row(0, named=True))


def test_labels_calibrate_and_are_checked():
    labelled = [
        BREAD | {"recipe_id": f"r{at}", "servings": 4, "calories": 400 if at else 1200}
        for at in range(60)
    ]
    data = read(*labelled, BREAD | {"servings": 2})
    assert data.recipes["calories"][-1] == 800
    report = palate.report_of(data)
    assert report.estimate_errors == {"calories": 0}
    assert report.estimated_shares["calories"] == pytest.approx(1 / 61)
    assert report.nutrient_shares["fiber_g"] == 0
    assert (report.findings[-1].count, report.findings[-1].examples) == (1, ("'r0'",))


@pytest.fixture(scope="module")
def model():
    stew = {"name": "Bean Stew", "course": "main", "servings": 2}
    stew["ingredients"] = ["200 g flour", "2 cans white beans"]
    stated = BREAD | {"recipe_id": "stated", "servings": 4, "calories": 364}
    return palate.train(read(BREAD | {"servings": 4}, stated, stew | {"recipe_id": "stew"}))


@pytest.mark.parametrize(
    ("limit", "ids"),
    [
        ({"max": {"calories": 400}}, {"stated"}),
        ({"max": {"calories": 550}}, {"stated", "bread"}),
        ({"min": {"calories": 300}}, {"stated", "stew"}),
    ],
)
def test_an_estimate_passes_a_limit_only_with_room(model, limit, ids):
    assert set(model.recommend(**limit).ids) == ids


def test_a_sodium_limit_leaves_room_for_salt_to_taste():
    plain = {"recipe_id": "plain", "ingredients": ["400 g flour"], "servings": 4}
    in_line = plain | {"recipe_id": "line", "ingredients": ["400 g flour", "Salt, to taste"]}
    in_steps = plain | {"recipe_id": "steps", "instructions": "Season well."}
    model = palate.train(
        read(plain, in_line, in_steps, in_line | {"recipe_id": "stated", "sodium_mg": 9})
    )
    assert set(model.recommend(max={"sodium_mg": 140}).ids) == {"plain", "stated"}
    assert len(model.recommend(max={"sodium_mg": 600})) == 4


def test_every_output_marks_an_estimate(model, run, tmp_path):
    model.save(tmp_path / "model")
    folder = tmp_path / "model"
    assert "of 7, estimated" in run("recommend", folder)[1]
    assert "met, estimated" in run("show", folder, "bread")[1]
    assert "calories; protein_g" in run("recommend", folder, "--format=csv")[1]
    plan = "plan", folder, "--meals=dinner", "--days=1"
    assert "est. " in run(*plan)[1]
    made = json.loads(run(*plan, "--format=json")[1])
    assert "calories" in made["dishes"][0]["estimated"]
    assert all(goal["estimated"] for goal in made["goals"])
    assert "an estimated" in run(*plan, "--format=ics")[1].replace("\r\n ", "")
