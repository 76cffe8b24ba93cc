import re

from playwright.sync_api import expect

from tests.programs import button

MARKUP = '<img src=x onerror="document.title=1"><b>Zebra</b> pie'


def test_a_newcomer_gets_a_filtered_list_and_steers_it(page):
    page.goto("/")
    expect(page.get_by_text("model-written, their nutrients illustrative")).to_be_visible()
    with page.expect_response("**/restrictions"):
        button(page, "Milk").click()
    page.reload()
    expect(button(page, "Milk")).to_have_attribute("aria-pressed", "true")
    page.locator(".starter").first.click()
    expect(page.locator(".starter").first).to_have_attribute("aria-pressed", "true")
    page.get_by_text("Show my recipes").click()
    expect(page.locator(".summary")).to_have_text("From your 1 like. Filtered for milk.")
    expect(page.locator(".card .small").filter(has_text="milk")).to_have_count(0)

    first = page.locator(".card h3").first.inner_text()
    button(page, "Not for me").press("Enter")
    expect(page.locator(".card").get_by_role("heading", name=first, exact=True)).to_have_count(0)
    expect(button(page, "Not for me")).to_be_focused()
    button(page, "Undo").click()
    expect(page.locator(".card h3").first).to_have_text(first)
    with page.expect_request(lambda request: '"health":1,' in (request.post_data or "")):
        page.get_by_role("slider", name="Health").press("End")
    with page.expect_request(lambda request: '"discovery":0' in (request.post_data or "")):
        page.get_by_role("slider", name="Discovery").press("Home")


def test_a_typed_phrase_becomes_its_foods_or_is_refused(page):
    page.goto("/")
    for phrase in ("no milk or mushrooms", "nuts except almonds"):
        page.get_by_label("Anything else").fill(phrase)
        button(page, "Add").click()
        for food in ("Milk", "Mushrooms"):
            expect(button(page, food)).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#unsaved")).to_contain_text("Not saved: nuts except almonds")


def test_a_recipe_has_its_ranges_caveat_and_swaps(page):
    page.goto("/#for-you")
    page.get_by_label("Search").fill("beef lasagne")
    expect(page.locator(".summary")).to_contain_text("Best matches")
    button(page, "Beef Lasagne").press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".bar")).to_have_count(7)
    for words in (
        "whole diet",
        "g/MJ, m",
        "total and not free sugars",
        "not medical advice",
        "Lentil Lasagne",
    ):
        expect(dialog).to_contain_text(words)
    page.keyboard.press("Escape")
    expect(button(page, "Beef Lasagne")).to_be_focused()


def test_markup_stays_text_and_a_script_is_no_link(page):
    def spoil(route):
        answer = route.fetch().json()
        for recipe in answer.get("recipes", [answer]):
            recipe.update(name=MARKUP, url="javascript:alert(1)", image_url="javascript:alert(1)")
        route.fulfill(json=answer)

    page.route(re.compile("/v1/(recommendations|recipes/)"), spoil)
    page.goto("/#for-you")
    page.get_by_role("button", name=MARKUP, exact=True).first.click()
    expect(page.locator("dialog h1")).to_have_text(MARKUP)
    expect(page.locator("main img, dialog img, dialog a")).to_have_count(0)


def test_empty_and_failed_lists_say_so(page):
    page.route("**/recommendations", lambda route: route.abort(), times=1)
    page.goto("/#for-you")
    expect(page.locator("main [role=alert]")).to_contain_text("cannot be reached")
    button(page, "Try again").click()
    expect(page.locator(".card")).to_have_count(12)
    page.get_by_label("Search").fill("zzzz")
    expect(page.get_by_text("Nothing fits")).to_be_visible()


def test_the_page_asks_for_the_key_until_it_is_right_and_then_no_more(page, keyed_server, key):
    page.goto(keyed_server.url)
    for typed, message in (("ключ", "cannot be the key"), ("wrong", "not the key"), (key, None)):
        page.get_by_label("API key").fill(typed)
        page.keyboard.press("Enter")
        if message:
            expect(page.locator("main [role=alert]")).to_contain_text(message)
    expect(page.locator(".starter").first).to_be_visible()
    later = page.context.new_page()
    later.goto(keyed_server.url)
    expect(later.locator(".starter").first).to_be_visible()


def user_of(page):
    return page.evaluate("localStorage['palate.user']")


