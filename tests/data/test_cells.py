"""The ways in which people spell numbers, dates, lists and text."""

from datetime import datetime

import polars as pl
import pytest

from palate.data.reading import read
from palate.errors import PalateError


def recipes(name, cells):
    return read(recipes=pl.DataFrame({"recipe_id": range(len(cells)), name: cells}))


def dated(cells):
    log = {"user_id": range(len(cells)), "recipe_id": "pie", "date": cells}
    return read(interactions=pl.DataFrame(log))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.5", "1,200", "1,234.5", "1e3", " ", ".5"], [12.5, 1200, 1234.5, 1000, None, 0.5]),
        (["12,5", "1,200", "1.234,5", "1\xa0234,5"], [12.5, 1.2, 1234.5, 1234.5]),
        (["1.234", "7"], [1.234, 7]),
        (["0,125"], [0.125]),
        (["600 mg", "1.2 g", "n/a", "=1+1"], [600, 1200, None, None]),
    ],
)
def test_numbers(cells, values):
    assert recipes("sodium_mg", cells).recipes["sodium_mg"].to_list() == values


@pytest.mark.parametrize("cells", [["1,200"], ["1.200", "2,5"], ["1,200", "2,5", "2.5"]])
def test_an_ambiguous_number_is_refused(cells):
    with pytest.raises(PalateError, match=r"'calories', row 1: '1.200' may have a decimal mark"):
        recipes("calories", cells)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.24", "1/31/24", "20240131"),
        *(
            "31 Jan 2024",
            "31-Jan-24",
            "January 31st, 2024",
            "2024-Jan-31",
            "45322",
            45322,
            20240131,
        ),
    ],
)
def test_days(cell):
    assert dated([cell]).interactions["date"].item() == datetime(2024, 1, 31)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31 18:00", "2024-01-31T18:00:00.000Z", "2024-01-31T19:00:00+01:00"),
        *("2024-01-31 13:00:00-05", "2024-01-31 18:00:00 UTC", "2024-01-31 19:00:00 +0100"),
        *("1/31/2024 6:00 PM", "Wed, 31 Jan 2024 18:00:00 GMT", "45322.75", "1706724000"),
        *(1706724000, 1706724000.0, 1706724000_000, 1706724000_000_000_000),
    ],
)
def test_times(cell):
    assert dated([cell]).interactions["date"].item() == datetime(2024, 1, 31, 18)


def test_the_column_settles_the_order_of_day_and_month():
    assert dated(["01/02/2024", "13/02/2024"]).interactions["date"][0] == datetime(2024, 2, 1)
    assert dated(["01/02/2024", "02/13/2024"]).interactions["date"][0] == datetime(2024, 1, 2)
    for cells in (["01/02/2024"], ["13/02/2024", "02/13/2024"]):
        with pytest.raises(PalateError, match=r"row 1: .* the day or the month first"):
            dated(cells)


def test_cells_that_are_not_dates():
    data = dated(["2024-02-30", "2024-02-28", None])
    assert data.interactions["date"].to_list() == [None, datetime(2024, 2, 28), None]
    assert data.findings[0].examples == ("row 1: '2024-02-30'",)
    with pytest.raises(PalateError, match="row 1: 3 is not a date"):
        dated([3, 4])


@pytest.mark.parametrize(
    "cell",
    [
        ["1 onion, chopped", " ", None, " cook's rosé"],
        '["1 onion, chopped", null, "cook\'s ros\\u00e9"]',
        "['1 onion, chopped', \"cook's rosé\"]",
        "[u'1 onion, chopped' u'cook\\'s ros\\xe9']",
        "1 onion, chopped | cook's rosé",
        "1 onion, chopped; cook's rosé;",
        "1 onion, chopped^cook's rosÃ©",
        "1\xa0onion, chopped\r\ncook's rose\u0301",
    ],
)
def test_lists(cell):
    lines = recipes("ingredients", [cell, None]).recipes["ingredients"]
    assert lines.to_list() == [["1 onion, chopped", "cook's rosé"], None]


def test_commas_split_tags_but_not_ingredients():
    assert recipes("tags", ["quick, vegan"]).recipes["tags"].to_list() == [["quick", "vegan"]]
    data = recipes("ingredients", ["salt, to taste", "[]"])
    assert data.recipes["ingredients"].to_list() == [["salt, to taste"], None]
    assert "put | between items" in data.findings[0].problem


@pytest.mark.parametrize("cell", ['["egg", "pea', '[{"food": "egg"}]', "['a' + 'b']", "[“a”, “b”]"])
def test_a_broken_list_is_refused(cell):
    with pytest.raises(PalateError, match=r"row 1: .* is not a whole list"):
        recipes("ingredients", [cell])


def test_text_is_repaired_and_reported():
    data = recipes("name", ["Pâté", "JalapeÃ±o dip", '("Quick") pie', ""])
    assert data.recipes["name"].to_list() == ["Pâté", "Jalapeño dip", '("Quick") pie', None]
    assert data.findings[0].examples == ("row 2: 'JalapeÃ±o dip'",)


@pytest.mark.parametrize(
    "steps", [["Mix.", "Bake."], '["Mix.", "Bake."]', "Mix.\r\nBake.", "Mix.\vBake."]
)
def test_steps_become_lines(steps):
    assert recipes("instructions", [steps]).recipes["instructions"].item() == "Mix.\nBake."


def test_an_empty_r_vector_is_no_ingredient():
    lines = recipes("ingredients", ['c("egg", "ham")', "character(0)"]).recipes["ingredients"]
    assert lines.to_list() == [["egg", "ham"], None]
