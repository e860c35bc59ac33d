"""Signing in, finding one's way, and the server's status."""

import signal
import threading

import uvicorn
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from kward_host import HookApp
from kward_host.frontends.serve.running import listen
from support.browser import sign_in
from support.page import append_to_log, logged_call, open_page
from support.picture import draw
from support.serving import TOKEN


def test_a_wrong_token_is_named_and_the_right_one_outlasts_a_reload(serve, page):
    server = serve()
    sign_in(page, server.url, "wrong")
    expect(page.locator("#refused")).to_have_text("That token is wrong.")
    sign_in(page, server.url, f"\u201c{TOKEN}\u201d")
    expect(page.locator("#refused")).to_contain_text("A token has no quotes")
    open_page(page, server.url)
    page.reload()
    expect(page.locator("#status")).to_have_text("live")
    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page.get_by_label("Token")).to_be_focused()


def test_each_section_is_one_jump_away_and_the_status_stays_in_sight(world, serve, page):
    append_to_log(world, *(logged_call(number, f"hook-{number}") for number in range(30)))
    open_page(page, serve().url + "#decisions")
    expect(page.locator("#history-title")).to_be_in_viewport()
    expect(page.locator("#history .call")).to_have_count(30)
    for name, title in (("Hooks", "hooks"), ("Decisions", "history"), ("Try", "try"), ("Figures", "figures")):
        link = page.get_by_role("navigation").get_by_role("link", name=name)
        expect(link).to_be_in_viewport(ratio=1)
        link.click()
        expect(page.locator(f"#{title}-title")).to_be_in_viewport(ratio=1)
        expect(page.locator("#status")).to_be_in_viewport(ratio=1)
        assert (
            page.locator(f"#{title}-title").bounding_box()["y"]
            > link.bounding_box()["y"] + link.bounding_box()["height"]
        )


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
