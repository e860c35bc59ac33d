"""What a row of Decisions says, and what it opens."""

import json
import re

from playwright.sync_api import expect

from support.page import append_to_log, logged_call, open_page, try_event
from support.serving import PYTHON_GUARD, shell_event
from support.world import SHELL

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_a_row_says_who_spoke_and_what_came_of_it(world, serve, page):
    refusal = logged_call(3, refused=True, message="It cannot ask.")[1]
    append_to_log(
        world,
        logged_call(1, decision="ask", answer="approved", session="s1", workspace="/shop", frontend="pan"),
        logged_call(2, decision="ask", answer="declined"),
        [*logged_call(3, decision="ask", answer="forwarded"), refusal],
        logged_call(4, decision="allow", run={"decision": "deny", "observed": True}),
        logged_call(5, decision="warn", run={"failed": True}),
        logged_call(6, decision="allow", disabled=["sleeper"]),
    )
    open_page(page, serve().url)
    expect(page.locator("#history li")).to_contain_text(
        [
            "The server started at",
            re.compile("^allow.*unguarded.*sleeper was off"),
            re.compile(r"^warn.*unguarded.*old \(failed\): Call 5.*old failed"),
            re.compile(r"^allow.*old \(observed, would deny\): Call 4"),
            re.compile("^deny.*refused.*old: Call 3.kward-host: It cannot ask.From"),
            re.compile("^deny.*old: Call 2.A hook asked, and the user declined"),
            re.compile("^ask.*approved.*old: Call 1.*From pan · session s1 · /shop · e1"),
        ]
    )
    expect(page.locator("#history .unguarded")).to_have_count(2)
    page.locator("#history summary").first.click()
    expect(page.locator("details[open] > *")).to_contain_text(
        ["oldallow2.00 ms", "sleeperdisabled", "Recording is off"]
    )


def test_two_calls_with_one_id_are_two_rows_that_open_their_own_payloads(world, serve, page):
    world.python(PYTHON_GUARD)
    world.config(kward_host={"record": True})
    server = serve()
    open_page(page, server.url)
    calls = page.locator("#history .call")
    for count, command in enumerate(("rm x", "ls"), 1):
        server.http.post("hooks/kward", json=shell_event(command, id="same"))
        expect(calls).to_have_count(count)
        calls.first.locator("summary").click()
        expect(calls.first.locator("pre")).to_contain_text(f'"command": "{command}"')
    expect(calls).to_have_text([re.compile('^allow.*"ls"', re.S), re.compile('^deny.*"rm x"', re.S)])


def test_what_a_hook_says_stays_text(world, serve, page):
    world.python(f'p.hook("{SHELL}", id={MARKUP!r}, description={MARKUP!r})(lambda e, ctx: ctx.say({MARKUP!r}) or ctx.deny({MARKUP!r}))')  # fmt: skip
    world.config(kward_host={"record": True})
    open_page(page, serve().url)
    try_event(page, json.dumps({"command": f"echo {MARKUP}"}))
    page.locator("#history summary").click()
    expect(page.locator("#history pre")).to_contain_text(MARKUP)
    for part, count in (("#history", 4), ("#figures", 1), ("#outcome", 2), ("#hooks", 2)):
        expect(page.locator(part).get_by_text(MARKUP, exact=True)).to_have_count(count)
    assert page.locator("img, b").count() == 0
