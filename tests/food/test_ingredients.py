import tomllib
from collections import Counter
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate.food.ingredients import parse_ingredient
from palate.food.words import singular

LEXICONS = files("palate.food") / "lexicons"
WORD_LISTS = tomllib.loads((LEXICONS / "ingredient_words.toml").read_text(encoding="utf-8"))
ENTRIES = [
    entry.split(" | ")
    for entry in (LEXICONS / "ingredient_names.txt").read_text(encoding="utf-8").splitlines()
    if entry and not entry.startswith("#")
]
NAMES = [entry[0] for entry in ENTRIES]

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def ingredient_names(line):
    return parse_ingredient(line).foods


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("3 (7 ounce) packages cream cheese, left to soften", "cream cheese"),
        ("9 skinless, boneless chicken breast halves", "chicken breast"),
        ("1¾–2 Tbsp. finely chopped fresh dill", "dill"),
        ("220g/8oz unsalted butter", "butter"),
        ("a generous pinch of nutmeg", "nutmeg"),
        ("7 parsnips - scrubbed and cut in batons", "parsnip"),
        ("2 leeks (white part (about 200 g) only)", "leek"),
        ("2 (400 g tins butter beans", "butter bean"),
        ("<b>90 ml</b> walnut oil, plus more for the tin", "walnut oil"),
        ("1 tin sardines in tomato sauce", "sardine"),
        ("2 cups Sunny Acre® rye flour", "rye flour"),
        ("9 drops Tabasco® sauce", "hot sauce"),
        ("1 jar Marmite™", "marmite"),
        ("Garnish: chervil", "chervil"),
        ("Sumac: 2 tsp", "sumac"),
        ("For the glaze: 3 tbsp honey", "honey"),
    ],
)
def test_only_the_food_is_left(line, name):
    assert ingredient_names(line) == (name,)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("11 cloves garlic", "garlic"),
        ("2 fat-free hot dogs", "hot dog"),
        ("1/2 tsp ground cloves", "clove"),
        ("700 g lean ground beef", "ground beef"),
        ("90 ml sour cream", "sour cream"),
        ("3 oz packed dark brown sugar", "brown sugar"),
        ("9 sun dried tomatoes", "sun-dried tomato"),
        ("7 bay leaves", "bay leaf"),
        ("7 basil leaves", "basil"),
        ("2 tsp ground coriander", "coriander"),
        ("20 g fresh coriander", "cilantro"),
        ("5 Bramley apples", "apple"),
        ("5 Japanese sweet potatoes", "sweet potato"),
        ("90 ml half-and-half", "half-and-half"),
        ("3 boxes macaroni and cheese", "macaroni and cheese"),
        ("1 tub dill and shallot dip", "dill and shallot dip"),
        ("juice of 1 lemon", "lemon juice"),
        ("the juice from half a large grapefruit", "grapefruit juice"),
        ("7 limes, juiced", "lime juice"),
    ],
)
def test_words_that_make_another_food_stay(line, name):
    assert ingredient_names(line) == (name,)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("salt and ground black pepper to taste", ("salt", "black pepper")),
        ("salt, pepper & smoked paprika", ("salt", "black pepper", "smoked paprika")),
        ("zest and juice of 3 limes", ("lime zest", "lime juice")),
        ("3 red and yellow peppers", ("red bell pepper", "yellow bell pepper")),
        ("2 eggs and 3 egg yolks", ("egg", "egg yolk")),
        ("sea salt and table salt", ("salt",)),
        ("2 cups chicken or vegetable broth", ("chicken broth",)),
        ("1 litre beef, chicken, or fish stock", ("beef broth",)),
        ("40 g butter or olive oil", ("butter",)),
        ("300 g fresh or frozen peas", ("pea",)),
        ("1 duck, rinsed and giblets removed", ("duck",)),
    ],
)
def test_lists_give_every_food_and_choices_the_first(line, names):
    assert ingredient_names(line) == names


