"""schema.org recipes and the exports of recipe apps."""

import json

import polars as pl
import pytest

from palate.data.reading import read

SOUP = {
    "@type": ["Recipe", "NewsArticle"],
    "@id": "https://example.org/soup#recipe",
    "name": "Pea &amp;amp; Mint Soup",
    "recipeIngredient": ["For the soup:", "500 g <b>peas</b>", None, "1 onion,\n chopped"],
    "recipeInstructions": [
        {"@type": "HowToSection", "itemListElement": {"@type": "HowToStep", "text": "Boil."}},
        "Blend.",
    ],
    "recipeYield": ["4", "4 bowls"],
    "recipeCategory": "Starter",
    "keywords": "quick, green",
    "prepTime": "PT5M",
    "cookTime": {"@type": "Duration", "@value": "PT15M"},
    "image": [{"@type": "ImageObject", "url": "https://example.org/soup.jpg"}],
    "nutrition": {"calories": "180,5 kcal", "fibre": 9.125, "salt": "1.5 g"},
}


def page(*blocks):
    scripts = (f'<script type="application/ld+json">{block}</script>' for block in blocks)
    return f"<html><head>{''.join(scripts)}</head><body>Crème</body></html>"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", SOUP),
        ("a.jsonld", [{"@type": "Person"}, SOUP]),
        ("a.json", {"@type": "WebPage", "mainEntity": SOUP}),
        (
            "a.json",
            {"@graph": [SOUP | {"nutrition": {"@id": "#n"}}, SOUP["nutrition"] | {"@id": "#n"}]},
        ),
        ("a.html", page(json.dumps({"@type": "Recipe", "name": "Teaser"}), json.dumps(SOUP))),
        ("a.html", page("{broken", json.dumps(SOUP))),
    ],
)
def test_schema_org(folder, name, content):
    data = read(folder({name: content}) / name, estimate=False)
    (recipe,) = data.recipes.rows(named=True)
    assert data.layout == "schema.org"
    assert {column: value for column, value in recipe.items() if value is not None} == {
        "recipe_id": "https://example.org/soup",
        "url": "https://example.org/soup",
        "image_url": "https://example.org/soup.jpg",
        "name": "Pea & Mint Soup",
        "ingredients": ["500 g peas", "1 onion, chopped"],
        "ingredients_complete": True,
        "instructions": "Boil.\nBlend.",
        "course": "Starter",
        "tags": ["Starter", "quick", "green"],
        "minutes": 20,
        "servings": 4,
        "calories": 180.5,
        "fiber_g": 9.125,
        "sodium_mg": 600,
    }


def test_microdata(folder):
    content = """<div itemscope itemtype="https://schema.org/Recipe"><h1 itemprop="name">Crêpe</h1>
        <li itemprop="recipeIngredient">1 egg</li><li itemprop="recipeIngredient">milk</li></div>"""
    recipes = read(folder({"a.html": content})).recipes
    assert recipes.select("recipe_id", "ingredients").rows() == [("crêpe", ["1 egg", "milk"])]


@pytest.mark.parametrize(
    "written",
    [
        "2 cups rice\r\n\tsalt",
        "<ul><li>2 cups rice</li><li>salt</li></ul>",
        ["2 cups rice<br>salt"],
        [["2 cups rice"], ["salt"]],
        {"0": "2 cups rice", "2": "salt"},
        [{"@type": "PropertyValue", "value": 2, "unitText": "cups", "name": "rice"}, "salt"],
        {"@type": "ItemList", "itemListElement": [{"item": "2 cups rice"}, {"name": "salt"}]},
    ],
)
def test_ingredients_in_every_shape(folder, written):
    recipes = read(folder({"a.json": SOUP | {"recipeIngredient": written}})).recipes
    assert recipes["ingredients"].to_list() == [["2 cups rice", "salt"]]


def test_each_site_has_its_own_decimal_mark(folder):
    panels = [("1,200", "2,5 g"), ("1.200 mg", "2.5"), (1200, "2,500 g")]
    sites = [
        {"@type": "Recipe", "name": at, "nutrition": {"sodiumContent": sodium, "fatContent": fat}}
        for at, (sodium, fat) in enumerate(panels)
    ]
    recipes = read(folder({"all.json": sites})).recipes
    assert recipes.select("sodium_mg", "fat_g", "per_serving").rows() == [(1200, 2.5, False)] * 3


def test_ids_survive_another_export(folder):
    pies = [{"@type": "Recipe", "name": "Mum's Pie", "ingredients": [x]} for x in ("ham", "fig")]
    root = folder({"a/1.json": pies, "b/x.json": pies[1], "b/y.json": pies[0], "b/z.json": pies[0]})
    first, second = (read(root / name).recipes.sort("recipe_id") for name in "ab")
    assert first.equals(second)
    assert first["recipe_id"].str.starts_with("mums-pie-").to_list() == [True, True]


