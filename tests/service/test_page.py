import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import PATIENCE_SECONDS, find

MARKUP = '<img src=x onerror="document.title=1"><b>Zebra</b> pie'
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="module")
def browser():
    chromium = find("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, server):
    """A phone's window. It fails on a script error, a breach of the policy or sideways scroll."""
    context = browser.new_context(base_url=server.url, viewport={"width": 360, "height": 800})
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not re.search(r"\bsafe", page.inner_text("body"), re.IGNORECASE)
    context.close()
    assert not errors


def button(scope, name):
    return scope.get_by_role("button", name=re.compile(f"^{name}")).first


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


def test_a_week_is_rerolled_pinned_and_printed(page):
    page.goto("/#week")
    names = page.locator(".meal h3")
    expect(names).to_have_count(7)
    before = names.all_inner_texts()
    button(page, "Re-roll").click()
    expect(names.first).not_to_have_text(before[0])
    assert names.all_inner_texts()[1:] == before[1:]
    button(page.locator(".meal").last, "Pin").click()
    with page.expect_response("**/plans"):
        button(page, "New week").click()
    expect(page.locator(".week")).to_have_attribute("aria-busy", "false")
    expect(names.last).to_have_text(before[-1])
    page.emulate_media(media="print")
    expect(page.locator(".shopping li").first).to_be_visible()
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_a_week_keeps_its_ticks_and_outlasts_a_lost_recipe(page):
    page.goto("/#week")
    page.get_by_role("checkbox").first.check()
    page.evaluate("""() => {
        const week = JSON.parse(localStorage["palate.week"]);
        week.rejected = ["404"];
        Object.assign(week.plan.dishes[0], { recipe_id: "410", name: "Lost pie" });
        localStorage["palate.week"] = JSON.stringify(week);
    }""")
    page.reload()
    expect(page.get_by_role("checkbox").first).to_be_checked()
    expect(page.locator(".meal h3").first).to_have_text("Lost pie")
    page.get_by_label("People").select_option("3")
    expect(page.get_by_text("Shopping for 3")).to_be_visible()
    expect(page.get_by_text("Lost pie")).to_have_count(0)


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


def test_the_page_asks_for_the_key(page, keyed_server, key):
    page.goto(keyed_server.url)
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    expect(page.locator(".starter").first).to_be_visible()
