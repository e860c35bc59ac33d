import signal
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
from support.serving import ALLOW, DENY, GUARD, PYTHON_GUARD, TOKEN, lxz_hook, shell_event
from support.world import PATIENCE, SHELL

both_widths = pytest.mark.parametrize("width", [1280, 390])
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
# It finds and measures in one step, since the page may rebuild its table at any time.
SWITCH_PLACE = "document.querySelector('[role=switch]').getBoundingClientRect().toJSON()"

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def width():
    return 1280


@pytest.fixture
def page(browser, width):
    faults, urls = [], []
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        page = context.new_page()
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


def test_a_wrong_token_is_named_and_the_right_one_outlasts_a_reload(serve, page):
    server = serve()
    sign_in(page, server.url, "wrong")
    expect(page.locator("#refused")).to_have_text("That token is wrong.")
    open_page(page, server.url)
    page.reload()
    expect(page.locator("#status")).to_have_text("live")
    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page.get_by_label("Token")).to_be_focused()


def test_it_shows_the_hooks_in_order_with_their_runs(world, serve, page):
    world.ruby(GUARD)
    world.python(f'p.hook("{SHELL}", id="first", order=5, failure_policy="warn")(lambda: None)')
    server = serve()
    open_page(page, server.url)
    rows = page.locator("#hooks tbody tr")
    expect(rows).to_have_text([SHELL, "first5pythonwarn0\u2013", "guard100rubydeny0\u2013"])
    expect(page.get_by_role("switch").first).to_be_disabled()
    server.shell("rm x")
    expect(rows.last.locator(".figure")).to_contain_text(["1", " ms"])


@both_widths
def test_it_opens_with_the_past_marks_the_restart_and_filters(world, serve, page):
    world.python(PYTHON_GUARD + f'p.hook("{SHELL}", id="mind", match={{"command_regex": "cat"}})(lambda: "warn")')
    earlier = serve()
    earlier.http.post(
        "hooks/kward", json=shell_event("rm x", id="hookevt_1", session={"id": "s1"}, frontend={"name": "pan"})
    )
    earlier.shell("cat x")
    earlier.stop()
    server = serve()
    open_page(page, server.url)
    server.shell("ls")
    items = page.locator("#history li")
    expect(items).to_contain_text(["allow", "The server started at", "by mind", "by guard"])
    expect(items.last).to_contain_text("Not that.From pan · session s1 · /elsewhere/projecthookevt_1")

    calls = page.locator("#history .call .badge")
    page.get_by_label("Decision", exact=True).select_option("deny")
    expect(calls).to_have_text(["deny"])
    page.get_by_label("Decision", exact=True).select_option("")
    page.get_by_label("Hook that had a say").fill("mind")
    page.keyboard.press("Tab")
    expect(calls).to_have_text(["warn"])
    page.get_by_label("Until").fill("2001-01-01T00:00")
    expect(page.locator("#history-note")).to_have_text("No decision fits.")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_try_shows_a_rewrite_each_ask_and_the_hooks_that_had_no_say(world, serve, page):
    world.python(f"""
        p.hook("{SHELL}", id="first", order=1)(lambda e, ctx: ctx.modify(command=e["command"] + " -v"))
        p.hook("{SHELL}", id="one", order=2)(lambda e, ctx: ctx.ask("This?"))
        p.hook("{SHELL}", id="two", order=3)(lambda e, ctx: ctx.ask("That?"))
        p.hook("{SHELL}", id="watched", order=4)(lambda: "deny")
        p.hook("{SHELL}", id="off", order=5)(lambda: "deny")
    """)
    world.config(kward_host={"observe": ["watched"]})
    world.cli("hooks", "disable", "off")
    open_page(page, serve().url)
    try_event(page, '{"command": "ls"}')
    expect(page.locator("#outcome > *")).to_contain_text(
        [
            "askThis?\nThat?",
            "firstmodify",
            "watchedobserveddeny",
            "offdisabled",
            'New command: "ls -v"',
            "would get a deny",
        ]
    )
    for payload, cause in (("{", "The payload is not JSON"), ("[]", "The field payload must be an object.")):
        try_event(page, payload)
        expect(page.locator("#outcome")).to_contain_text(cause)


