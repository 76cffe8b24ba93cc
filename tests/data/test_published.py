"""The published sets, from small imitations."""

from datetime import datetime

import polars as pl
import pytest

from palate.data.reading import read
from palate.errors import PalateError
from palate.food.nutrients import NUTRIENTS


def as_csv(*rows):
    return pl.DataFrame(rows).write_csv()


def first_recipe(data, *columns):
    return data.recipes.select(columns).row(0)


ALLRECIPES = as_csv(
    {
        "recipe_id": 5,
        "recipe_name": "Leek Soup",
        "ingredients": "leeks^Topping:^cream",
        "cooking_directions": r"{'directions': u'Prep\n5 m\nReady In\n1 h 5 m\nSaut\xe9.\nStir.'}",
        "nutritions": (
            "{u'caloriesFromFat': {u'amount': 27.0}, u'saturatedFat': {u'amount': 1.5}, "
            "u'fiber': {u'name': u'Dietary Fiber', u'amount': None, u'unit': u'g'}, "
            "u'fat': {u'hasCompleteData': False, u'amount': 3.125}, u'calories': {u'amount': 90}}"
        ),
    }
)


def allrecipes_log(user):
    return f'user_id,recipe_id,rating,dateLastModified\n{user},5,4,"2015-03-01T08:00:00.25\n"\n'


def test_foodrecsys(folder):
    logs = {
        f"core-data-{part}_rating.csv": allrecipes_log(part) for part in ("train", "valid", "test")
    }
    data = read(folder({"core-data_recipe.csv": ALLRECIPES, "raw-data_recipe.csv": "x", **logs}))

    assert data.layout == "Allrecipes foodRecSys-V1"
    recipe = first_recipe(data, "name", "ingredients", "minutes", "instructions")
    assert recipe == ("Leek Soup", ["leeks", "cream"], 65, "Sauté.\nStir.")
    assert first_recipe(data, *NUTRIENTS) == (90, None, None, None, 3.125, 1.5, None, None)
    assert data.interactions["split"].to_list() == ["train", "validation", "test"]
    assert data.interactions["date"][0] == datetime(2015, 3, 1, 8, 0, 0, 250_000)
    assert data.findings[-1].examples == ("raw-data_recipe.csv",)


def test_foodrecsys_raw_files(folder):
    files = {"raw-data_recipe.csv": ALLRECIPES, "raw-data_interaction.csv": allrecipes_log("ann")}
    assert read(folder(files)).interactions.select("user_id", "split").rows() == [("ann", None)]


RAW = {
    "name": "mum s  stew",
    "id": 9,
    "minutes": 40,
    "contributor_id": 1,
    "tags": "['easy', '']",
    "nutrition": "[400.0, 20.0, 40.0, 25.0, 50.0, 10.0, 15.0]",
    "n_steps": 2,
    "steps": """['chop', "don't boil"]""",
    "ingredients": "['beef', 'salt, coarse']",
}


def test_foodcom_raw(folder):
    log = "user_id,recipe_id,date,rating,review\n1,9,2010-01-02,0,Hm\n2,9,2010-01-03,2,No\n"
    root = folder({"RAW_recipes.csv": as_csv(RAW), "RAW_interactions.csv": log})
    data = read(root)

    recipe = first_recipe(data, "name", "ingredients", "tags", "instructions")
    assert recipe == ("mum s stew", ["beef", "salt, coarse"], ["easy"], "chop\ndon't boil")
    assert first_recipe(data, *NUTRIENTS) == pytest.approx((400, 25, 45, 10, 13, 2, None, 600))
    for each in (data, read(root / "RAW_interactions.csv")):
        assert each.layout == "Food.com RAW"
        assert each.interactions.select("rating", "opinion").rows() == [(None, 1), (2, -1)]


