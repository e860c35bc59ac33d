"""The filters of Decisions, their address, and paging."""

from playwright.sync_api import expect

from support.page import append_to_log, logged_call, open_page


def ids(page):
    return page.get_by_title("A link to this call")


def test_each_filter_narrows_the_calls_and_the_back_button_undoes_it(world, serve, page):
    append_to_log(
        world,
        logged_call(1, session="abc"),
        logged_call(2, workspace="/shop"),
        logged_call(3, "other"),
        logged_call(4, decision="warn", run={"failed": True}),
    )
    open_page(page, serve().url)
    typed = {
        "Session": ("ab", 1),
        "Workspace": ("/shop", 2),
        "Hook": ("other", 3),
        "Event id": ("e2", 2),
        "Text": ("call 1", 1),
    }
    for label, (value, number) in typed.items():
        field = page.get_by_label(label, exact=True)
        field.fill(value)
        field.press("Enter")
        expect(ids(page)).to_have_text([f"e{number}"])
        page.go_back()
        expect(field).to_have_value("")
        expect(ids(page)).to_have_count(4)
    page.get_by_label("Only unguarded").check()
    expect(ids(page)).to_have_text(["e4"])
    page.get_by_label("Decision", exact=True).select_option("deny")
    expect(page.locator("#history-note")).to_have_text("No decision fits.")
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_role("link", name="abc").click()
    expect(ids(page)).to_have_text(["e1"])


def test_a_shared_link_works_through_sign_in_and_a_reload(world, serve, page):
    append_to_log(world, logged_call(1), logged_call(2), logged_call(3, decision="warn"))
    server = serve()
    open_page(page, server.url + "?decision=deny&since=2026-01-01T00:02:00Z")
    expect(ids(page)).to_have_text(["e2"])
    page.reload()
    expect(ids(page)).to_have_text(["e2"])
    expect(page.get_by_label("Decision", exact=True)).to_have_value("deny")
    expect(page.get_by_label("From", exact=True)).to_have_value("2026-01-01T09:02")
    page.goto(server.url + "?since=yesterday")
    expect(page.locator("#history-note")).to_contain_text("must be a time")


def test_it_pages_back_to_the_start_while_new_calls_arrive_and_old_ones_change(world, serve, page):
    append_to_log(world, logged_call(0, decision="ask", answer="forwarded"), *map(logged_call, range(1, 450)))
    open_page(page, serve().url)
    for count in (400, 450):
        page.get_by_role("button", name="Show older").click()
        expect(ids(page)).to_have_count(count)
    expect(page.get_by_role("button", name="Show older")).to_be_hidden()
    oldest = page.locator("#history .call").last
    oldest.locator("summary").click()
    expect(oldest).to_contain_text("No yes is on record.")
    approval = {"timestamp": "2026-01-02T00:00:00Z", "kind": "approve", "event_id": "e0"}
    append_to_log(world, *map(logged_call, range(450, 700)), [approval])  # More than a page between two polls.
    expect(oldest).to_contain_text("The user approved it.")
    expect(ids(page)).to_have_count(700)  # The approval and the new calls may come in different polls.
    expect(oldest.locator("details[open]")).to_be_in_viewport()
    assert ids(page).all_text_contents() == [f"e{number}" for number in reversed(range(700))]


def test_a_rare_figure_is_found_behind_pages_of_other_calls(world, serve, page):
    append_to_log(world, logged_call(0, run={"failed": True}), *map(logged_call, range(1, 450)))
    open_page(page, serve().url + "?hook=old&figure=failures")
    expect(ids(page)).to_have_text(["e0"])
    expect(page.locator("#history-note")).to_have_text("1 call, and no older ones.")
