"""The owner's glossary, from `inspect` to a model that keeps it."""

import json

import polars as pl
import pytest

import palate
from palate.errors import PalateError
from palate.food.allergens import screen
from palate.food.glossary import Glossary

RECIPES = """\
recipe_id,name,ingredients
noodles,Noodles,200 g rice noodles|2 tbsp Frobnitz
rice,Rice,1 cup Zorbly rice|1 tsp frobnitz
beans,Beans,1 can Zorbly beans|1 onion
salad,Salad,1 lettuce|2 tbsp house sauce
"""
GLOSSARY = "text,means\nFROBNITZ,peanut sauce\nzorbly,nothing\n2 tbsp house sauce,oil and vinegar\n"
NEW = pl.DataFrame({"recipe_id": "new", "name": "Peas", "ingredients": [["1 cup Zorbly peas"]]})


def without_peanut(model):
    return set(model.recommend(avoid="peanut").ids)


def test_inspect_lists_the_commonest_unread_words_and_lines(run, folder):
    data = folder({"recipes.csv": RECIPES})
    report = json.loads(run("inspect", data, "--format=json")[1])
    assert report["unread_recipes"] == 4
    assert [(each["text"], each["recipes"]) for each in report["unread"]] == [
        ("frobnitz", 2),
        ("zorbly", 2),
        ("2 tbsp house sauce", 1),
    ]
    assert "1 cup Zorbly rice" in run("inspect", data)[1]
    assert palate.report_of(palate.read(folder({"glossary.csv": GLOSSARY}))).unread == ()


def test_a_model_keeps_its_glossary(run, folder, tmp_path, monkeypatch):
    folder({"site/recipes.csv": RECIPES, "words.csv": GLOSSARY, "none.csv": "text,means\n"})
    train = "train", tmp_path / "site", "--out", tmp_path / "model"
    assert "withheld under any allergy or diet: 4." in run(*train)[2]
    assert without_peanut(palate.load(tmp_path / "model")) == set()

    run(*train, "--glossary", tmp_path / "words.csv")
    assert "Keeping the glossary" in run(*train)[2]
    monkeypatch.setattr("palate.trained.model.rules_version", lambda: "later")
    model = palate.load(tmp_path / "model")
    assert without_peanut(model) == {"beans", "salad"}
    assert without_peanut(model.with_recipes(palate.read(recipes=NEW))) == {"beans", "salad", "new"}

    run(*train, "--glossary", tmp_path / "none.csv")
    assert without_peanut(palate.load(tmp_path / "model")) == set()


@pytest.mark.parametrize(
    ("text", "means", "line", "food", "outcome"),
    [
        ("frobnitz", "almonds and honey", "1 cup chopped Frobnitzes", "honey", "not recognised"),
        ("frobnitz", "almonds and honey", "1 cup chopped Frobnitz", "honey", "contains"),
        ("zorb", "Nothing", "2 Zorbs tomatoes", "peanut", "free"),
        ("zorb", "nothing", "2 tbsp Zorb", "peanut", "not recognised"),
        ("zorb", "nothing", "almond Zorb milk", "milk", "contains"),
        ("zorb", "equipment", "1 large zorb", "peanut", "free"),
        ("Ask Zorb first", "nothing", "Ask Zorb first.", "peanut", "free"),
        ("peanut zorb", "oats", "1 cup peanut zorb", "peanut", "may contain"),
        ("house blend", "flour", "1 cup rice house blend", "gluten", "may contain"),
        ("pesto", "basil", "1 cup pesto", "peanut", "may contain"),
        ("Sauce No. 5", "tomato", "2 cups Sauce No. 5", "peanut", "free"),
        ("Sauce No. 5", "tomato", "2 cups Sauce No. 7", "peanut", "not recognised"),
        ("2 tbsp house sauce", "tomato", "3 tbsp house sauce", "peanut", "free"),
        ("zorb", "oats", "1 cup zorb and frobnitz", "peanut", "not recognised"),
    ],
)
def test_an_entry_explains_its_own_words_and_hides_no_food(text, means, line, food, outcome):
    assert Glossary({text: means}).parse(line).reading.outcome(food) == outcome


def test_the_glossary_of_added_recipes_applies_to_the_whole_model(folder):
    model = palate.train(palate.read(folder({"recipes.csv": RECIPES})))
    words = folder({"words.csv": GLOSSARY}) / "words.csv"
    grown = model.with_recipes(palate.read(recipes=NEW, glossary=words))
    assert without_peanut(grown) == {"beans", "salad", "new"}
    assert without_peanut(model) == set()


def test_names_and_steps_are_explained_too():
    glossary = Glossary({"frobnitz": "peanut sauce"})
    assert "peanut" in screen("Rice", ["rice"], "Add frobnitz.", True, glossary).possible_foods
    assert "peanut" in screen("Frobnitz Rice", ["rice"], None, True, glossary).possible_foods
    stand_in = screen(None, ["oat milk"], "Add zorb.", True, Glossary({"zorb": "milk"}))
    assert "milk" in stand_in.possible_foods


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,means\nzorb,frobnitz paste\n", "row 2: 'frobnitz paste' cannot be read either"),
        ("text,means\nzorb,oats\nZorbs,peanuts\n", "has two meanings"),
        ("text,means\n???,oats\n", "has no word"),
        ("zorb,oats\n", "titles text and means"),
    ],
)
def test_a_bad_glossary_is_refused(folder, content, message):
    with pytest.raises(PalateError, match=message):
        palate.read(folder({"recipes.csv": RECIPES, "glossary.csv": content}))


def test_a_glossary_is_read_as_people_save_it(folder):
    content = "Our words\n\nWord;Meaning\n Zorb ;oats, milk\nlater;\n"
    data = palate.read(folder({"recipes.csv": RECIPES, "Glossary.CSV": content}))
    assert data.glossary.meanings == {"Zorb": "oats, milk"}
    assert "no meaning is given yet" in str(data.findings)
