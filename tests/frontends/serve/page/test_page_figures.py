"""Each hook's figures, for a period."""

import fcntl
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from support.page import append_to_log, logged_call, open_page
from support.serving import PYTHON_GUARD


def line_of(page, hook):
    return page.locator("#figures tr", has=page.get_by_text(hook, exact=True))


def test_they_come_from_the_log_and_each_leads_to_its_calls(world, serve, page):
    world.python(PYTHON_GUARD)
    append_to_log(
        world,
        logged_call(1),
        logged_call(2, run={"failed": True}),
        logged_call(3, decision="ask", answer="approved"),
        logged_call(4, decision="ask", answer="declined"),
        logged_call(5, decision="allow", run={"decision": "deny", "observed": True}),
        logged_call(6, decision="allow"),
        logged_call(7, "other", run={"decision": "allow", "duration_ms": 50}),
    )
    server = serve()
    open_page(page, server.url)
    names = page.locator("#figures .about")
    expect(names).to_have_text(["oldnot loaded", "permissionspolicy", "othernot loaded", "guard"])
    expect(line_of(page, "old").locator(".figure")).to_have_text(["6", "2", "2", "1", "1", "1", "2.00 ms", "12 ms"])
    behind = {"Runs of old": "654321", "Denies of old": "21", "Asks of old": "43", "Approved of old": "3"}
    behind |= {"Observed of old": "5", "Failures of old": "2", "Denies of permissions": "7"}
    for figure, numbers in behind.items():
        page.get_by_role("link", name=figure).click()
        expect(page.get_by_title("A link to this call")).to_have_text([f"e{number}" for number in numbers])
        expect(page.locator("#history .call").first).to_be_in_viewport()
    page.get_by_role("button", name="Sort by Mean").click()
    expect(names.first).to_contain_text("other")
    server.shell("rm x")
    expect(page.get_by_role("link", name="Denies of guard")).to_have_text("1")
    expect(page.get_by_role("button", name="Sort by Mean")).to_be_focused()


def test_a_period_holds_for_figures_and_calls(world, serve, page):
    append_to_log(world, *map(logged_call, range(5)), logged_call(9, time=datetime.now(UTC) - timedelta(hours=2)))
    open_page(page, serve().url)
    denies, calls = page.get_by_role("link", name="Denies of old"), page.locator("#history .call")
    expect(denies).to_have_text("6")
    page.get_by_label("Period", exact=True).select_option("1h")
    expect(page.locator("#figures-note")).to_have_text("No hook ran in this period.")
    page.get_by_label("Period", exact=True).select_option("24h")
    expect(denies).to_have_text("1")
    expect(calls).to_have_count(1)
    page.get_by_label("From", exact=True).fill("2026-01-01T09:01")
    page.get_by_label("Until", exact=True).fill("2026-01-01T09:03")
    expect(denies).to_have_text("3")
    denies.click()
    expect(calls).to_have_count(3)
    assert "since=2026-01-01T00%3A01" in page.url and "period" not in page.url


def test_a_slow_question_shows_that_it_works_and_is_dropped_when_unwanted(world, serve, page):
    append_to_log(world, logged_call(1))
    server = serve()
    with world.write(world.kward / "host/log-index.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Each question now waits for as long as we like.
        with page.expect_request("**/page/figures*"):
            open_page(page, server.url)
        expect(page.locator("#figures-note.working, #history-note.working")).to_have_count(2)
        with (
            page.expect_event("requestfailed", lambda request: "page/figures" in request.url),
            page.expect_event("requestfailed", lambda request: "page/history" in request.url),
        ):
            page.get_by_label("Until", exact=True).fill("2026-02-01T00:00")
    expect(page.get_by_role("link", name="Denies of old")).to_have_text("1")
    expect(page.locator("#history .call")).to_have_count(1)
