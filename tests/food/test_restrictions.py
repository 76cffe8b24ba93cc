import pytest

from palate.errors import PalateError
from palate.food.allergens import TAGS
from palate.food.restrictions import DIETS, Restriction, diet_name, known_terms, resolve, to_avoid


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
        ("shell fish", "crustacean,mollusc"),
        ("pea nuts", "peanut"),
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


@pytest.mark.parametrize(
    ("term", "foods"),
    [
        ("gluten-free", "gluten"),
        ("nut free", "peanut,tree_nut"),
        ("no nuts", "peanut,tree_nut"),
        ("raw eggs", "egg"),
        ("dairy nuts", "milk,peanut,tree_nut"),
        ("egg white", "egg white"),
    ],
)
def test_a_phrase_about_allergens_avoids_all_of_each(term, foods):
    assert to_avoid(term) == Restriction(frozenset(foods.split(",")), strict=True)


@pytest.mark.parametrize("term", ["coconut milk", "soy milk", "vegan egg", "milk and penut"])
def test_other_phrases_are_not_taken_for_allergens(term):
    assert to_avoid(term) is None


def test_coriander_is_the_leaf_too():
    assert to_avoid("coriander") == Restriction(frozenset({"coriander", "cilantro"}), strict=False)


def test_a_free_from_diet_is_not_mistaken_for_another():
    with pytest.raises(PalateError, match="Give 'nut' as something to avoid"):
        diet_name("nut-free")
