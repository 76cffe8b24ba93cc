"""Lists that follow a user's interests, and the reasons that they give."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import palate
from palate.ranking.crowd import Crowd
from palate.ranking.pool import Pool, Sources
from palate.scoring.arrays import Vectors
from tests.kitchen import group_of
from tests.ranking.conftest import FLAVOURS, MAINSTREAM


def likes(dish, count, start=0):
    return [f"{dish}-{flavour}" for flavour in FLAVOURS[start : start + count]]


def dishes(model, **options):
    return Counter(map(group_of, model.recommend(**options).ids))


def popular(names):
    """A model in which each recipe has fewer likes than the one before."""
    rows = [(f"u{user}", at) for at in range(len(names)) for user in range(40 - at)]
    data = palate.read(
        recipes=pl.DataFrame({"recipe_id": range(len(names)), "name": names}),
        interactions=pl.DataFrame(rows, ["user_id", "recipe_id"], orient="row"),
    )
    return palate.train(data, "popularity")


def test_places_are_allotted_as_by_sainte_lague():
    """53%, 24% and 23% of the votes win 3, 2 and 2 of seven seats."""
    sources = Sources(np.zeros(3, int), np.arange(3), np.array([0.53, 0.24, 0.23]), np.full(3, 0.5))
    source = np.arange(3).repeat(7)
    pool = Pool.of(sources, source, np.arange(21), np.tile(np.arange(7.0), 3)).allotted()
    assert pool.recipes[:7].tolist() == [6, 13, 20, 5, 4, 12, 19]


def test_the_first_like_steers_the_list(menu):
    assert dishes(menu)["curry"] == 0
    assert dishes(menu, liked="curry-lemon")["curry"] >= 4
    assert dishes(menu, liked="curry-lemon", discovery=0)["curry"] == 0


def test_interests_get_places_in_proportion(menu):
    found = dishes(menu, liked=likes("curry", 6) + likes("martini", 3, start=6), k=15)
    assert 8 <= found["curry"] <= 10
    assert 4 <= found["martini"] <= 5


def test_an_interest_shows_through_a_long_mainstream_history(menu):
    history = [like for dish in MAINSTREAM for like in likes(dish, 7)] + likes("curry", 12, start=7)
    assert dishes(menu, liked=history)["curry"] == 2  # 12 of 54.


def test_more_discovery_gives_interests_more(menu):
    found = [dishes(menu, liked="curry-fig", discovery=each)["curry"] for each in (0.1, 0.3, 0.7)]
    assert found[0] < found[1] < found[2]


def test_a_dislike_pushes_its_kind_away(menu):
    for dish, count in dishes(menu, k=20).items():
        assert dishes(menu, disliked=f"{dish}-dill", k=20)[dish] <= count // 3


def test_one_dislike_does_not_undo_many_likes(menu):
    assert dishes(menu, liked=likes("curry", 6), disliked="curry-fig")["curry"] >= 8


def test_a_food_that_no_like_has_is_kept_low_and_not_removed(menu):
    liked = likes("sorbet", 20)  # So the interest has no candidates.
    assert any("egg" in each.contains for each in menu.recommend())
    assert not any("egg" in each.contains for each in menu.recommend(liked=liked))
    assert len(menu.recommend(liked=liked, k=500)) == 180


def test_filters_hold_in_every_source(menu):
    answer = menu.recommend(liked=likes("cake", 3) + likes("curry", 3), avoid="egg, lentils", k=200)
    assert set(map(group_of, answer.ids)).isdisjoint({"cake", "brownies", "curry"})


def test_versions_of_one_recipe_do_not_crowd_a_list():
    breads = ["Banana Bread", "Best Banana Bread", "Ann's Banana Bread II", "Easy Banana Bread"]
    others = ["Lentil Soup", "Greek Salad", "Beef Stew", "Apple Pie", "Fish Tacos"]
    assert [each.name for each in popular(breads + others).recommend(k=6)] == [breads[0], *others]


def test_condiments_stay_low_unless_asked_for():
    condiments = ["Taco Seasoning", "Vanilla Frosting", "Pizza Sauce", "Steak Marinade"]
    model = popular([*condiments, "Lentil Soup", "Greek Salad", "Beef Stew", "Apple Pie"])

    def first(**options):
        return model.recommend(**options)[0].name

    assert first() == "Lentil Soup"
    assert first(course=["soup", "condiment"]) == "Taco Seasoning"
    assert first(liked="Pizza Sauce") in condiments


@pytest.fixture(scope="module")
def with_new(menu):
    names = [f"{flavour} and {other} Curry" for flavour in FLAVOURS[:8] for other in FLAVOURS[8:16]]
    recipes = pl.DataFrame({"recipe_id": [f"new-{at}" for at in range(len(names))], "name": names})
    lines = pl.lit(["garam masala", "turmeric", "lentils"])
    return menu.with_recipes(palate.read(recipes=recipes.with_columns(ingredients=lines)))


@pytest.mark.parametrize("options", [{}, {"variety": 1}, {"liked": likes("curry", 20)}])
def test_new_recipes_get_one_place_in_ten(with_new, options):
    answer = with_new.recommend(**{"liked": likes("curry", 3), "k": 30} | options)
    new = [each for each in answer if group_of(each.recipe_id) == "new"]
    assert [each.rank for each in new] == [8, 18, 28]
    assert all(each.reason.startswith("New, and you liked") for each in new)


def test_new_recipes_go_only_to_those_whom_they_fit(with_new):
    assert dishes(with_new, liked=likes("steak", 4, start=16), k=30)["new"] == 0
    assert dishes(with_new, liked=likes("curry", 3), k=1000)["new"] == 64


def test_discovery_takes_out_a_share_of_what_follows_the_crowd():
    rng = np.random.default_rng(0)
    recipes, counts = rng.normal(size=(50, 4)).astype(np.float32), rng.integers(1, 9, 50)
    users = rng.normal(0, 0.1, (3, 4)).astype(np.float32)
    bias = recipes @ np.float32([1, 2, 0, 0])
    crowd = Crowd.of(Vectors(users, recipes, bias), counts.astype(float))
    for user, discounted in zip(users, crowd.discounted(users, 0.3), strict=True):
        scores = recipes @ user + bias
        line = np.polyval(np.polyfit(bias, scores, 1, w=np.sqrt(counts)), bias)
        assert crowd.explained(user[None], np.arange(50)[None])[0] == pytest.approx(line, abs=1e-4)
        expected = scores - (1 - crowd.least_weight**0.3) * line
        assert (np.argsort(recipes @ discounted + bias) == np.argsort(expected)).all()


def test_discovery_lowers_the_overlap_between_users(demo_model):
    def overlap(discovery):
        lists = pl.concat(each.table for each in demo_model.recommend_all(discovery=discovery))
        return (lists["recipe_id"].value_counts()["count"] ** 2).sum()

    assert overlap(0) > overlap(0.5) > overlap(1)


def test_a_reason_names_the_like_without_which_the_recipe_is_not_listed(menu):
    liked = ["curry-lemon", "martini-pear"]
    named = [each for each in menu.recommend(liked=liked) if each.because]
    assert {each.because[0] for each in named} == set(liked)
    for each in named:
        others = [like for like in liked if like not in each.because]
        assert each.recipe_id not in menu.recommend(liked=others).ids


def test_a_reason_names_what_is_distinctive_and_no_staple(menu):
    (each,) = menu.recommend(liked="brownies-mint", among="brownies-fig")
    assert each.reason == "You liked Mint Brownies; in common: brownies"
    (each,) = menu.recommend(liked="cake-mint", among="brownies-mint")
    assert each.reason == "You liked Mint Cake; in common: mint"


def test_no_like_is_named_for_a_recipe_that_is_unlike_it(demo_model):
    (each,) = demo_model.recommend(liked="rujak-fruit-salad", among="beef-lasagne")
    assert each.reason.startswith("Popular")
    assert each.because == []


def test_without_names_a_reason_is_the_like_that_adds_most(planted):
    model = palate.train(
        palate.read(interactions=planted.interactions.select("user_id", "recipe_id")),
        "als",
        settings={"dimensions": 3},
    )
    answer = model.recommend(liked=["cake-1", "curry-1"])
    assert [group_of(each.because[0]) for each in answer] == list(map(group_of, answer.ids))


def test_a_healthier_pick_is_healthy_and_was_raised_by_the_dial(demo_model):
    plain = demo_model.recommend("u17", health=0, k=200).ids
    picks = [each for each in demo_model.recommend("u17", health=1) if "healthier" in each.reason]
    assert picks
    assert all(each.health >= 3 and plain.index(each.recipe_id) >= each.rank for each in picks)
