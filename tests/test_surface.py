"""What a Python caller, their editor and their type checker see."""

import ctypes
import inspect
import subprocess
import sys

import pytest

import palate


def test_a_recommender_shows_only_what_users_call(demo_model):
    assert {name for name in dir(demo_model) if not name.startswith("_")} == {
        *("recommend", "recommend_all", "similar", "search", "details"),
        *("with_recipes", "without_recipes", "save", "export", "record", "users"),
    }


def test_signatures_show_the_options(demo_model):
    for call, wanted in [
        (demo_model.recommend, {"user", "k", "liked", "avoid", "profile"}),
        (demo_model.similar, {"recipe", "k", "avoid", "healthier"}),
        (demo_model.search, {"text", "k", "avoid"}),
        (palate.plan, {"model", "user", "liked", "avoid", "days"}),
    ]:
        assert wanted <= inspect.signature(call).parameters.keys()


def test_an_argument_given_twice_is_refused(demo_model):
    with pytest.raises(TypeError):
        demo_model.recommend("u1", user="u2")


def test_a_type_checker_sees_the_options(tmp_path):
    right = [
        'model.recommend("u1", k=3, liked=["a", 7], avoid="nuts", profile="me.toml").ids',
        'model.recommend(liked="a", with_=["leek"], max={"sodium_mg": 600})',
        'model.similar("a", healthier=True, k=3, avoid=["milk"])',
        'model.search("soup", k=3, avoid="milk")',
        'palate.plan(model, "u1", liked="a", avoid="nuts", days=3, start="2027-01-04").dishes',
    ]
    wrong = [
        'model.recommend(k="3")',
        'model.recommend(avoids="nuts")',
        'model.similar("a", avoid=3)',
        "model.search(k=3)",
        "palate.plan(model, liked=None, days=3)",
    ]
    lines = ["import palate", 'model = palate.load("m")', *right, *wrong]
    (tmp_path / "use.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"]
    report = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    flagged = {lines[int(line.split(":")[1]) - 1] for line in report if ": error:" in line}
    assert flagged == set(wrong)


def test_training_in_python_leaves_the_allocator_alone(monkeypatch):
    opened, library = [], ctypes.CDLL
    monkeypatch.setattr(
        ctypes, "CDLL", lambda name, *a, **k: opened.append(name) or library(name, *a, **k)
    )
    palate.train(palate.demo(), "bpr", settings={"epochs": 1, "l2": 1}, device="cpu")
    assert None not in opened  # None is the process itself, with its `mallopt`.
