"""The form that tries an event."""

import json
import re

from playwright.sync_api import expect

from support.browser import sign_in
from support.page import open_page, try_event
from support.serving import ALLOW, PYTHON_GUARD, TOKEN
from support.world import SHELL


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


def test_a_tool_call_meets_every_stage_and_the_policy(world, serve, page):
    world.python(PYTHON_GUARD + 'p.hook("tool_call_before", id="first")(lambda: None)')
    world.config(permissions={"deny": [{"tool": "write_file"}]})
    server = serve()
    open_page(page, server.url)
    page.get_by_label("Event", exact=True).select_option("tool_call_before")
    call = {"tool_name": "run_shell_command", "arguments": {"command": "rm x"}}
    try_event(page, json.dumps(call))
    lines = page.locator("#outcome > *")
    expect(lines).to_contain_text(["denyNot that.", "tool_call_before", "firstallow", SHELL, "guarddeny"])
    expect(lines).to_have_count(5)
    try_event(page, '{"tool_name": "write_file", "arguments": {"path": "a", "content": ""}}')
    expect(lines).to_contain_text(["deny", "firstallow", "permissionsdeny"])
    assert server.http.post("hooks/kward", json={"name": "tool_call_before", "payload": call}).json() == ALLOW


def test_a_typed_payload_outlasts_a_change_of_event(serve, page):
    open_page(page, serve().url)
    event, payload = page.get_by_label("Event", exact=True), page.get_by_label("Payload")
    event.select_option("tool_call_before")
    expect(payload).to_have_value(re.compile("arguments"))
    payload.fill('{"mine": 1}')
    event.select_option("turn_end")
    expect(payload).to_have_value('{"mine": 1}')
    page.get_by_role("button", name="Use sample").click()
    expect(payload).to_have_value(re.compile("answer"))


def test_an_error_goes_when_its_cause_does(world, serve, page):
    world.write(world.kward / "config.json", "{,")
    sign_in(page, serve().url, TOKEN)
    try_event(page, "{}")
    outcome = page.locator("#outcome")
    expect(outcome).to_contain_text("config.json:1")
    page.wait_for_function("() => verdict.circumstances")
    world.config()
    expect(outcome).to_be_hidden()
    page.context.set_offline(True)
    try_event(page, "{}")
    expect(outcome).to_have_text("The server cannot be reached.")
    page.context.set_offline(False)
    expect(outcome).to_be_hidden()