def test_unread_files_are_reported_and_ratings_may_lie_beside(folder):
    log = "user,recipe\nann,Pea & Mint Soup\n"
    data = read(
        folder({"a.json": SOUP, "cut.json": '{"@ty', "b.html": "<p>Hi", "ratings.csv": log})
    )
    assert data.interactions["recipe_id"].to_list() == ["https://example.org/soup"]
    damaged, ignored = data.findings[-2:]
    assert "cut.json is damaged" in str(damaged)
    assert ignored.examples == ("b.html",)


def test_mealie(folder, zipped):
    pasta = {
        "slug": "pasta",
        "name": "Pasta",
        "rating": 2,
        "recipeServings": 2,
        "totalTime": "1 Hour",
        "tags": [{"name": "Quick", "slug": "quick"}],
        "nutrition": {"calories": "610", "sodiumContent": "840", "fatContent": None},
        "recipeIngredient": [
            {"quantity": 0.5, "unit": {"name": "kg"}, "food": {"name": "penne"}, "note": "dry"},
            {"quantity": 1, "food": None, "note": "", "display": "2 tomatoes"},
            {"quantity": 1, "referencedRecipe": {"slug": "pesto", "name": "Pesto"}},
        ],
    }
    pesto = {
        "slug": "pesto",
        "rating": 0,
        "recipe_ingredient": [{"note": "pine nuts"}, {"referenced_recipe": {"slug": "pasta"}}],
    }
    tart = {"slug": "tart", "recipe_ingredient": ["jam", {"referenced_recipe": {"slug": "gone"}}]}
    members = {f"x/recipes/{r['slug']}/{r['slug']}.json": r for r in (pasta, pesto, tart)}
    path = folder({"export.zip": zipped(members)}) / "export.zip"

    data = read(path)

    assert data.layout == "Mealie"
    assert data.recipes.select("recipe_id", "ingredients", "ingredients_complete").rows() == [
        ("pasta", ["0.5 kg penne, dry", "2 tomatoes", "pine nuts"], True),
        ("pesto", ["pine nuts", "0.5 kg penne, dry", "2 tomatoes"], True),
        ("tart", ["jam"], False),
    ]
    columns = ("tags", "minutes", "servings", "calories", "sodium_mg", "per_serving")
    assert data.recipes.select(columns).row(0) == (["Quick"], 60, 2, 610, 840, None)
    assert data.interactions.rows() == [("owner", "pasta", 2, None, -1, None, None)]

    guests = pl.DataFrame({"user_id": ["ann"], "recipe_id": "tart", "rating": 8})
    log = read(path, interactions=guests, rating_scale="1-10").interactions
    assert log.select("user_id", "rating").rows() == [("owner", 2), ("ann", 4)]


def test_tandoor(folder, zipped):
    listed = [
        {"is_header": True, "note": "Base", "food": None},
        {"amount": "1.5000", "unit": {"name": "cup"}, "food": {"name": "oats"}, "note": "rolled"},
        {"amount": 1.0, "no_amount": True, "unit": None, "food": {"name": "salt"}},
    ]
    recipe = {
        "name": "Oat Bars",
        "steps": [{"instruction": "Bake.", "ingredients": listed}],
        "working_time": 10,
        "waiting_time": 25,
        "servings": 8,
        "nutrition": {"calories": "165.0000", "carbohydrates": 20, "fats": 5, "proteins": 10},
    }
    data = read(folder({"export.zip": zipped({"17.zip": zipped({"recipe.json": recipe})})}))

    assert data.layout == "Tandoor"
    columns = ("recipe_id", "ingredients", "minutes", "servings", "calories", "fat_g", "protein_g")
    expected = ("oat-bars", ["1.5 cup oats, rolled", "salt"], 35, 8, 165, 5, 10)
    assert data.recipes.select(columns).rows() == [expected]


def test_nextcloud_links(folder):
    def recipe(number, *lines):
        return {"@type": "Recipe", "id": number, "name": f"R{number}", "recipeIngredient": lines}

    files = {
        "A/recipe.json": recipe("1", "## Top", "jam", "#r/2"),
        "B/recipe.json": recipe("2", "egg"),
    }
    data = read(folder(files))
    assert data.layout == "Nextcloud Cookbook"
    assert data.recipes["ingredients"].to_list() == [["jam", "egg"], ["egg"]]


