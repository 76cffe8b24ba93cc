"""Rating scales are understood or asked about."""

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from palate.data.reading import read
from palate.errors import PalateError


def opinions(ratings, scale=None, title="rating"):
    log = pl.DataFrame({"user": "ann", "item_id": range(len(ratings)), title: ratings})
    return read(interactions=log, rating_scale=scale).interactions["opinion"].to_list()


@pytest.mark.parametrize(
    ("ratings", "scale", "expected"),
    [
        ([1, 4, 5, 7, 8, 10], "1-10", [-1, -1, 0, 0, 1, 1]),
        ([0, 3, 5], "0-5", [-1, 0, 1]),
        ([40, 60, 80], "0-100", [-1, 0, 1]),
        ([1] * 6, "1-5", [-1] * 6),
        ([1] * 6, "thumbs", [1] * 6),
        ([0, 1, None], "0/1", [-1, 1, 0]),
        ([-1, 0, 1], None, [-1, 0, 1]),
        ([True, False], None, [1, -1]),
        (["Thumbs-up", "thumbs_down", "👍🏽", "No", ""], None, [1, -1, 1, -1, 0]),
        (["4/10", "8 out of 10"], None, [-1, 1]),
        (["★★★★☆", "★★", "3 stars", "4/5", "4,5"], None, [1, -1, 0, 1, 1]),
    ],
)
def test_scales(ratings, scale, expected):
    assert opinions(ratings, scale) == expected


@pytest.mark.parametrize("title", ["Rating (1-10)", "score out of 10"])
def test_a_header_may_state_the_scale(title):
    assert opinions([4, 5], title=title) == [-1, 0]


@pytest.mark.parametrize(
    ("ratings", "scale", "message"),
    [
        ([0, 1], None, "row 1: 0 is not from 1 to 5.*--rating-scale"),
        ([3, 9], None, "row 2: 9 is not from 1 to 5"),
        ([11], "1-10", "is not from 1 to 10"),
        ([1, 2], "thumbs", "row 2: 2 is not a thumb"),
        (["yes", "4"], None, "row 2: '4' is not a thumb"),
        (["yes", "1", "maybe"], None, "row 3: 'maybe'"),
        (["4/5", "4/10"], None, "mixes scales"),
        (["not 5"], None, "is not from 1 to 5"),
        ([5], "stars out of ten", "Unknown rating scale"),
    ],
)
def test_an_open_scale_is_asked_about(ratings, scale, message):
    with pytest.raises(PalateError, match=message):
        opinions(ratings, scale)


def test_a_blank_rating_replaces_no_rating_and_is_counted_as_a_like():
    log = pl.DataFrame({"user_id": "ann", "recipe_id": ["a", "a", "b"], "rating": [1, None, None]})
    data = read(interactions=log)
    assert data.interactions.select("recipe_id", "opinion").rows() == [("a", -1), ("b", 1)]
    assert "1 row read as likes: the rating is empty" in "".join(map(str, data.findings))


def test_a_formula_without_its_result_is_no_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in (["user_id", "recipe_id", "rating"], ["ann", "a", 5], ["ann", "b", "=C2-4"]):
        book.active.append(row)
    book.save(tmp_path / "ratings.xlsx")
    with pytest.raises(PalateError, match=r"row 3.* is a formula without its result"):
        read(tmp_path / "ratings.xlsx")


def test_a_formula_with_its_result_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "ratings.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user_id", "recipe_id", "rating"])
        sheet.write_row(1, 0, ["ann", "a"])
        sheet.write_formula(1, 2, "=1+1", None, 2)
    assert read(tmp_path / "ratings.xlsx").interactions["rating"].to_list() == [2]
