"""Sources, and the rules of the two tables."""

import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from palate.data.reading import read
from palate.data.schema import INTERACTIONS, RECIPES
from palate.errors import PalateError


def log(**columns):
    height = len(next(iter(columns.values())))
    ids = {"user_id": ["ann"] * height, "recipe_id": [f"r{row}" for row in range(height)]}
    return pl.DataFrame(ids | columns)


def test_folder_joins_tables_of_different_formats(tmp_path):
    (tmp_path / "Recipes.CSV").write_text("recipe_id,name,chef\n007,Soup,Al\n7,Pie,Bo\n")
    (tmp_path / "recipes.txt").write_text("not a table")
    log(recipe_id=[7, 8]).write_parquet(tmp_path / "interactions.parquet")

    data = read(tmp_path)

    assert (data.recipes.schema, data.interactions.schema) == (RECIPES, INTERACTIONS)
    assert data.recipes.select("recipe_id", "name").rows() == [("007", "Soup"), ("7", "Pie")]
    assert data.interactions.rows() == [("ann", "7", None, None, 1, None, None)]
    assert [finding.examples for finding in data.findings] == [("'chef'",), ("row 2: '8'",)]


def test_either_table_may_be_absent():
    data = read(interactions=log(recipe_id=["b", "a", "c"]))
    assert data.recipes.schema == RECIPES
    assert data.recipes["recipe_id"].to_list() == ["a", "b", "c"]

    data = read(recipes=pl.DataFrame({"recipe_id": ["a"]}))
    assert data.interactions.schema == INTERACTIONS
    assert data.interactions.is_empty()


def test_unusable_sources(tmp_path):
    with pytest.raises(PalateError, match="Nothing to read"):
        read()
    with pytest.raises(PalateError, match="no layout that palate knows"):
        read(tmp_path)
    with pytest.raises(PalateError, match="by name"):
        read(log(rating=[5]))
    with pytest.raises(PalateError, match="pandas or polars data frame, not str"):
        read(recipes="recipes.csv")
    (tmp_path / "recipes.csv").write_text("recipe_id\n1\n")
    with pytest.raises(PalateError, match="does not exist"):
        read(tmp_path / "*.csv")
    with pytest.raises(PalateError, match="the recipes frame hold recipes"):
        read(tmp_path, recipes=pl.DataFrame({"recipe_id": [1]}))
    (tmp_path / "recipes.tsv").write_text("recipe_id\n1\n")
    with pytest.raises(PalateError, match=r"recipes\.csv and .*recipes\.tsv"):
        read(tmp_path)


def test_pandas_frames_of_every_type():
    recipes = pd.DataFrame(
        {
            "recipe_id": [7.0, "007", 8],
            "ingredients": [np.array(["egg", "jam"]), "rice|peas", np.nan],
            "course": pd.Categorical(["main", None, "main"]),
            "calories": pd.array([100, None, 300], dtype="Int64"),
            "fat_g": pd.array([1.234, None, 0], dtype="Float64"),
        }
    ).set_index("recipe_id")
    when = pd.to_datetime(["2024-01-31 12:00", None, None]).tz_localize("Europe/Paris")
    ratings = pd.DataFrame({"user_id": [1, 2, 3], "recipe_id": [7, 8, np.nan], "date": when})

    data = read(recipes=recipes, interactions=ratings)

    assert data.recipes.select("recipe_id", *recipes.columns).rows() == [
        ("7", ["egg", "jam"], "main", 100, 1.234),
        ("007", ["rice", "peas"], None, None, None),
        ("8", None, "main", 300, 0),
    ]
    assert data.interactions.select("user_id", "recipe_id", "date").rows() == [
        ("1", "7", datetime(2024, 1, 31, 11)),
        ("2", "8", None),
    ]