def test_a_label_that_names_foods_is_kept(folder):
    lines = ["For the sauce:", "2 tomatoes", "Toppings (peanuts, cream):"]
    data = read(folder({"a.json": {"@type": "Recipe", "name": "Dip", "recipeIngredient": lines}}))
    assert data.recipes["ingredients"].to_list() == [lines[1:]]


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("recipe.json", {"@type": "Recipe", "recipeIngredient": ["## Pecan topping", "jam"]}),
        ("a.json", {"slug": "a", "recipeIngredient": [{"title": "Pecan topping", "note": "jam"}]}),
        (
            "a.json",
            {
                "working_time": 5,
                "steps": [
                    {
                        "ingredients": [
                            {"is_header": True, "note": "Pecan topping"},
                            {"food": {"name": "jam"}},
                        ]
                    }
                ],
            },
        ),
    ],
)
def test_an_apps_heading_that_names_a_food_is_kept(folder, name, recipe):
    data = read(folder({name: recipe | {"name": "Tart"}}))
    assert data.recipes["ingredients"].to_list() == [["Pecan topping:", "jam"]]


def tandoor_step(*foods, name="", instruction=""):
    listed = [{"food": {"name": food}, "amount": 0} for food in foods]
    return {"name": name, "instruction": instruction, "ingredients": listed}


@pytest.mark.parametrize(
    ("step", "lines", "complete"),
    [
        (tandoor_step("green sauces"), ["rice", "green sauces", "walnuts"], True),
        (tandoor_step(name="Green Sauce"), ["rice", "walnuts"], True),
        (tandoor_step(name="Green Sauce", instruction="Make it."), ["rice", "walnuts"], True),
        (tandoor_step(instruction="Make the green sauce now."), ["rice", "walnuts"], True),
        (tandoor_step(), ["rice"], False),
        (tandoor_step(name="Red Sauce"), ["rice"], False),
        (tandoor_step(instruction="Serve."), ["rice"], True),
    ],
)
def test_tandoors_export_has_lost_its_links(folder, step, lines, complete):
    steps = {
        "Bowl": [tandoor_step("rice"), step],
        "Green Sauce": [tandoor_step("walnuts", instruction="Stir in tahini.")],
    }
    files = {
        f"{n}/recipe.json": {"name": n, "steps": s, "working_time": 0} for n, s in steps.items()
    }
    bowl = read(folder(files)).recipes.row(0, named=True)
    assert (bowl["ingredients"], bowl["ingredients_complete"]) == (lines, complete)
    assert ("tahini" in (bowl["instructions"] or "")) == ("walnuts" in lines)


@pytest.mark.parametrize(
    "use",
    [
        {"recipeIngredient": [{"food": {"name": "Green sauce"}}]},
        {"recipeInstructions": [{"text": "Add [this](/g/home/r/sauce-1)."}]},
        {"recipeInstructions": [{"summary": "Add the walnuts", "text": "Stir them in."}]},
    ],
)
def test_mealies_other_ways_to_name_a_food(folder, use):
    sauce = {"slug": "sauce-1", "name": "Green Sauce", "recipeIngredient": ["walnuts"]}
    bowl = {"slug": "bowl", "name": "Bowl", "recipeIngredient": ["rice"]} | use
    recipes = read(folder({"a.json": bowl, "b.json": sauce})).recipes
    assert "walnuts" in str(recipes["ingredients", "instructions"].row(0))


def test_nextclouds_copy_of_the_imported_page_is_not_a_recipe(folder):
    edited = SOUP | {"recipeIngredient": ["peas", "peanuts"]}
    data = read(folder({"Soup/recipe.json": edited, "Soup/import.html": page(json.dumps(SOUP))}))
    assert data.recipes["recipe_id", "ingredients"].rows() == [
        ("https://example.org/soup", ["peas", "peanuts"])
    ]


STEP = {"@type": "HowToStep", "@id": "#nuts", "text": "Add peanuts."}


@pytest.mark.parametrize(
    "method",
    [
        {"recipeInstructions": {"itemListElement": [{"@type": "ListItem", "item": STEP}]}},
        {"recipeInstructions": [{"@type": "ListItem", "item": "#nuts"}]},
        {"recipeInstructions": {"@type": "HowTo", "step": [STEP]}},
        {"recipeInstructions": [{"@type": "HowToSection", "steps": [{"@id": "#nuts"}] * 2}]},
        {"recipeInstructions": [{"@type": "HowToStep", "@id": "#nuts"}]},
        {"recipeInstructions": {"1": STEP}},
        {"recipeInstructions": {"@list": [{"@id": "#nuts", "name": "Step 1"}]}},
        {
            "recipeInstructions": None,
            "hasPart": {"@type": "Recipe", "recipeIngredient": "Add peanuts."},
        },
        {"recipeInstructions": [{"name": "Step 1", "description": "Add peanuts."}]},
        {"recipeInstructions": [{"name": "Add pea...", "text": "Add peanuts."}]},
        {"recipeInstructions": [{"name": "Add peanuts."}]},
        {"recipeInstructions": {"@id": "#loop"}},
        {"recipeInstructions": None, "step": STEP},
    ],
)
def test_steps_in_every_shape(folder, method):
    loop = {"@id": "#loop", "itemListElement": [{"@id": "#loop"}, {"@id": "#nuts"}]}
    recipes = read(folder({"a.html": page(*map(json.dumps, (SOUP | method, STEP, loop)))})).recipes
    assert recipes["instructions", "ingredients_complete"].rows() == [("Add peanuts.", True)]


