import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate.food.allergens import TAGS, read_line
from palate.food.hierarchy import hierarchy

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def cases(name):
    with (Path(__file__).parent / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


MODEL_LABELLED = cases("allergen_cases.csv") + cases("more_allergen_cases.csv")


def flagged(line):
    reading = read_line(line)
    return (reading.foods | reading.possible_foods) & set(TAGS)


@pytest.mark.parametrize("case", MODEL_LABELLED, ids=lambda case: case["ingredient"])
def test_labelled_lines(case):
    found = flagged(case["ingredient"])
    assert found >= set(case["contains"].split(";")) - {""}
    assert not found & set(case["free_of"].split(";"))


def test_no_allergen_of_a_chatty_line_is_called_free():
    missed = [
        (case["ingredient"], tag)
        for case in cases("chatty_allergen_cases.csv")
        for tag in filter(None, case["contains"].split(";"))
        if read_line(case["ingredient"]).outcome(tag) == "free"
    ]
    assert missed == []


@pytest.mark.parametrize(
    "line",
    [
        "4 eggs, room temp",
        "1 cup cream (make sure it's cold)",
        "1 cup cheese (I used Jack)",
        "1/4 cup vegetable oil (or light tasting olive oil)",
        "1/4 cup sugar (more for tart apples)",
        "icing sugar, for dusting the cake",
        "1 tbsp lime juice (or substitute lemon)",
        "1 lb cod (or haddock) fillets",
        "6 peanut-sized pieces of ginger",
        "12 Oreo cookies",
    ],
)
def test_harmless_words_withhold_nothing(line):
    assert read_line(line).outcome("peanut") == "free"


@pytest.mark.parametrize(
    ("line", "food", "outcome"),
    [
        ("romano or green beans", "milk", "free"),
        ("cream or dry sherry", "milk", "contains"),
        ("milk or a dairy-free alternative", "milk", "contains"),
        ("single or oat cream", "milk", "contains"),
        ("vegan butter (regular is fine too)", "milk", "contains"),
        ("coconut milk (I use full fat)", "milk", "free"),
        ("flour (avoid gluten-free)", "gluten", "contains"),
        ("oats (or swap for granola)", "peanut", "may contain"),
        ("oil, for frying the prawns", "crustacean", "may contain"),
        ("2 tbsp brandied cherries", "alcohol", "contains"),
        ("1 cup hazlenuts", "tree_nut", "contains"),
        ("2 rashers steaky bacon", "pork", "contains"),
        ("1 ice cream scoop", "milk", "contains"),
        ("50 g Parmigiano-Reggiano", "cheese", "contains"),
        ("4 rashers bacon", "meat", "contains"),
        ("250 g marzipan", "almond", "contains"),
        ("250 g marzipan", "walnut", "free"),
        ("4 beef sausages", "beef", "contains"),
        ("2 turkey sausages", "poultry", "contains"),
        ("6 slices Parma ham", "ham", "contains"),
        ("1 jar cheese sauce", "cheese", "contains"),
        ("2 cups crumbled cornbread", "corn", "contains"),
        ("2 slices rye bread", "rye", "contains"),
        ("2 cups chili con carne", "beef", "may contain"),
        ("1 cup Merlot", "red wine", "contains"),
        ("1 cup Sauvignon Blanc", "red wine", "free"),
        ("1 oz Benedictine", "honey", "may contain"),
        ("500 g shell fish", "crustacean", "contains"),
        ("1 cup mixed nuts", "tree_nut", "contains"),
        ("1 cup chopped nuts", "pecan", "may contain"),
        ("1 cup chopped nuts", "peanut", "may contain"),
        ("1 cup cashew nuts", "peanut", "free"),
        ("2 white fish fillets", "cod", "may contain"),
        ("1 lb ground meat", "pork", "may contain"),
        ("100 g dark chocolate", "milk", "may contain"),
        ("2 tbsp orange sauce", "fish", "may contain"),
        ("1 egg, beaten with milk", "milk", "contains"),
        ("oil (or butter, optional)", "milk", "contains"),
        ("2 tbsp crème fraîche", "milk", "contains"),
        ("1 tbsp pea\u00adnut oil", "peanut", "contains"),
        ("1 egg with frobnitz", "egg", "contains"),
        ("1 egg with frobnitz", "milk", "not recognised"),
    ],
)
def test_outcomes(line, food, outcome):
    assert read_line(line).outcome(food) == outcome


@pytest.mark.parametrize(
    "line",
    [
        "1 eggplant",
        "1/4 tsp nutmeg",
        "1 butternut squash",
        "400 ml coconut milk",
        "1 tsp cream of tartar",
        "200 g buckwheat flour",
        "8 oyster mushrooms",
        "1 can water chestnuts",
        "1 can kidney beans",
        "4 artichoke hearts",
        "2 beef tomatoes",
        "1 bottle root beer",
        "200 g brown rice pasta",
        "6 corn tortillas",
    ],
)
def test_false_friends_are_free(line):
    assert read_line(line).recognised
    assert not flagged(line)


@pytest.mark.parametrize(
    ("line", "gone", "kept"),
    [
        ("gluten-free soy sauce", "gluten", "soy"),
        ("dairy-free pesto", "milk", "tree_nut"),
        ("non-alcoholic beer", "alcohol", "gluten"),
        ("egg-free mayonnaise", "egg", "mustard"),
        ("vegan butter and 2 eggs", "milk", "egg"),
        ("vegan, gluten-free bread", "gluten", "sesame"),
        ("pasta (gluten-free)", "gluten", "egg"),
        ("vegan parmesan", "milk", "tree_nut"),
        ("turkey bacon", "pork", "meat"),
        ("leg of lamb", "pork", "meat"),
        ("white wine vinegar", "alcohol", "sulphite"),
    ],
)
def test_a_description_cancels_only_what_it_names(line, gone, kept):
    assert gone not in flagged(line)
    assert kept in flagged(line)


@pytest.mark.parametrize(
    ("line", "tag"),
    [
        ("butter or vegan butter", "milk"),
        ("vegan or regular butter", "milk"),
        ("vegan butter (or regular)", "milk"),
        ("vegan mayonnaise mixed with yogurt", "milk"),
        ("1 cup vegan mayonnaise 2 eggs", "egg"),
        ("whole or almond milk", "milk"),
        ("2% or oat milk", "milk"),
        ("fresh or gluten-free pasta", "gluten"),
        ("pasta (gluten-free if needed)", "gluten"),
        ("flour, not gluten-free", "gluten"),
        ("non-vegan cheese", "milk"),
        ("lactose-free milk", "milk"),
        ("non-dairy powdered creamer", "milk"),
        ("almond-flavored milk", "milk"),
        ("rice, flour", "gluten"),
        ("miso butter", "milk"),
        ("1 cup stock broth", "meat"),
        ("chocolate spread", "tree_nut"),
        ("Toppings (peanuts, lime):", "peanut"),
        ("Garnish: peanuts", "peanut"),
    ],
)
def test_the_ordinary_food_is_not_explained_away(line, tag):
    assert tag in flagged(line)


@pytest.mark.parametrize(
    "line",
    [
        "1 tomato frobnitz",
        "2 tbsp sauce",
        "1 packet mix",
        "oats and seeds",
        "2 cups, chopped",
        "100 g de sarrasin",
        "鸡蛋 2个",
        "sugar and 🥜",
        "salt, " * 200 + "peanuts",
    ],
)
def test_not_recognised(line):
    assert not read_line(line).recognised


@pytest.mark.parametrize(
    "line",
    [
        *("For the sauce:", "Frobnitz:", "For the topping", "Dressing:", "Lemon cake:", "Risotto:"),
        *("For the bread:", "To serve:", "12 wooden skewers", "5 pint jars", "foil", ""),
    ],
)
def test_headings_and_equipment_are_free(line):
    assert {read_line(line).outcome(tag) for tag in TAGS} == {"free"}


@pytest.mark.parametrize(
    ("line", "food", "outcome"),
    [
        ("Chopped peanuts to serve:", "peanut", "contains"),
        ("Two eggs:", "egg", "contains"),
        ("Half a dozen prawns:", "crustacean", "contains"),
        ("Crusty bread to serve:", "gluten", "contains"),
        ("Pecan topping:", "tree_nut", "may contain"),
        ("Pecan topping:", "fish", "free"),
        ("For the peanut sauce:", "peanut", "may contain"),
        ("NUTS:", "peanut", "may contain"),
        ("Croutons:", "gluten", "may contain"),
        ("Cashew cream:", "milk", "free"),
        ("Vegan cheese sauce:", "milk", "free"),
        ("Chopped frobnitz to serve:", "peanut", "not recognised"),
    ],
)
def test_a_colon_hides_no_food(line, food, outcome):
    assert read_line(line).outcome(food) == outcome


@pytest.mark.parametrize(
    ("line", "food", "outcome"),
    [
        ("gluten-free wheat starch", "wheat", "contains"),
        ("gluten-free wheat starch", "gluten", "free"),
        ("wheat starch (gluten-free)", "wheat", "contains"),
        ("gluten-free barley malt extract", "barley", "contains"),
        ("wheat-free spelt flour", "wheat", "contains"),
        ("flourless sprouted wheat bread", "wheat", "contains"),
        ("vegan whey protein", "milk", "contains"),
        ("dairy-free goat milk", "milk", "contains"),
        ("no egg yolks, just whites", "egg", "contains"),
        ("dairy-free ghee", "milk", "contains"),
        ("nut-free cashews", "tree_nut", "contains"),
        ("gluten-free flour", "wheat", "free"),
    ],
)
def test_a_claim_does_not_cancel_a_food_that_is_named_outright(line, food, outcome):
    assert read_line(line).outcome(food) == outcome


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("200 grams flour", "contains"),
        ("1 cup/120 grams flour", "contains"),
        ("two hundred gram flour", "contains"),
        ("200 - gram flour", "contains"),
        ("grams flour", "contains"),
        ("200 grams gram flour", "free"),
        ("1 cup (120 g) gram flour", "free"),
        ("gram flour", "free"),
    ],
)
def test_grams_of_flour_are_not_gram_flour(line, outcome):
    assert read_line(line).outcome("gluten") == outcome


