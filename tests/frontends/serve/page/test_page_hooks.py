"""The hooks, their switches, and the banner of faults."""

from playwright.sync_api import expect

from support.page import open_page
from support.serving import ALLOW, DENY, GUARD, PYTHON_GUARD, lxz_hook
from support.world import SHELL

# It finds and measures in one step, since the page may rebuild its table at any time.
SWITCH_PLACE = "document.querySelector('[role=switch]').getBoundingClientRect().toJSON()"

IS_ON_TOP = """() => {
    const { x, bottom } = document.activeElement.getBoundingClientRect();
    return document.elementFromPoint(x + 10, bottom - 2) === document.activeElement;
}"""


def test_it_shows_the_hooks_in_order(world, serve, page):
    world.ruby(GUARD)
    world.python(f'p.hook("{SHELL}", id="first", order=5, failure_policy="warn")(lambda: None)')
    open_page(page, serve().url)
    lines = [SHELL, "firstpythonOrder 5 · on failure: warn", "guardrubyOrder 100 · on failure: deny"]
    expect(page.locator("#hooks tr")).to_have_text(lines)
    expect(page.get_by_role("switch").first).to_be_disabled()


def test_a_reload_shows_its_progress_and_the_banner_follows_a_switch_through_it(world, serve, page):
    world.python(PYTHON_GUARD)
    open_page(page, serve("--allow-changes").url)
    page.get_by_role("switch").click()
    expect(page.locator("#faults")).to_contain_text("guard is disabled")
    page.route("**/api/hooks/reload", lambda route: None)
    with page.expect_request("**/api/hooks/reload"):
        page.get_by_role("button", name="Reload hooks").click()
    expect(page.locator("#reloaded")).to_have_text("Reloading…")
    page.unroute("**/api/hooks/reload")  # This lets the request go on.
    expect(page.locator("#reloaded")).to_contain_text("Reloaded 1 hook at")
    expect(page.locator("#faults p")).to_have_count(1)
    page.get_by_role("switch").click()
    expect(page.locator("#faults")).to_be_hidden()


def test_the_banner_never_covers_the_focused_switch(world, serve, page):
    world.python(f'for n in range(14): p.hook("{SHELL}", id=f"hook-{{n}}")(lambda: None)')
    open_page(page, serve("--allow-changes").url)
    expect(page.locator("#figures tbody tr")).to_have_count(14)
    page.get_by_role("switch").nth(7).evaluate("each => { each.focus(); each.scrollIntoView({block: 'end'}) }")
    page.keyboard.press("Space")
    expect(page.locator("#faults")).to_be_visible()
    for _ in range(6):
        page.wait_for_function(IS_ON_TOP)
        page.keyboard.press("Tab")


def test_a_fault_moves_nothing_and_goes_once_it_is_mended(world, serve, page):
    world.python(PYTHON_GUARD)
    open_page(page, serve("--allow-changes").url)
    switch = page.get_by_role("switch")
    expect(page.locator("#figures .name")).to_have_text(["guard"])
    page.get_by_role("link", name="Hooks").click()
    expect(switch).to_be_in_viewport(ratio=1)
    expect(page.locator("#hooks .name")).to_be_in_viewport(ratio=1)
    place = page.evaluate(SWITCH_PLACE)
    world.python("this is not Python")
    page.get_by_role("button", name="Reload hooks").click()
    expect(page.locator("#faults p")).to_contain_text(["The reload is refused"])
    assert page.evaluate(SWITCH_PLACE) == place
    expect(page.locator("#reloaded")).to_be_empty()
    world.python(PYTHON_GUARD)
    expect(page.locator("#faults")).to_be_hidden()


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
