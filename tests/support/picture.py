"""Draws the manual's picture of the page from a real run: PYTHONPATH=tests ./run python -m support.picture FILE"""

import os
import sys
import tempfile
from pathlib import Path

from support.browser import launched, sign_in
from support.serving import TOKEN, Server, shell_event
from support.world import PROJECT

COMMANDS = ("ls", "rm -rf build", "bundle exec rake test", "git push --force")
TRIED = '{\n  "command": "git push --force origin topic"\n}'


def draw(browser, target, color_scheme="light"):
    with tempfile.TemporaryDirectory() as folder:
        example = PROJECT / "plugins_example"
        (workspace := Path(folder, "shop")).mkdir()
        (workspace / example.name).symlink_to(example)
        (config := Path(folder, "config.json")).write_bytes((example / "config.json").read_bytes())
        words = [
            "--plugins",
            example,
            "--plugins",
            PROJECT / "docs/examples",
            "--workspace",
            workspace,
            "--allow-changes",
        ]
        env = {"KWARD_HOST_TOKEN": TOKEN, "HOME": folder, "KWARD_CONFIG_PATH": config}
        server = Server(Path(folder, "log"), words, env)
        try:
            with browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme=color_scheme) as page:
                sign_in(page, server.url, TOKEN)
                page.get_by_text("live", exact=True).wait_for()
                for command in COMMANDS:
                    event = shell_event(command, frontend={"name": "tui"}, session={"id": "4f2a"})
                    server.http.post("hooks/kward", json=event | {"workspace": {"root": "/home/dev/shop"}})
                page.get_by_label("Event", exact=True).select_option("shell_command_before")
                page.get_by_label("Payload").fill(TRIED)
                page.get_by_role("button", name="Send").click()
                page.locator("#history li").nth(len(COMMANDS)).wait_for()
                page.locator("#figures tr", has_text="force-with-lease").get_by_role("link", name="Runs").get_by_text(
                    "2"
                ).wait_for()
                page.screenshot(path=target, full_page=True)
        finally:
            server.stop()


if __name__ == "__main__":
    with launched() as browser:
        draw(browser, os.path.abspath(sys.argv[1]), *sys.argv[2:])
