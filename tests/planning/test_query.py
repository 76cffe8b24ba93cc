import pytest

import palate
from palate import PalateError, PlanQuery
from palate.ranking.query import Query, parse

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


def test_one_profile_serves_lists_and_plans(tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text(
        'liked = ["a"]\ndays = 5\nmeals = "dinner,lunch"\nweekday-minutes = 30\n'
        "[at-most]\nmeat = 2\n[at-least]\nfish = 2"
    )
    loose = {"days": 3, "weekday_minutes": 60, "at_most": {"meat": 5}, "at_least": {"fish": 1}}
    query = parse(PlanQuery, {"profile": profile, "liked": "b", **loose})
    assert (query.days, query.meals, query.liked) == (3, ("lunch", "dinner"), ("a", "b"))
    assert (query.weekday_minutes, query.at_most, query.at_least) == (30, {"meat": 2}, {"fish": 2})
    assert vars(parse(Query, {"profile": profile})) == vars(Query(liked="a"))


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (PlanQuery, "days = 15", "days=15"),
        (Query, "dayz = 5", "Unknown option 'dayz'. Did you mean 'days'"),
        (Query, '[at-most]\nmeat = 2\navoid = ["peanut"]', "at_most="),
    ],
)
def test_a_mistake_in_a_profile_names_the_file(tmp_path, kind, text, message):
    (tmp_path / "me.toml").write_text(text)
    with pytest.raises(PalateError, match=f"me.toml: {message}"):
        parse(kind, {"profile": tmp_path / "me.toml"})


def test_a_path_is_no_model():
    with pytest.raises(PalateError, match=r"palate\.load"):
        palate.plan("a/path")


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