foods = st.sampled_from(sorted(n for n, f in hierarchy().names.items() if "number" not in n))


@seeded
@given(foods, foods, st.sampled_from([", 2 tbsp ", " plus 1 cup ", "; "]))
def test_another_food_never_hides_a_finding(first, second, joiner):
    assert flagged(f"1 cup {first}{joiner}{second}") >= flagged(first) | flagged(second)


@seeded
@given(foods, st.sampled_from(["chopped", "organic", "2 large", "frobnitz", "(optional)"]))
def test_words_that_are_no_modifier_never_lose_a_finding(food, words):
    assert flagged(f"{words} {food}") >= flagged(food)
    assert flagged(f"{food}, {words}") >= flagged(food)


numbers = st.sampled_from(["1", "200", "1 1/2", "½", "0.5", "2-3", "1 or 2", "two", "half a"])
units = st.sampled_from(
    [
        *("g", "gram", "grams", "Grammes", "gr", "kg", "oz", "oz.", "ounces", "fl oz", "ml", "cc"),
        *("lb", "pound", "pounds", "cup", "heaped cups", "c.", "tbsp.", "T", "teaspoonful", "pint"),
    ]
)
amounts = st.builds("{} {}".format, numbers, units)
measures = st.builds(
    str.format,
    st.sampled_from(["{}", "{} of", "about {}", "{}/{}", "{} ({})", "{} or {}", "{} plus {}"]),
    amounts,
    amounts,
)
# The last three are where a unit could run into the food's name.
described_foods = st.builds(
    "{}{}".format,
    st.sampled_from(["", "", "vegan ", "gluten-free ", "vegan, gluten-free ", "plain nut-free "]),
    foods | st.sampled_from(["flour", "noodles", "cake flour"]),
)


