"""One recipe, `pie`, as a site's table and its posts to the service change it."""

import polars as pl
import pytest

import palate
from palate.store.merging import merged
from tests.kitchen import catalogue_of, following

FOODS = ("peanuts", "milk", "eggs", "kumquat marmalade")


def pie(*foods, **more):
    rows = [{"recipe_id": "pie", "ingredients": ["apples", *foods], **more}]
    return pl.DataFrame(rows)


class Site:
    def __init__(self, store, folder):
        self.store, self.folder = store, folder

    def train(self, table=None, with_store=True):
        stew = pl.DataFrame([{"recipe_id": "stew", "ingredients": ["kumquat marmalade"]}])
        tables = [stew] if table is None else [stew, table]
        data = palate.read(recipes=pl.concat(tables, how="diagonal"))
        palate.train(merged(data, self.store) if with_store else data, "content").save(self.folder)
        self.live = following(palate.load(self.folder), self.store)

    def post(self, table):
        self.store.add_recipes(palate.read(recipes=table).recipes, catalogue_of(self.live).recipes)

    @property
    def state(self):
        """The foods that the pie shows, and those for which it is removed."""
        shown = self.live.details("pie").ingredients[1:]
        return shown, [food for food in FOODS if not self.live.recommend(avoid=food, among="pie")]


@pytest.fixture
def site(store, tmp_path):
    return Site(store, tmp_path / "model")


def test_a_post_beats_the_row_that_it_replaced_night_after_night(site, caplog):
    site.train(pie("milk"))
    for food in ("eggs", "peanuts"):
        site.post(pie(food))
        assert site.state == ([food], [food])
        site.train(pie("milk"))
        assert site.state == ([food], [food])
    assert "which is newer" not in caplog.text


def test_a_table_that_has_caught_up_is_the_newer_from_then_on(site, caplog):
    site.train()
    site.post(pie("milk"))
    site.train(pie("milk", minutes=30))
    site.train(pie("peanuts"))
    assert site.state == (["peanuts"], ["peanuts"])
    assert "which is newer" not in caplog.text
    site.post(pie("milk"))
    assert site.state == (["milk"], ["milk"])


@pytest.mark.parametrize("with_store", [True, False])
def test_where_the_order_is_unknown_the_allergens_of_both_count(site, caplog, with_store):
    site.train()
    site.post(pie("milk", "kumquat marmalade"))
    site.train(pie("peanuts"), with_store)
    assert site.state == (["peanuts"], ["peanuts", "milk", "kumquat marmalade"])
    assert ("which is newer: 1 ('pie')" in caplog.text) == with_store
    site.post(pie("peanuts"))
    assert site.state == (["peanuts"], ["peanuts"])


def test_a_table_that_goes_back_to_an_old_row_loses_no_allergen(site):
    site.train(pie("peanuts"))
    site.post(pie("milk"))
    site.train(pie("milk"))
    site.train(pie("peanuts"))
    assert site.state == (["peanuts"], ["peanuts", "milk"])


def test_a_correction_outlasts_the_row_that_made_it(site):
    site.train()
    site.post(pie("milk"))
    site.train(pie("peanuts"))
    for with_store in (True, False):
        site.train(None, with_store)
        assert site.state == (["milk"], ["peanuts", "milk"])


def test_both_versions_count_under_later_rules_too(site, monkeypatch):
    site.train()
    site.post(pie("milk"))
    site.train(pie("peanuts"))
    monkeypatch.setattr("palate.trained.model.rules_version", lambda: "later")
    found = palate.load(site.folder).details("pie").allergens
    assert [(each.tag, each.certain) for each in found] == [("milk", False), ("peanut", True)]


@pytest.mark.parametrize(("estimate", "calories"), [(True, 387), (False, None)])
def test_a_post_gets_estimates_if_its_model_does(site, estimate, calories):
    data = palate.read(recipes=pie("milk"), estimate=estimate)
    palate.train(data, "content").save(site.folder)
    live = following(palate.load(site.folder), site.store)
    sweets = pl.DataFrame([{"recipe_id": "sweets", "ingredients": ["200 g sugar"], "servings": 2}])
    posted = palate.read(recipes=sweets, estimate=False).recipes
    site.store.add_recipes(posted, catalogue_of(live).recipes)
    assert live.details("sweets").nutrients["calories"] == calories
    assert merged(data, site.store).recipes["calories"][-1] == calories