def test_pandas_frames_need_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
from palate.data.reading import read
assert not {"pandas", "ftfy", "openpyxl", "chardet", "extruct"} & set(sys.modules)
import pandas
frame = pandas.DataFrame({"recipe_id": ["a"], "tags": [["quick"]]})
assert read(recipes=frame).recipes["tags"].to_list() == [["quick"]]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_stars_become_opinions():
    data = read(interactions=log(rating=[1.0, 2, 2.5, 3, 3.5, 4, 5, None]))
    assert data.interactions["opinion"].to_list() == [-1, -1, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"rating": [1, 0]}, "row 2: 0 is not from 1 to 5"),
        ({"rating": [8, 10]}, "row 1: 8 is not from 1 to 5.*2 rows"),
        ({"rating": ["5", "awful"]}, "row 2: 'awful'"),
        ({"rating": [1] * 5}, "every rating is 1"),
        ({"Feedback": [1, 5]}, "'feedback' but none called 'rating'"),
        ({"recipe_id": [2.0**60]}, "lost digits"),
        ({"recipe_id": ["1.23457E+11"]}, "lost digits"),
        ({"user_id": [[1]]}, "column 'user_id' holds List"),
        ({"user_id": [None]}, "no value in the column 'user_id'"),
        ({"rating": [5], "Rating": [1]}, "two columns for 'rating'"),
    ],
)
def test_a_log_that_would_be_misread_is_refused(columns, message):
    with pytest.raises(PalateError, match=message):
        read(interactions=log(**columns))


def test_events_count_as_mapped():
    events = log(
        recipe_id=["a", "a", "b", "c", "d"],
        event=["Save", "view", "unsave", "save", None],
        rating=[None, None, None, 2, None],
    )
    with pytest.raises(PalateError, match=r"'unsave' \(1\), 'view' \(1\).*--event NAME=.*events="):
        read(interactions=events, events={"save": "like"})
    with pytest.raises(PalateError, match="Did you mean 'like'"):
        read(interactions=events, events={"save": "liked"})

    data = read(interactions=events, events={"save": "like", "unsave": "dislike", "VIEW": "ignore"})

    opinions = dict(data.interactions.select("recipe_id", "opinion").rows())
    assert opinions == {"a": 1, "b": -1, "c": -1, "d": 1}
    assert "1 row skipped: the event is ignored (row 2: 'view')" in str(data.findings[-2])


def test_the_latest_of_repeated_rows_wins():
    may, june = date(2024, 5, 1), date(2024, 6, 1)
    repeats = log(
        recipe_id=["a", "a", "a", "b", "b"],
        rating=[5, 1, 2, 3, 4],
        date=[june, may, None, may, may],
    )
    data = read(interactions=repeats)
    assert data.interactions.select("recipe_id", "rating").rows() == [("a", 5), ("b", 4)]
    assert data.findings[0].examples == ("row 2: 'a'", "row 3: 'a'", "row 4: 'b'")
    assert read(interactions=repeats.drop("date")).interactions["rating"].to_list() == [2, 4]


def test_the_last_of_repeated_recipes_wins():
    data = read(recipes=pl.DataFrame({"recipe_id": [1, 2, 1], "name": ["old", "pie", "new"]}))
    assert data.recipes["name"].to_list() == ["pie", "new"]
    assert data.findings[0].examples == ("row 1: '1'",)


def test_ids_that_were_saved_as_floats():
    for ids, expected in [(["7.0", None, "8.0"], ["7", "8"]), (["1.0", "1.1"], ["1.0", "1.1"])]:
        assert read(interactions=log(recipe_id=ids)).interactions["recipe_id"].to_list() == expected


def test_tables_that_do_not_join():
    with pytest.raises(PalateError, match="has '7' where the recipes have '007'"):
        read(recipes=pl.DataFrame({"recipe_id": ["007"]}), interactions=log(recipe_id=[7]))


def test_impossible_amounts_are_unknown():
    recipes = {
        "recipe_id": list("abcde"),
        "calories": [float("nan"), float("inf"), -5.0, 0.0, 80.0],
        "fat_g": [1.0, None, 0.0, 0.0, 0.0],
    }
    data = read(recipes=pl.DataFrame(recipes))
    assert data.recipes["calories"].to_list() == [None, None, None, None, 80]
    assert data.recipes["fat_g"].to_list() == [1, None, 0, None, 0]
    assert [finding.count for finding in data.findings] == [3, 1]