@settings(seeded, max_examples=1500)
@given(measures, described_foods, st.sampled_from(["{0} {1}", "{1}, {0}", "{1} ({0})"]))
def test_how_an_amount_is_spelt_never_changes_a_lines_allergens(measure, food, layout):
    spelt, plain = (read_line(layout.format(amount, food)) for amount in (measure, "3 ml"))
    assert spelt == plain


@seeded
@given(foods)
def test_an_unknown_word_makes_any_line_unknown(food):
    assert not read_line(f"1 cup {food} frobnitz").recognised


@seeded
@given(
    st.text(max_size=60) | st.lists(st.sampled_from([*"(),:/", "or", "vegan", "egg"])).map(" ".join)
)
def test_any_text_can_be_read(text):
    reading = read_line(text)
    assert not reading.foods & reading.possible_foods


@pytest.mark.parametrize("mark", [". ", " | ", "^", " • ", " * ", "\r"])
@pytest.mark.parametrize("first", ["almonds", "vegan butter"])
def test_a_description_ends_with_its_item(first, mark):
    assert read_line(f"{first}{mark}milk").outcome("milk") == "contains"


@given(st.sampled_from("\u00ad\u200b\u200e\ufeff"), st.integers(0, 20))
def test_invisible_characters_change_nothing(invisible, at):
    line = "2 tbsp peanut butter"
    assert read_line(line[:at] + invisible + line[at:]) == read_line(line)
