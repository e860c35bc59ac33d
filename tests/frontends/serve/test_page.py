import threading

import pytest
import uvicorn
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from kward_host import HookApp
from kward_host.frontends.serve.running import listen
from support.browser import launched, sign_in
from support.picture import draw
from support.serving import ALLOW, DENY, GUARD, PYTHON_GUARD, TOKEN, lxz_hook
from support.world import PATIENCE, SHELL

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def page(browser):
    faults, urls = [], []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    assert not faults
    assert all(url.startswith("http://127.0.0.1:") and TOKEN not in url for url in urls)


def open_page(page, url):
    sign_in(page, url, TOKEN)
    expect(page.locator("#status")).to_have_text("live")


def try_event(page, payload):
    page.get_by_label("Payload").fill(payload)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def test_it_shows_the_hooks_in_order_with_live_decisions_and_times(world, serve, page):
    world.ruby(GUARD)
    world.python(f'p.hook("{SHELL}", id="first", order=5, failure_policy="warn")(lambda e, ctx: ctx.modify(command=e["command"] + " -v"))')  # fmt: skip
    server = serve()
    sign_in(page, server.url, "wrong")
    expect(page.locator("#refused")).to_have_text("That token is wrong.")
    open_page(page, server.url)
    rows = page.locator("#hooks tbody tr")
    expect(rows).to_have_text([SHELL, "5firstpythonwarn0\u2013", "100guardrubydeny0\u2013"])
    expect(page.get_by_role("switch").first).to_be_disabled()

    server.shell("rm x")
    expect(page.locator("#live li")).to_contain_text(["Not that."])
    expect(rows.last.locator(".figure")).to_contain_text(["1", " ms"])
    try_event(page, '{"command": "ls"}')
    expect(page.locator("#outcome > *")).to_contain_text(
        ["modify", "firstmodify", "guardallow", 'New command: "ls -v"']
    )
    for payload, cause in (("{", "The payload is not JSON"), ("[]", "The field payload must be an object.")):
        try_event(page, payload)
        expect(page.locator("#outcome")).to_contain_text(cause)

    page.reload()
    expect(rows).to_have_count(3)
    server.stop()
    expect(page.locator("#status")).to_have_text("offline")


def test_what_a_hook_says_stays_text(world, serve, page):
    world.python(f'p.hook("{SHELL}", id={MARKUP!r}, description={MARKUP!r})(lambda e, ctx: ctx.say({MARKUP!r}) or ctx.deny({MARKUP!r}))')  # fmt: skip
    open_page(page, serve().url)
    try_event(page, "{}")
    expect(page.get_by_text(MARKUP, exact=True)).to_have_count(6)
    assert page.locator("img, b").count() == 0


def test_the_switches_work_by_keyboard(world, serve, page):
    world.python(PYTHON_GUARD)
    server = serve("--allow-changes")
    server.http.post("api/hooks/save", json={"hook": lxz_hook(enabled=False)}).raise_for_status()
    open_page(page, server.url)
    switch = page.get_by_role("switch", name=f"guard on {SHELL}")
    switch.focus()
    for off, decision in ((1, ALLOW), (0, DENY)):
        page.keyboard.press("Space")
        expect(page.locator("tr.off")).to_have_count(off)
        expect(switch).to_be_focused()
        assert server.shell("rm x") == decision
    assert [record["kind"] for record in world.audit if record["kind"].endswith("able")] == ["disable", "enable"]
    with page.expect_response("**/api/hooks/toggle"):
        page.get_by_role("switch", name="check.json").press("Space")
    assert server.http.get("api/hooks/list").json()["hooks"][0]["enabled"] is True

    world.python("this is not Python")
    page.get_by_role("button", name="Reload hooks").press("Enter")
    expect(page.locator("#faults")).to_contain_text("The reload is refused")
    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page.get_by_label("Token")).to_be_focused()


def test_under_a_prefix_it_shows_why_all_is_denied(world, page):
    world.write(world.kward / "config.json", "{,")
    app = Starlette(routes=[Mount("/team/policy", HookApp(token=TOKEN, on_diagnostic=world.diagnostics.append))])
    server = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None))
    with listen("127.0.0.1", 0) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            sign_in(page, f"http://127.0.0.1:{listener.getsockname()[1]}/team/policy", TOKEN)
            expect(page.locator("#status")).to_have_text("denying")
            expect(page.locator("#faults")).to_contain_text("config.json:1")
        finally:
            page.close()
            server.should_exit = True
            thread.join()


def test_the_manuals_picture_can_be_made(world, browser):
    draw(browser, world.work / "new.png")
    assert (world.work / "new.png").read_bytes().startswith(b"\x89PNG")
