import csv
import datetime
import json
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
    plan("--start", "2027-02-28", "--seed", 1, "--out", tmp_path / "a.ics")
    again = Calendar.from_ical((tmp_path / "a.ics").read_bytes()).events[0]
    assert again["uid"] == first["uid"]
    assert 0 < first["sequence"] < again["sequence"] < 2**31


def test_a_plan_follows_an_earlier_file(plan, tmp_path):
    paths = tmp_path / "1.json", tmp_path / "2.json"
    plan("--out", paths[0])
    plan("--after", paths[0], "--appetites", 1, 0.5, "--out", paths[1])
    first, second = (Plan.load(path) for path in paths)
    assert first.table.join(second.table.filter(side=False), on="recipe_id").is_empty()
    assert second.people == 2
    assert "1 Mon" in plan("--skip", "1:dinner")[1]


def test_a_saved_plan_is_rerolled(plan, tmp_path):
    path = tmp_path / "plan.json"
    plan("--out", path)
    before = Plan.load(path).table["day", "recipe_id"]
    plan("--keep", path, "--reroll", "2:dinner", "--out", path)
    after = Plan.load(path).table["day", "recipe_id"]
    assert after.filter(day=1).equals(before.filter(day=1))
    assert not after.equals(before)


@pytest.mark.parametrize("has_options", [True, False], ids=["today's file", "a file of 0.1.0"])
def test_a_kept_plan_keeps_its_options(plan, run, demo_folder, demo_model, tmp_path, has_options):
    path = tmp_path / "plan.json"
    limits = ("--avoid", "milk and eggs", "--diet", "pescatarian", "--at-most", "fish=0")
    plan(*limits, "--people", 3, "--out", path)
    if not has_options:
        path.write_text(json.dumps({**json.loads(path.read_text()), "options": None}))
    allowed = demo_model.recommend(avoid="milk, egg, fish", diet="pescatarian", k=200).ids
    served = set()
    for more in (["--avoid", "rum"], [], []):
        assert (
            run("plan", demo_folder, "--keep", path, "--reroll", "1:dinner", *more, "--out", path)[
                0
            ]
            == 0
        )
        kept = Plan.load(path)
        assert kept.avoided == ("milk", "eggs", "rum", "pescatarian")
        assert (len(kept.days), kept.people, kept.members[0].user_id) == (2, 3, "u1")
        assert kept.dishes[0].recipe_id in allowed
        served.add(kept.dishes[0].recipe_id)
    assert len(served) == 3


def test_a_kept_plan_keeps_its_limits_and_flags_cannot_loosen_them(plan, tmp_path):
    path = tmp_path / "plan.json"
    plan("--max-minutes", 30, "--calories", 1500, "--out", path)
    plan("--keep", path, "--reroll", "1:dinner", "--max-minutes", 500, "--out", path)
    kept = Plan.load(path)
    assert (kept.options["max_minutes"], kept.days[0].target) == (30, 600)
    assert all(dish.minutes <= 30 for dish in kept.dishes)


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


def test_planning_and_the_callers_own_solver_do_not_disturb_each_other(demo_folder):
    script = """
import sys, highspy, palate

def solve():
    highs = highspy.Highs()
    highs.setOptionValue("threads", 3)
    highs.maximize(highs.addVariable(ub=2))
    assert highs.getObjectiveValue() == 2

for _ in range(2):
    assert len(palate.plan(palate.load(sys.argv[1]), days=2, meals="dinner").days) == 2
    solve()
"""
    subprocess.run([sys.executable, "-c", script, demo_folder], check=True, capture_output=True)