@pytest.mark.parametrize("cell", ["[400.0, 20.0", "[__import__('os'), 1, 1, 1, 1, 1, 1]"])
def test_a_broken_panel_is_refused(folder, cell):
    with pytest.raises(PalateError, match=r"any\.csv, column 'nutrition', row 2"):
        read(folder({"any.csv": as_csv(RAW | {"nutrition": cell})}))


def test_foodcom_reviews(folder):
    recipes = pl.DataFrame(
        {
            "RecipeId": [1, 2, 3],
            "Name": ["Mac &amp; Cheese", "Cake", "Toast"],
            "AuthorId": 70,
            "TotalTime": "PT1H5M",
            "RecipeCategory": "Cheese",
            "Keywords": ['c("Easy", NA)', '"< 60 Mins"', "NA"],
            "RecipeIngredientQuantities": ['c("1", NA)', 'c("1", "2")', '"1"'],
            "RecipeIngredientParts": ['c("9\\" pasta", "cheddar")', '"flour"', "character(0)"],
            "Calories": [500, 2000, 80],
            "SodiumContent": 300,
            "RecipeServings": ["4", "1", "NA"],
            "RecipeYield": ["NA", "1 cake", "NA"],
        }
    )
    reviews = "ReviewId,RecipeId,AuthorId,Rating,DateSubmitted\n1,2,33,0,2009-05-06T07:08:09Z\n"
    files = {"recipes.csv": recipes.write_csv(), "reviews.csv": reviews}
    data = read(folder(files | {"recipes.parquet": "twin", "reviews.parquet": "twin"}))

    assert first_recipe(data, "name", "minutes", "sodium_mg") == ("Mac & Cheese", 65, 300)
    columns = ("ingredients", "ingredients_complete", "tags", "per_serving")
    assert data.recipes.select(columns).rows() == [
        (['9" pasta', "cheddar"], True, ["Cheese", "Easy"], None),
        (["flour"], False, ["Cheese", "< 60 Mins"], False),
        (None, False, ["Cheese"], False),
    ]
    assert data.interactions.rows() == [
        ("33", "2", None, datetime(2009, 5, 6, 7, 8, 9), 1, None, None)
    ]


def test_foodcom_reviews_as_parquet(tmp_path):
    recipe = {
        "RecipeId": 1.0,
        "Name": "Toast",
        "RecipeIngredientQuantities": ["1", None],
        "RecipeIngredientParts": ["bread"],
        "RecipeServings": 2.0,
    }
    pl.DataFrame([recipe]).write_parquet(tmp_path / "recipes.parquet")
    columns = ("recipe_id", "ingredients", "ingredients_complete", "servings", "tags")
    assert first_recipe(read(tmp_path), *columns) == ("1", ["bread"], False, 2, None)


def test_tada(folder):
    recipes = (
        "menus_id,名字,工艺,口味,时间,难度,主料,辅料,糖,脂肪,热量\n"
        "1,番茄炒鸡蛋,炒,家常味,10分钟,新手尝试,['鸡蛋 3个'],"
        "\"['番茄 2个', '盐 2克']\",3.5克,6克,95.5大卡\n"
        "2,泡菜,腌,酸辣味,一天,未知,['白菜 1棵'],[],1克,0.2克,20大卡\n"
    )
    log = "menus_id,user_id,评分\n1,8,5\n"
    data = read(
        folder({"demo-recipe.csv": recipes.encode("gb18030"), "demo_interactions.csv": log})
    )

    assert data.recipes.select(
        "name", "method", "taste", "minutes", "ingredients", "tags"
    ).rows() == [
        ("番茄炒鸡蛋", "炒", "家常味", 10, ["鸡蛋 3个", "番茄 2个", "盐 2克"], ["新手尝试"]),
        ("泡菜", "腌", "酸辣味", 1440, ["白菜 1棵"], None),
    ]
    assert first_recipe(data, "calories", "sugar_g", "fat_g", "per_serving") == (
        95.5,
        3.5,
        6,
        False,
    )
    assert data.interactions.select("user_id", "rating").rows() == [("8", 5)]
