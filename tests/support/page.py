"""Steps on the web page, and a past for it to show."""

import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from support.browser import sign_in
from support.serving import TOKEN
from support.world import SHELL

START = datetime(2026, 1, 1, tzinfo=UTC)


def open_page(page, url):
    sign_in(page, url, TOKEN)
    expect(page.locator("#status")).to_have_text("live")


def try_event(page, payload):
    page.get_by_label("Payload").fill(payload)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def logged_call(number, hook="old", decision="deny", *, time=None, run=None, **result):
    """The records of the call `e<number>`, in which one hook ran. By default it is that many minutes after `START`."""
    time = time or START + timedelta(minutes=number)
    both = {"timestamp": time.isoformat(), "event_id": f"e{number}", "event": SHELL, "decision": decision}
    handler = {"kind": "handler", "hook_id": hook, "duration_ms": 2, "message": f"Call {number}."}
    return [both | handler | (run or {}), both | {"kind": "result"} | result]


def append_to_log(world, *calls):
    path = world.kward / "logs/hooks.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as log:
        log.write("".join(f"{json.dumps(record)}\n" for records in calls for record in records))
