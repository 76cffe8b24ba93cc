import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import palate
from benchmarks.search import outcomes, passes

RECIPES = {
    "Scrambled Eggs": (["4 eggs", "1 tbsp butter"], 5),
    "Eggplant Parmesan": (["2 eggplants", "50 g parmesan"], 60),
    "Sponge Cake": (["3 eggs", "200 g flour", "200 g sugar"], 45),
    "Depression Cake": (["200 g flour", "200 g sugar", "50 ml oil"], 35),
    "Cake Mix Cookies": (["200 g flour", "100 g sugar"], 20),
    "Meatballs": (["500 g beef", "50 g gluten-free bread crumbs"], 40),
    "Slow Cooker Chicken": (["1 chicken", "2 carrots"], 300),
    "Leek Soup": (["3 leeks", "1 l chicken broth"], 25),
    "Fried Rice": (["300 g cooked rice", "2 eggs", "100 g peas"], 15),
    "Rice Pilaf": (["300 g rice", "1 onion"], 30),
    "Spinach Frittata": (["6 eggs", "200 g spinach", "100 g feta", "1 leek"], 25),
    "麻婆豆腐": (["豆腐 400克"], 20),
}


@pytest.fixture(scope="module")
def model():
    rows = [
        {"recipe_id": name, "name": name, "ingredients": lines, "minutes": minutes}
        for name, (lines, minutes) in RECIPES.items()
    ]
    return palate.train(palate.read(recipes=pl.DataFrame(rows)))


@pytest.mark.parametrize(
    ("text", "understood", "ids"),
    [
        ("chiken", ["chicken"], ["Slow Cooker Chicken"]),  # Chicken broth is no chicken.
        ("Aubergines", ["eggplant"], ["Eggplant Parmesan"]),
        ("crockpot chicken", ["crockpot", "chicken"], ["Slow Cooker Chicken"]),
        ("how to make a frittata?", ["frittata"], ["Spinach Frittata"]),
        ("fritt", ["fritt"], ["Spinach Frittata"]),
        ("something with leftover rice", ["rice"], ["Fried Rice", "Rice Pilaf"]),
        ("egg free cake", ["cake", "no egg"], ["Depression Cake"]),
        (
            "cake without eggs, milk or nuts",
            ["cake", "no egg", "no milk", "no nut"],
            ["Depression Cake"],
        ),
        (
            "he is allergic to peanuts and tree nuts, cake he can eat",
            ["cake", "no peanut", "no tree nut"],
            ["Sponge Cake", "Depression Cake"],
        ),
        ("I can't stand eggs, need a cake", ["cake", "no egg"], ["Depression Cake"]),
        ("cake -egg", ["cake", "no egg"], ["Depression Cake"]),
        ("the kids keep asking for soup", ["soup"], ["Leek Soup"]),
        ("no egg cake", ["cake", "no egg"], ["Depression Cake"]),
        ("cake without eggz", ["cake", "no egg"], ["Depression Cake"]),
        ("cake without xqzzy", ["cake", "not xqzzy"], []),
        ("gluten free bread", ["bread", "gluten-free"], []),
        ("rice, not fried", ["rice", "not fried"], ["Rice Pilaf"]),
        (
            "vegan dessert in half an hour",
            ["vegan", "dessert", "at most 30 minutes"],
            ["Cake Mix Cookies"],
        ),
        ("cheese", ["cheese"], ["Eggplant Parmesan", "Spinach Frittata"]),
        ("豆腐", ["豆腐"], ["麻婆豆腐"]),
        ("please", [], []),
    ],
)
def test_what_is_understood_and_found(model, text, understood, ids):
    answer = model.search(text)
    assert (list(answer.understood), answer.ids) == (understood, ids)


@pytest.mark.parametrize(
    "text",
    [
        "cake allergy: eggs, nuts",
        "cake egg/nut allergy",
        "cake no nuts/eggs",
        "cake no nuts eggs",
        "cake I am unable to eat eggs or nuts",
        "allergic to nuts and also eggs cake",
        "egg and nut safe cake",
        "cake, never eggs or nuts",
        "eggs and nuts make me sick, cake",
        "cake, daughter reacts to eggs and nuts",
        "cake, eggs and nuts are a no go",
        "cake, eggs and nuts I can't eat",
        "nut free, egg too cake",
        "cake with eggs and nuts left out",
        "cake no nuts or raw eggs",
    ],
)
def test_an_allergy_is_understood_however_it_is_worded(model, text):
    answer = model.search(text)
    assert set(answer.understood) == {"cake", "no egg", "no nut"}
    assert answer.ids == ["Depression Cake"]


def test_eggs_come_first_and_eggplant_never(model):
    first, *others = model.search("egg").ids
    assert (first, set(others)) == (
        "Scrambled Eggs",
        {"Sponge Cake", "Fried Rice", "Spinach Frittata"},
    )


def test_what_can_be_made(model, run, tmp_path):
    answer = model.search("what can I make with eggs, spinach and feta?")
    assert answer[0].reason == "Uses egg, spinach, feta; also needs leek"
    model.save(tmp_path / "model")
    out = run("search", tmp_path / "model", "feta", "spinach", "eggs", "--pantry", "--format=json")[
        1
    ]
    assert [row["recipe_id"] for row in json.loads(out)] == answer.ids


def test_text_never_loosens_an_option_and_the_nearest_miss_is_offered(model):
    answer = model.search("cake under 2 hours", max_minutes=30)
    (obstacle,) = answer.obstacles
    assert not answer
    assert (obstacle.filter, obstacle.recipes, obstacle.nearest_name) == (
        "max minutes 30",
        2,
        "Depression Cake",
    )
    assert [
        (each.recipes, each.nearest_id) for each in model.search("cake", avoid="gluten").obstacles
    ] == [(2, None)]


def test_taste_breaks_ties(demo_model):
    lasagnes = demo_model.search("lasagne", k=2).ids
    for liked in lasagnes:
        assert demo_model.search("lasagne", liked=liked).ids[0] == liked


GRAMMAR = "no without free and , egg cake with for 30 min quick not soup i have"
WORDS = st.sampled_from(GRAMMAR.split())


@given(st.lists(WORDS | st.text(max_size=6), max_size=7).map(" ".join))
def test_any_text_is_answered_and_none_undoes_an_allergy(model, text):
    answer = model.search(f"{text} x", avoid="egg")
    assert not any("egg" in each.contains for each in answer)


def test_most_labelled_queries_pass_on_the_demo(demo_model):
    found = outcomes(demo_model, Path(__file__).with_name("search_queries.csv"))
    assert len(found) >= 8
    assert sum(map(passes, found.values())) >= 0.75 * len(found)