def test_a_slow_verdict_never_lands_under_a_later_payload(world, serve, page):
    world.python(f"""
        import os, time
        @p.hook("{SHELL}")
        def judge(event, ctx):
            while event["command"] == "slow" and not os.path.exists("go"):
                time.sleep(0.01)
            return ctx.deny("Slowly.") if event["command"] == "slow" else ctx.warn("Quickly.")
    """)
    open_page(page, serve().url)
    try_event(page, '{"command": "slow"}')
    expect(page.locator("#outcome")).to_contain_text("Waiting for the hooks")
    try_event(page, '{"command": "quick"}')
    expect(page.locator("#outcome")).to_contain_text("Quickly.")
    (world.work / "go").touch()
    expect(page.locator("#history")).to_contain_text("Slowly.")
    expect(page.locator("#outcome")).to_contain_text("Quickly.")


@both_widths
def test_a_fault_moves_nothing_and_goes_once_it_is_mended(world, serve, page):
    world.python(PYTHON_GUARD)
    open_page(page, serve("--allow-changes").url)
    switch = page.get_by_role("switch")
    expect(switch).to_be_in_viewport(ratio=1)
    expect(page.locator("#hooks .name")).to_be_in_viewport(ratio=1)
    place = page.evaluate(SWITCH_PLACE)
    world.python("this is not Python")
    page.get_by_role("button", name="Reload hooks").click()
    expect(page.locator("#faults p")).to_contain_text(["The reload is refused"])
    assert page.evaluate(SWITCH_PLACE) == place
    world.python(PYTHON_GUARD)
    expect(page.locator("#faults")).to_be_hidden()


def test_it_follows_a_server_that_freezes_stops_and_comes_back_broken(world, serve, page):
    world.python('p.hook("my_own_event", id="mine")(lambda: None)')
    server = serve("--allow-changes")
    open_page(page, server.url)
    status = page.locator("#status")
    server.process.send_signal(signal.SIGSTOP)
    try:
        expect(status).to_have_text("not answering")
    finally:
        server.process.send_signal(signal.SIGCONT)
    server.stop()
    expect(status).to_have_text("offline")
    page.get_by_role("button", name="Reload hooks").click()
    expect(page.locator("#faults")).to_have_text("The server cannot be reached.")
    world.write(world.kward / "config.json", "{,")
    serve("--port", server.http.base_url.port)
    expect(status).to_have_text("denying")
    expect(page.locator("#faults")).not_to_contain_text("cannot be reached")
    expect(page.get_by_label("Event", exact=True)).to_have_value("my_own_event")


def test_a_switch_for_several_hooks_asks_first_and_works_with_many_tabs_open(world, serve, page):
    world.python(PYTHON_GUARD + 'p.hook("turn_end", id="guard")(lambda: None)')
    server = serve("--allow-changes")
    for _ in range(6):
        open_page(page.context.new_page(), server.url)
    open_page(page, server.url)
    switch, questions = page.get_by_role("switch").first, []
    page.once("dialog", lambda dialog: questions.append(dialog.message) or dialog.dismiss())
    switch.click()
    expect(switch).to_be_checked()
    assert "all 2 hooks" in questions[0] and "turn_end" in questions[0] and server.shell("rm x") == DENY
    page.once("dialog", lambda dialog: dialog.accept())
    switch.click()
    expect(page.locator("tr.off")).to_have_count(2)


def test_what_a_hook_says_stays_text(world, serve, page):
    world.python(f'p.hook("{SHELL}", id={MARKUP!r}, description={MARKUP!r})(lambda e, ctx: ctx.say({MARKUP!r}) or ctx.deny({MARKUP!r}))')  # fmt: skip
    open_page(page, serve().url)
    try_event(page, "{}")
    expect(page.locator("#history .said:not(.decider)")).to_have_text([MARKUP] * 2)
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