@pytest.mark.parametrize(
    "lines",
    [
        ("3 scallions", "1 bunch spring onions", "green onion"),
        ("2 aubergines", "eggplant"),
        ("all-purpose flour", "300g plain flour", "flour"),
        ("1 can garbanzo beans", "chick peas", "chickpea"),
        ("2 jalapeño chillies", "jalapeno"),
        ("confectioners’ sugar", "icing sugar", "powdered sugar"),
    ],
)
def test_synonyms_merge(lines):
    assert {ingredient_names(line) for line in lines} == {lines[-1:]}


@pytest.mark.parametrize(
    "line",
    [
        "",
        " ",
        "Coleslaw:",
        "For the pastry",
        "酱汁\uff1a",
        "14 bamboo skewers",
        "2 cups",
        "-- * --",
    ],
)
def test_headings_and_equipment_have_no_name(line):
    assert ingredient_names(line) == ()


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("豆腐 300克", "豆腐"),
        ("3个番茄", "番茄"),
        ("五花肉 一小块", "五花肉"),
        ("200克 包菜", "包菜"),
        ("白糖适量", "白糖"),
        ("みりん 大さじ2", "みりん"),
        ("350 g de pommes de terre", "pomme de terre"),
        ("3 EL Kürbiskernöl", "kürbiskernöl"),
        ("свёкла 3 шт", "свёкла"),
        ("200 g पनीर", "पनीर"),
    ],
)
def test_other_languages_pass_through(line, name):
    assert ingredient_names(line) == (name,)


@pytest.mark.parametrize("filler", ["(", ")", "()", "1/", " ", "a'", "or red ", "kale, ", "® x"])
def test_a_huge_line_is_read_from_its_start(filler):
    assert ingredient_names("2 quinces; " + filler * 200_000) == ("quince",)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("onions", "onion"),
        ("berries", "berry"),
        ("tomatoes", "tomato"),
        ("peaches", "peach"),
        ("quiches", "quiche"),
        ("leaves", "leaf"),
        ("olives", "olive"),
        ("cookies", "cookie"),
        ("pies", "pie"),
        ("patties", "patty"),
        ("bananas", "banana"),
        ("kiwis", "kiwi"),
        ("cheeses", "cheese"),
        ("asparagus", "asparagus"),
        ("molasses", "molasses"),
        ("watercress", "watercress"),
        ("grandma's", "grandma's"),
        ("", ""),
    ],
)
def test_singular(word, expected):
    assert singular(word) == expected


def test_every_name_in_the_lexicon_leads_to_its_canonical_name():
    astray = [name for entry in ENTRIES for name in entry if ingredient_names(name) != (entry[0],)]
    assert astray == []


def test_no_name_is_listed_twice():
    counts = Counter(name for entry in ENTRIES for name in entry)
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_family_takes_in_its_varieties():
    for family in WORD_LISTS["classes"]["families"].strip().replace("\n", " | ").split(" | "):
        assert ingredient_names(f"frobnitz {family}") == ingredient_names(family)


@seeded
@given(
    amount=st.sampled_from(["2 cups", "1½ tbsp", "200g", "3-4 large", "1 (12 oz) can"]),
    name=st.sampled_from(NAMES),
    remark=st.sampled_from(["", ", divided", " (optional)", " to taste", " for serving"]),
)
def test_amounts_and_remarks_never_change_a_name(amount, name, remark):
    assert ingredient_names(f"{amount} {name}{remark}") == (name,)


FRAGMENTS = st.sampled_from([*"(),:®/", "and", "or", "of", "red", "juice", "salt", "dip", "2"])


@seeded
@given(st.text() | st.lists(FRAGMENTS).map(" ".join))
def test_any_text_gives_distinct_tidy_names(line):
    names = ingredient_names(line)
    assert len(set(names)) == len(names)
    for name in names:
        assert name
        assert name == " ".join(name.lower().split())
        assert not set(name) & set("<>(),:®0123456789")


def test_grams_of_flour_are_not_gram_flour():
    assert ingredient_names("200 grams flour") == ingredient_names("200 g flour")
    assert ingredient_names("200 g gram flour") == ("chickpea flour",)
