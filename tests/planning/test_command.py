import csv
import datetime
import subprocess
import sys

import pytest
from icalendar import Calendar

import palate
from palate import Plan


@pytest.fixture
def plan(run, demo_folder):
    def plan(*flags):
        return run("plan", demo_folder, "--user", "u1", "--days", 2, "--meals", "dinner", *flags)

    return plan


def test_the_table_has_meals_goals_and_shopping(plan):
    status, out, _ = plan("--shopping", "--user", "u2", "--at-least", "fish=1")
    assert status == 0
    assert all(text in out for text in ("2 Tue", "sodium", "At least 1 fish", "Shopping for 2"))


def test_json_is_the_plan_that_python_makes(plan, demo_model):
    expected = palate.plan(demo_model, "u1", days=2, meals="dinner")
    assert Plan.model_validate_json(plan("--format", "json")[1]) == expected


def test_csv_has_the_meals_or_the_shopping(plan):
    rows = list(
        csv.reader(plan("--format", "csv", "--pin", "1:dinner=beef-lasagne")[1].splitlines())
    )
    assert rows[0][:5] == ["day", "meal", "recipe_id", "name", "servings"]
    assert rows[1][:4] == ["1", "dinner", "beef-lasagne", "Beef Lasagne"]
    assert plan("--format", "csv", "--shopping")[1].startswith("name,amounts,")


def test_the_calendar_has_an_event_for_each_meal(plan, tmp_path):
    plan("--start", "2027-02-28", "--pin", "2:dinner=beef-lasagne", "--out", tmp_path / "a.ics")
    first, second = Calendar.from_ical((tmp_path / "a.ics").read_bytes()).events
    assert second.start == datetime.datetime(2027, 3, 1, 19)
    assert second["summary"] == "Dinner: Beef Lasagne"
    assert first["uid"] != second["uid"]


def test_a_saved_plan_is_rerolled(plan, tmp_path):
    path = tmp_path / "plan.json"
    plan("--out", path)
    before = Plan.load(path).table["day", "recipe_id"]
    plan("--keep", path, "--reroll", "2:dinner", "--out", path)
    after = Plan.load(path).table["day", "recipe_id"]
    assert after.filter(day=1).equals(before.filter(day=1))
    assert not after.equals(before)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pin", "monday=7"], "DAY:MEAL"),
        (["--reroll", "1:dinner"], "go together"),
        (["--reroll", "1:dinner", "--keep", __file__], "is not a plan"),
        (["--at-most", "meat=lots"], "at_most='lots'"),
        (["--out", "plan.txt"], ".ics"),
    ],
)
def test_a_mistake_is_explained(plan, flags, message):
    status, out, messages = plan(*flags)
    assert (status, out) == (1, "")
    assert message in messages


def test_planning_does_not_load_torch(demo_folder):
    script = (
        "import sys, palate; palate.plan(palate.load(sys.argv[1]), days=1); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, demo_folder], text=True)
    assert "torch" not in loaded.split()
