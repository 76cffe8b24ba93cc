import polars as pl

from palate.data.dataset import Finding
from palate.data.reading import read
from palate.data.report import report_of


def test_report():
    recipes = {"id": list("abcd"), "ingredients": ["egg", None, "", "jam"], "fat": [1, 2, 3, None]}
    log = {"user": list("xxyy"), "recipe": list("abab"), "stars": [5, 4, 3, 1]}

    report = report_of(read(recipes=pl.DataFrame(recipes), interactions=pl.DataFrame(log)))

    assert (report.layout, report.recipes, report.users) == ("palate", 4, 2)
    assert (report.likes, report.seen, report.dislikes) == (2, 1, 1)
    assert report.ingredient_share == 0.5
    assert (report.nutrient_shares["fat_g"], report.nutrient_shares["calories"]) == (0.75, 0)


def test_a_finding_agrees_with_its_count():
    problem = "servings cells read as unknown: rows differ"
    assert str(Finding("a.csv", problem, 1200)) == f"a.csv: 1,200 {problem}"
    one = Finding("a.csv", problem, 1, ("row 2",))
    assert str(one) == "a.csv: 1 servings cell read as unknown: rows differ (row 2)"
