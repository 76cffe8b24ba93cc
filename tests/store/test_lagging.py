"""While a large catalogue takes in a posted recipe, other requests are answered without it."""

from threading import Event

import polars as pl
import pytest

import palate
from palate.ranking import live
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import Query
from palate.ranking.recommender import live_model
from tests.programs import PATIENCE_SECONDS, eventually


def recipes(**ingredients):
    rows = [
        {"recipe_id": id_, "name": id_.title(), "ingredients": lines}
        for id_, lines in ingredients.items()
    ]
    return palate.read(recipes=pl.DataFrame(rows), estimate=False)


@pytest.fixture
def served(store, monkeypatch):
    monkeypatch.setattr(live, "FEWEST_TO_LAG", 0)
    model = palate.train(recipes(dal=["lentils"], rice=["rice"], soup=["leeks"]), "content")
    return live.LiveModel(live_model(model).trained, store, warm=True)


@pytest.fixture
def gate(served, monkeypatch):
    """Posted recipes are not taken in until it is set."""
    gate, with_posted = Event(), live._with_posted
    monkeypatch.setattr(
        live, "_with_posted", lambda *given: gate.wait(PATIENCE_SECONDS) and with_posted(*given)
    )
    yield gate
    gate.set()
    served.current()


def listed(served, **options):
    return set(Pipeline.recommend(*served.prepare(Query(**options), may_lag=True)).ids)


def post(served, **ingredients):
    served.store.add_recipes(recipes(**ingredients).recipes, served.trained.catalogue.recipes)


def test_no_old_version_or_retired_recipe_is_listed_meanwhile(served, gate):
    post(served, dal=["lentils", "peanuts"], satay=["peanuts"], salad=["lettuce"])
    assert listed(served, avoid="peanuts") == {"rice", "soup"}
    served.store.retire("soup")
    assert listed(served, avoid="peanuts") == {"rice"}
    post(served, rice=["rice", "peanuts"])
    assert listed(served, avoid="peanuts") == set()
    gate.set()
    eventually(lambda: listed(served) == {"dal", "rice", "satay", "salad"})
    assert listed(served, avoid="peanuts") == {"salad"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"among": ["salad"]}, {"salad"}), ({"liked": ["salad"]}, {"dal", "rice", "soup"})],
)
def test_a_request_that_names_the_new_recipe_waits_for_it(served, options, expected):
    post(served, salad=["lettuce"])
    assert listed(served, **options) == expected