def test_recipes_searches_and_filters_have_addresses(page, new_phone):
    page.goto("/#for-you")
    page.get_by_label("Cuisine").select_option("italian")
    page.get_by_label("Search").fill("lasgna")
    expect(page.locator(".term")).to_have_text(["lasagna"])
    button(page, "Beef Lasagne").click()
    expect(page.locator("dialog h1")).to_have_text("Beef Lasagne")
    assert page.url.endswith("#for-you?cuisine=italian&q=lasgna&recipe=beef-lasagne")
    friend = new_phone()
    friend.goto(page.url)
    expect(friend.locator("dialog h1")).to_have_text("Beef Lasagne")
    button(friend, "Close").click()
    expect(friend.get_by_label("Search")).to_have_value("lasgna")

    button(page.locator(".swaps"), "Lentil Lasagne").click()
    expect(page.locator("dialog h1")).to_have_text("Lentil Lasagne")
    page.go_back()
    expect(page.locator("dialog h1")).to_have_text("Beef Lasagne")
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_label("Search")).to_have_value("lasgna")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("")
    expect(page.get_by_label("Cuisine")).to_have_value("italian")


def test_an_open_recipe_warns_and_an_empty_list_says_what_is_in_the_way(page, server):
    page.goto("/#for-you?q=chicken+soup&minutes=1")
    expect(page.locator(".obstacles")).to_contain_text(
        re.compile("not ready in 1 minutes. The nearest is .+ min")
    )
    server.restrict(user_of(page), diet=["vegetarian"], avoid=["carrots", "tree_nut"])
    page.goto("/#for-you?q=baklava&recipe=beef-lasagne")
    expect(page.locator("dialog header .conflicts li")).to_have_text(
        [re.compile("Has carrots, which you avoid: .*carrot"), re.compile("Not vegetarian: .*beef")]
    )
    page.keyboard.press("Escape")
    expect(page.locator(".obstacles")).to_contain_text(
        "1 dish is hidden because you avoid tree nut."
    )
    page.get_by_label("Search").fill("soup")
    expect(page.locator(".note")).to_contain_text("Check the labels")


def test_a_double_tap_judges_one_dish_and_opinions_can_be_taken_back(page, server):
    def opinions():
        return {
            row["name"]: row["opinion"]
            for row in server.get(f"/v1/users/{user_of(page)}").json()["feedback"]
        }

    page.goto("/#for-you")
    first = page.locator(".card h3").first.inner_text()
    button(page, "Not for me").scroll_into_view_if_needed()
    button(page, "Not for me").dblclick(delay=150)
    expect(page.locator(".card h3").first).not_to_have_text(first)
    assert opinions() == {first: -1}

    page.goto("/#for-you?q=lentil+lasagne")
    for verdict, said in (("Like: Lentil L", "Liked: "), ("Not for me: Lentil L", "Hidden: ")):
        button(page, verdict).press("Enter")
        expect(page.locator("#toast")).to_contain_text(f"{said}Lentil")
    expect(page.locator(".card.hidden")).to_contain_text("You marked this")
    assert "lentil-lasagne" not in server.ids(
        "similar", recipe="beef-lasagne", healthier=True, user=user_of(page)
    )
    button(page, "Undo").click()
    expect(button(page, "Like: Lentil L")).to_have_attribute("aria-pressed", "true")

    page.goto("/#you")
    button(page.get_by_label("Not for me", exact=True), "Take back").click()
    expect(page.locator(".opinions li .opener")).to_have_text(["Lentil Lasagne"])
    assert opinions() == {"Lentil Lasagne": 1}


def test_no_allergy_is_lost_to_a_failed_save_or_to_a_forgotten_button(page):
    page.goto("/#you")
    page.get_by_label("Anything else").fill("mushrooms")
    page.get_by_text("Show my recipes").click()
    expect(page.locator(".summary")).to_contain_text("Filtered for mushrooms")
    page.go_back()
    page.get_by_label("Anything else").fill("leeks")
    page.reload()
    expect(button(page, "Leeks")).to_have_attribute("aria-pressed", "true")

    page.route("**/restrictions", lambda route: route.abort(), times=1)
    button(page, "Sesame").click()
    page.get_by_text("Show my recipes").click()
    expect(page.locator("#unsaved")).to_contain_text("Not saved: sesame")
    page.locator(".card .opener").first.click()
    expect(page.locator("dialog .conflicts")).to_contain_text("Not checked for sesame")
    page.reload()
    expect(page.locator(".summary")).to_contain_text("sesame")
    expect(page.locator("#unsaved")).to_be_empty()

    page.goto("/#you")
    page.route("**/restrictions", lambda route: route.abort(), times=1)
    button(page, "Lupin").click()
    button(page.locator("#unsaved"), "Try again").click()
    page.get_by_label("Anything else").fill("penuts")
    page.keyboard.press("Enter")
    button(page.locator("#unsaved"), "Add peanuts").click()
    expect(page.locator("#unsaved")).to_be_empty()
    button(page, "Soy").dblclick(delay=250)
    page.get_by_text("Show my recipes").click()
    for term in ("lupin", "peanut", "soy"):
        expect(page.locator(".summary")).to_contain_text(term)


