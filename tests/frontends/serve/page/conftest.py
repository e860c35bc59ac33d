import pytest
from playwright.sync_api import expect

from support.browser import launched
from support.serving import TOKEN
from support.world import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture(params=[1280, 390])
def page(browser, request):
    """At a desktop's width and at a phone's, in a time zone that is not UTC."""
    faults, urls = [], []
    with browser.new_context(viewport={"width": request.param, "height": 800}, timezone_id="Asia/Tokyo") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
        assert page.is_closed() or page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not faults
    assert all(url.startswith("http://127.0.0.1:") and TOKEN not in url for url in urls)