def test_a_step_that_is_not_in_the_file_makes_the_recipe_incomplete(folder):
    data = read(folder({"a.json": SOUP | {"recipeInstructions": [{"@id": "#elsewhere"}]}}))
    assert data.recipes["ingredients_complete"].to_list() == [False]


def mealie(**fields):
    return {"slug": "stew", "recipeIngredient": ["1 onion"], **fields}


def test_mealie_turns_a_thousands_comma_into_a_point(folder):
    nutrition = {"calories": "1.050", "sodiumContent": "1.850", "fatContent": "1.850"}
    recipes = read(folder({"stew.json": mealie(nutrition=nutrition)})).recipes
    assert recipes.select("calories", "sodium_mg", "fat_g").row(0) == (1050, 1850, 1.85)


@pytest.mark.parametrize(
    ("rating", "author", "user"),
    [(4, "a", "owner"), (3.5, "a", "household"), (4, "b", "household")],
)
def test_mealies_mean_is_no_one_persons_rating(folder, rating, author, user):
    files = {"a.json": mealie(rating=rating, userId=author), "b.json": mealie(slug="b", userId="a")}
    data = read(folder(files))
    assert data.interactions.select("user_id", "rating").rows() == [(user, rating)]
    assert "the mean of all its users" in str(data.findings)


@pytest.mark.parametrize(
    ("parts", "line"),
    [
        ({"quantity": 2, "note": "eggs"}, "2 eggs"),
        ({"quantity": 1, "note": "2 eggs"}, "2 eggs"),
        ({"quantity": 2, "food": {"name": "eggs"}, "originalText": "2 big eggs"}, "2 eggs"),
        (
            {"food": {"name": "butter"}, "originalText": "peanut butter"},
            "butter (was: peanut butter)",
        ),
    ],
)
def test_mealies_lines_keep_their_amounts_and_allergens(folder, parts, line):
    recipes = read(folder({"a.json": mealie(recipeIngredient=[parts])})).recipes
    assert recipes["ingredients"].to_list() == [[line]]


def test_ingredients_as_objects_and_several_yields(folder):
    recipe = SOUP | {
        "recipeYield": ["8", "8 servings", "1 9-inch round cake"],
        "recipeIngredient": [
            {"name": "oil", "description": "peanut is best"},
            {"name": "flour", "value": 200, "unitCode": "GRM"},
            {"name": "milk", "requiredQuantity": {"value": 2, "unitText": "cups"}},
        ],
    }
    row = read(folder({"a.json": recipe})).recipes.select("servings", "ingredients").row(0)
    assert row == (8, ["oil, peanut is best", "200 g flour", "2 cups milk"])


def test_what_tandoor_leaves_out_is_reported(folder):
    recipe = {"name": "Stew", "working_time": 5, "steps": [{"instruction": "Boil."}]}
    problems = [each.problem for each in read(folder({"recipe.json": recipe})).findings]
    assert [problem.partition(":")[0] for problem in problems if "Tandoor" in problem] == [
        "recipes without a rating",
        "recipes without nutrients",
    ]


def test_quantitative_values(folder):
    def value(**fields):
        return {"@type": "QuantitativeValue", **fields}

    recipe = SOUP | {
        "recipeYield": value(name="Yield", minValue=4, maxValue=6, unitText="servings"),
        "totalTime": value(value=2, unitCode="HUR"),
        "nutrition": {"calories": value(value=2092, unitText="kJ"), "fatContent": {"value": 9}},
    }
    recipes = read(folder({"a.json": recipe})).recipes
    row = recipes.select("servings", "minutes", "calories", "fat_g").row(0)
    assert row == pytest.approx((4, 120, 500, 9), abs=0.1)


@pytest.mark.parametrize(
    "script", ["{};", "{{}};\n{}", "//<![CDATA[\n{};\n//]]>", "<!-- {}, -->", "{}}} // end"]
)
def test_json_ld_that_is_written_as_a_script(folder, script):
    data = read(folder({"a.html": page(script.format(json.dumps(SOUP)))}))
    assert data.recipes["name"].to_list() == ["Pea & Mint Soup"]