def test_an_open_recipe_follows_another_tab_and_keeps_its_undo_and_pages(page):
    page.goto("/#for-you")
    button(page, "Show more").click()
    expect(page.locator(".card")).to_have_count(24)
    page.reload()
    expect(page.locator(".card")).to_have_count(24)
    page.goto("/#for-you?recipe=beef-lasagne")
    expect(page.locator("dialog h1")).to_have_text("Beef Lasagne")
    tab = page.context.new_page()
    tab.goto("/#you")
    button(tab, "Milk").click()
    expect(page.locator("dialog .conflicts")).to_contain_text("Has milk, which you avoid")
    button(page.locator("dialog"), "Not for me").click()
    expect(button(page, "Undo")).to_be_visible()
    button(page, "Close").click()
    expect(button(page, "Undo")).to_be_visible()


def test_a_second_tab_follows_the_chips_and_a_deletion(page, server):
    page.goto("/#you")
    tab = page.context.new_page()
    tab.goto("/#you")
    expect(button(tab, "Soy")).to_be_visible()
    button(page, "Soy").click()
    expect(button(tab, "Soy")).to_have_attribute("aria-pressed", "true")
    old = user_of(page)
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Delete my data").click()
    expect(button(tab, "Soy")).to_have_attribute("aria-pressed", "false")
    button(tab, "Lupin").click()
    expect(button(page, "Lupin")).to_have_attribute("aria-pressed", "true")
    assert server.get(f"/v1/users/{old}/restrictions").json()["avoid"] == []


def test_tiles_cover_the_cuisines_lists_have_pages_and_targets_fit_a_finger(page, server):
    def small_targets():
        targets = page.locator("main :is(button, select, summary, input):visible, nav a")
        small = "all.filter(e => Math.min(e.offsetWidth, e.offsetHeight) < 44)"
        return targets.evaluate_all(f"all => {small}.map(e => e.outerHTML)")

    cuisines = server.get("/v1/catalogue").json()["cuisines"]
    with page.expect_response("**/starters") as tiles:
        page.goto("/#you")
    ids = [each["recipe_id"] for each in tiles.value.json()["recipes"]]
    assert {server.get(f"/v1/recipes/{id_}").json()["cuisine"] for id_ in ids} == set(cuisines)
    assert small_targets() == []
    page.goto("/#for-you")
    button(page, "Show more").click()
    expect(page.locator(".card")).to_have_count(24)
    assert len(set(page.locator(".card h3").all_inner_texts())) == 24
    assert small_targets() == []
    page.goto("/#week")
    expect(page.locator(".meal")).to_have_count(7)
    assert small_targets() == []
    page.goto("/")  # Someone with a week is no newcomer.
    expect(page.get_by_role("heading", name="Your week")).to_be_visible()


def test_a_photo_a_source_link_and_a_missing_method(page, server):
    recipes = [
        {
            "recipe_id": "shown",
            "name": "Shown",
            "url": "https://site.example/a",
            "image_url": "https://site.example/a.svg",
        },
        {"recipe_id": "bare", "name": "Bare", "image_url": "https://site.example/lost.svg"},
    ]
    server.ask("recipes", recipes=recipes)
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    page.route("**/a.svg", lambda route: route.fulfill(body=picture, content_type="image/svg+xml"))
    page.route("**/lost.svg", lambda route: route.abort())
    try:
        page.goto("/#you?recipe=shown")
        expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 9)
        expect(page.get_by_role("link", name="Open the original")).to_have_attribute(
            "href", recipes[0]["url"]
        )
        page.goto("/#you?recipe=bare")
        expect(page.get_by_role("dialog")).to_contain_text("no method, and no link")
        expect(page.locator("dialog img")).to_have_count(0)
    finally:
        for recipe in recipes:
            server.delete(f"/v1/recipes/{recipe['recipe_id']}")
