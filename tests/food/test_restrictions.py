import pytest

from palate.errors import PalateError
from palate.food.allergens import TAGS
from palate.food.restrictions import DIETS, Restriction, diet_name, known_terms, resolve


@pytest.mark.parametrize("tag", TAGS)
def test_a_tag_stands_for_itself(tag):
    assert resolve(tag) == Restriction(frozenset({tag}), strict=True)


@pytest.mark.parametrize(
    ("term", "foods"),
    [
        ("Dairy", "milk"),
        ("lactose", "milk"),
        ("EGGS", "egg"),
        ("groundnuts", "peanut"),
        ("nuts", "peanut,tree_nut"),
        (" Tree-Nuts ", "tree_nut"),
        ("shellfish", "crustacean,mollusc"),
        ("seafood", "fish,crustacean,mollusc"),
        ("sulfites", "sulphite"),
        ("soya", "soy"),
        ("mollusks", "mollusc"),
        ("gelatine", "gelatin"),
        ("sesame seeds", "sesame"),
        ("wheat", "wheat"),
        ("red_meat", "red meat"),
        ("poultry", "poultry"),
        ("prawns", "shrimp"),
        ("cashews", "cashew"),
        ("cashew nuts", "cashew"),
    ],
)
def test_everyday_words_get_allergen_rules(term, foods):
    assert resolve(term) == Restriction(frozenset(foods.split(",")), strict=True)


def test_other_foods_do_not():
    assert resolve("Mushrooms") == Restriction(frozenset({"mushroom"}), strict=False)


@pytest.mark.parametrize("term", ["penut", "", "sauce", "coconut milk", "tomato frobnitz"])
def test_unknown_terms(term):
    assert resolve(term) is None


def test_every_suggestion_resolves():
    assert all(map(resolve, known_terms()))


def test_diets():
    assert DIETS["pescatarian"] == {"meat", "pork", "gelatin"}
    assert DIETS["vegetarian"] - DIETS["pescatarian"] == {"fish", "crustacean", "mollusc"}
    assert DIETS["vegan"] - DIETS["vegetarian"] == {"milk", "egg", "honey"}


@pytest.mark.parametrize(
    ("typed", "diet"),
    [("Vegan", "vegan"), ("gluten_free", "gluten-free"), ("pescetarian", "pescatarian")],
)
def test_diet_spellings(typed, diet):
    assert diet_name(typed) == diet


def test_a_misspelt_diet_gets_a_suggestion():
    with pytest.raises(PalateError, match="Did you mean 'vegan'"):
        diet_name("vegn")
