import pytest

from palate import PalateError, PlanQuery
from palate.ranking.query import parse

PIN = {"day": 3, "meal": "dinner", "recipe": "7"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"k": 5}, "set by days and meals"),
        ({"dayz": 5}, "Did you mean 'days'"),
        ({"days": 15}, "days=15"),
        ({"calories": float("nan")}, "calories=nan"),
        ({"meals": "brunch"}, "meals='brunch'"),
        ({"meals": []}, "meals="),
        ({"user": "a", "household": list("bcdefghi")}, "at most 8 members"),
        ({"days": 2, "pins": [PIN]}, "no dinner on day 3"),
        ({"meals": "lunch", "pins": [PIN]}, "no dinner on day 3"),
        ({"pins": [PIN, PIN]}, "pinned twice"),
        ({"start": "9999-12-31"}, "start="),
    ],
)
def test_a_mistake_is_named(fields, message):
    with pytest.raises(PalateError, match=message):
        parse(PlanQuery, fields)


def test_meals_are_in_the_order_of_the_day():
    assert parse(PlanQuery, {"meals": "dinner, breakfast"}).meals == ("breakfast", "dinner")


def test_a_profile_adds_restrictions_and_leaves_pins_whole(tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text('avoid = ["milk"]\nk = 3')
    query = parse(PlanQuery, {"profile": profile, "avoid": "egg", "pins": [PIN]})
    assert (query.avoid, query.pins[0].recipe) == (("milk", "egg"), "7")
    assert PlanQuery.model_validate_json(query.model_dump_json()).pins == query.pins


@pytest.mark.parametrize(
    ("fields", "users"),
    [
        ({}, [None]),
        ({"household": ["a", "b"]}, ["a", "b"]),
        ({"user": "b", "household": ["a", "b"]}, ["b", "a"]),
        ({"liked": "7", "household": "a"}, [None, "a"]),
    ],
)
def test_members(fields, users):
    assert [member.user for member in parse(PlanQuery, fields).members] == users
