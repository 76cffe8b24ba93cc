import re
import secrets
from zlib import crc32

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import PATIENCE_SECONDS, Server, find

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def server(new_demo_folder):
    """Shared, so a test makes its own user and retires what it adds."""
    with Server(new_demo_folder()) as server:
        yield server


@pytest.fixture(scope="session")
def key():
    return secrets.token_hex()


@pytest.fixture(scope="session")
def keyed_server(new_demo_folder, key):
    flags = ("--api-key", key, "--allow-origin", "https://app.example")
    with Server(new_demo_folder(), *flags) as server:
        yield server


@pytest.fixture
def user(request):
    """The same on every run, as a household's plans depend on its members' ids."""
    return f"cook/{crc32(request.node.name.encode()):08x}"


@pytest.fixture(scope="module")
def browser():
    """`palate.test` is this machine, by a name that is not trusted as localhost is."""
    chromium, flags = (
        find("chromium"),
        ["--host-resolver-rules=MAP palate.test 127.0.0.1", "--no-proxy-server"],
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def new_phone(browser, server, user):
    """Each has its own profile. A script error, a policy breach or sideways scroll fails."""
    pages, errors = [], []

    def new():
        context = browser.new_context(base_url=server.url, viewport={"width": 360, "height": 800})
        context.on("weberror", lambda error: errors.append(error.error))
        context.on(
            "console", lambda line: "Security Policy" in line.text and errors.append(line.text)
        )
        own = user.replace("cook/", f"phone{len(pages)}-")
        context.add_init_script(f"if (location.host) localStorage['palate.user'] ??= '{own}'")
        pages.append(context.new_page())
        return pages[-1]

    yield new
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not re.search(r"\bsafe", page.inner_text("body"), re.IGNORECASE)
        page.context.close()
    assert not errors


@pytest.fixture
def page(new_phone):
    return new_phone()
