"""The week, the list and the household, in real browsers."""

import gc

import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect

from tests.programs import Server, button, eventually, find


def open_week(page, address="/"):
    page.goto(f"{address}#week")
    expect(page.locator(".meal h3")).to_have_count(7)
    return page.locator(".meal h3")


def go(page, view):
    page.get_by_role("navigation").get_by_text(view).click()


def settled(page):
    expect(page.locator(".week")).to_have_attribute("aria-busy", "false")


def test_quick_rerolls_both_count_and_a_new_week_is_undone(page):
    names = open_week(page)
    expect(page.get_by_text("No allergy or diet is known here")).to_be_visible()
    expect(page.locator(".notes")).to_contain_text("Nobody has liked a dish yet")
    before = names.all_inner_texts()
    page.locator("[aria-label^=Re-roll]").evaluate_all("all => all.slice(0, 2).map(b => b.click())")
    settled(page)
    after = names.all_inner_texts()
    assert all(old != new for old, new in zip(before[:2], after, strict=False))
    button(page.locator(".meal").last, "Pin").click()
    button(page, "New week").click()
    expect(names.first).not_to_have_text(after[0])
    expect(names.last).to_have_text(after[-1])
    button(page, "Undo new week").click()
    expect(names).to_have_text(after)
    page.emulate_media(media="print")
    expect(page.locator(".shopping li").first).to_be_visible()
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_a_recipe_opens_scaled_and_a_failed_request_loses_nothing(page, server):
    names = open_week(page)
    before = names.all_inner_texts()
    page.get_by_text("Options").click()
    with page.expect_response(lambda response: response.request.method == "PATCH") as answer:
        page.get_by_label("People").select_option("12")
    settled(page)
    dish = answer.value.json()["week"]["plan"]["dishes"][0]
    original = server.get(f"/v1/recipes/{dish['recipe_id']}").json()["ingredients"]
    assert dish["ingredients"] != original
    names.first.click()
    expect(page.locator("dialog .lines li")).to_have_text(dish["ingredients"])
    page.keyboard.press("Escape")

    go(page, "Shopping")
    page.get_by_role("checkbox").first.check()
    go(page, "Week")
    page.route("**/week", lambda route: route.abort())
    button(page, "New week").click()
    expect(page.locator("#toast")).to_contain_text("Nothing was changed")
    expect(names).to_have_text(before)
    go(page, "Shopping")
    expect(page.get_by_role("checkbox").first).to_be_checked()


def test_a_second_phone_joins_and_a_second_tab_follows(page, new_phone):
    names = open_week(page)
    before = names.all_inner_texts()
    tab, phone = page.context.new_page(), new_phone()
    tab.goto("/#household")
    phone.goto("/#you")
    button(phone, "Vegan").click()
    phone.goto(tab.get_by_label("Open this link").input_value())
    phone.get_by_label("Someone new").fill("Sam")
    button(phone, "Join").click()
    expect(phone.locator(".changes")).to_contain_text("is not vegan, so it is now")
    shared = phone.locator(".meal h3").all_inner_texts()
    assert shared != before

    go(tab, "Your diet")
    button(tab, "Lupin").click()
    expect(page.locator(".summary")).to_have_text("Filtered for lupin, vegan.")
    expect(names).to_have_text(shared)

    for at, device in enumerate((page, phone)):
        go(device, "Shopping")
        expect(device.locator(".summary")).to_contain_text("left to tick")
        with device.expect_response("**/ticks"):
            device.get_by_role("checkbox").nth(at).check()
    page.reload()
    expect(page.locator(".shopping :checked")).to_have_count(2)


def test_a_members_own_phone_brings_its_allergies_and_its_child(page, new_phone):
    page.goto("/#household")
    phone = new_phone()
    phone.goto("/#you")
    button(phone, "Peanut").click()
    go(phone, "Household")
    phone.get_by_label("Someone else").fill("Mia")
    button(phone, "Add").click()
    phone.locator(".member summary").nth(1).click()
    button(phone.locator(".member").nth(1), "Egg").click()
    phone.goto(page.get_by_label("Open this link").input_value())
    button(phone, "I am").click()
    expect(phone.locator(".summary")).to_have_text("Filtered for peanut, egg.")
    page.reload()
    expect(page.locator(".member summary")).to_have_text(
        ["Diet and allergens: peanut", "Diet and allergens: egg"]
    )


@pytest.fixture
def shop(demo_folder):
    """A server of its own, to be stopped as a signal is lost."""
    with Server(demo_folder, "--allow-host", "palate.test") as server:
        yield server


def test_the_list_opens_with_no_signal_and_its_ticks_arrive_later(new_phone, shop, demo_folder):
    addresses = shop.url, shop.url.replace("127.0.0.1", "palate.test")
    phones = [new_phone() for _ in addresses]
    for phone, address in zip(phones, addresses, strict=True):
        open_week(phone, address)
        expect(phone.locator("html")).to_have_attribute("data-kept", "")
    assert [phone.evaluate("isSecureContext") for phone in phones] == [True, False]
    shop.kill()
    for phone, address in zip(phones, addresses, strict=True):
        phone.goto("about:blank")
        phone.goto(address)
        expect(phone.locator(".summary")).to_contain_text("This is the list as of")
        phone.get_by_role("checkbox").first.check()
    phones[0].reload()
    expect(phones[0].get_by_role("checkbox").first).to_be_checked()

    with Server(demo_folder, "--allow-host", "palate.test", "--port", shop.base_url.port) as again:
        for phone in phones:
            with phone.expect_response("**/households"):
                phone.evaluate("dispatchEvent(new Event('online'))")
            user = phone.evaluate("localStorage['palate.user']")
            assert len(again.ask("households", user_id=user)["week"]["bought"]) == 1


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so this uses Mozilla's driver."""
    driver = Marionette(
        bin=find("firefox-esr"),
        app="fxdesktop",
        headless=True,
        port=0,
        gecko_log=str(tmp_path / "log"),
    )
    driver.start_session()
    driver.timeout.implicit = 30
    yield driver
    driver.quit(in_app=False)
    driver.cleanup()
    driver.instance = None
    gc.collect()  # Its profile is removed when it is collected, which fails once Python is exiting.


def test_firefox_joins_rerolls_and_shops_with_no_signal(page, firefox, shop):
    def css(selector):
        return firefox.find_element("css selector", selector)

    def reload():  # The driver's own is a forced reload, which no page can serve offline.
        firefox.execute_script("document.body.remove(); location.reload()", sandbox=None)

    def meals():
        return firefox.execute_script(
            "return [...document.querySelectorAll('.meal h3')].map(h => h.innerText)"
        )

    names = open_week(page, shop.url)
    before = names.all_inner_texts()
    go(page, "Household")
    firefox.navigate(page.get_by_label("Open this link").input_value())
    css(".join button").click()
    assert eventually(meals) == before
    css("[aria-label^=Re-roll]").click()
    eventually(lambda: meals()[0] != before[0])
    go(page, "Week")
    expect(names).to_have_text(meals())

    css("html[data-kept]")
    css("nav [href='#shopping']").click()
    css(".shopping input")
    shop.kill()
    reload()
    assert "as of" in css(".summary b").text
    css(".shopping input").click()
    reload()
    assert css(".shopping input").is_selected()
