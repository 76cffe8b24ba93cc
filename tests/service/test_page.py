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
    expect(page.get_by_role("alert").first).to_contain_text("Not saved")


def test_a_recipe_has_its_ranges_caveat_and_swaps(page):
    page.goto("/#for-you")
    page.get_by_label("Search").fill("beef lasagne")
    expect(page.locator(".summary")).to_contain_text("Best matches")
    button(page, "Beef Lasagne").press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".bar")).to_have_count(7)
    for words in (
        "whole diet",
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
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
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
            expect(page.get_by_role("alert")).to_contain_text(message)
    expect(page.locator(".starter").first).to_be_visible()
    later = page.context.new_page()
    later.goto(keyed_server.url)
    expect(later.locator(".starter").first).to_be_visible()
