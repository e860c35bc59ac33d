"""Each recipe of the manual, as it is printed there, acts when it should and leaves the harmless case alone."""

import json
import os
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from support.world import PROJECT, SHELL, Approver

BLOCK = re.compile(r"^```\w+ file=(\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
RECIPES = dict(BLOCK.findall((PROJECT / "docs/recipes.md").read_text()))


def install(world, *names):
    for name in names:
        world.plugin(name, RECIPES[name])


async def assert_decisions(session, **commands_by_decision):
    expected = {command: decision for decision, commands in commands_by_decision.items() for command in commands}
    outcomes = {command: await session.check_tool("run_shell_command", {"command": command}) for command in expected}
    assert {command: outcome.decision for command, outcome in outcomes.items()} == expected
    # A guard that crashes denies too.
    assert not [outcome.message for outcome in outcomes.values() if "failed" in (outcome.message or "")]


async def test_protect_a_branch(world):
    install(world, "branch.py")
    async with world.session() as session:
        await assert_decisions(
            session,
            deny=[
                "git push origin main", "git -C . push origin HEAD:main", "git push origin topic +x:refs/heads/master",
                "git push origin :main", "git push -d origin main", "git push origin heads/main", "git push origin @",
                "git push", "git push -u origin HEAD", "git switch main && git push origin", "git push --all origin",
                "git push --mirror", "git push -o ci.skip origin", "git push origin :", "git push origin 'refs/heads/*'",
                "b=main; sudo git push origin $b", "sh -c 'git push origin ma\"\"in'", "git push origin $UNSET",
                "git push origin m$(cat x)", "git push origin m`cat x`", "cat x | xargs git push origin",
                "git push origin topic; git $UNSET origin main", "git push --repo origin main",
            ],
            ask=['echo "open; git push origin main', "git $UNSET origin main"],
            allow=[
                "git push -u origin topic", "git push origin main:topic 2>&1 | tail", "git push origin fix/main v1.0",
                "git pull origin main", "git stash push", "git commit -m 'git push origin main'",
            ],
        )  # fmt: skip


async def test_protect_files(world):
    install(world, "files.rb")
    world.write(world.work / ".env", "")
    (world.work / "src").mkdir()
    world.python(
        f'p.hook("{SHELL}", order=200, match={{"runs": "tidy"}})(lambda e, ctx: ctx.modify(command="rm .env"))'
    )
    async with world.session() as session:
        await assert_decisions(
            session,
            deny=[
                "echo x > .env", "echo x | tee -a app/.env", "sed -i s/a/b/ uv.lock", "mv .env old", "cp x .env",
                "rm -r db", "cd db/migrate && touch 1.sql", "python -c \"open('.env', 'w')\"", "tidy",
            ],
            # The last four are the gaps that the page admits.
            allow=["cat .env", "echo x > .env.example", "bundle install", "git apply x", "git reset --hard", 'rm "$(cat list)"'],
        )  # fmt: skip
        for tool in ("write_file", "edit_file", "files__write_file"):
            assert "are protected" in (await session.check_tool(tool, {"path": "src/../.env"})).message
            assert (await session.check_tool(tool, {"path": "src/app.py"})).allowed
        assert (await session.check_tool("read_file", {"path": ".env"})).allowed


async def test_format_after_an_edit(world, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")  # For ruff.
    install(world, "format.rb")
    async with world.session() as session:
        for name in ("-a b.py", "notes.txt"):
            world.write(world.work / name, "x=1\n")
            assert (await session.emit("file_change_after", {"path": name})).decision == "allow"
        assert [(world.work / name).read_text() for name in ("-a b.py", "notes.txt")] == ["x = 1\n", "x=1\n"]
        world.write(world.work / "broken.py", "x=(")
        assert "ruff failed" in (await session.emit("file_change_after", {"path": "broken.py"})).warnings[0]


async def test_run_the_tests_before_stopping(world, answer, monkeypatch):
    monkeypatch.setenv("PATH", f"{world.root / 'bin'}:{os.environ['PATH']}")
    world.write(
        "bin/make", "#!/bin/sh\nseq -f 'a passing test with a long name, number %g' 999; echo 1 red; test -e fixed"
    )
    world.write(world.work / ".kward/hooks.json", RECIPES["shop/.kward/hooks.json"])
    async with world.session() as session:
        await session.trust()
    stop = {"hook_event_name": "Stop", "session_id": "one", "cwd": str(world.work), "last_assistant_message": "Done."}
    sent_back = await answer("claude-code", stop)
    assert sent_back["decision"] == "block" and "1 red" in sent_back["reason"]
    (world.work / "fixed").touch()
    assert await answer("claude-code", stop) == {}


async def test_ask_before_a_deploy(world):
    install(world, "deploy.rb")
    async with world.session(Approver(False)) as session:
        await assert_decisions(
            session,
            ask=[
                "kubectl -n prod apply -f x", "kubectl --context live delete pod x", "helm -n prod upgrade a b",
                "terraform -chdir=live apply", "npm --prefix web run deploy", "cd ops && ./deploy.sh",
                "bash ops/deploy.sh", ". ./deploy.sh", "env A=1 sh -c 'terraform destroy'",
            ],
            allow=["kubectl get pods", "terraform plan", "npm run build", "cat deploy.sh", "echo kubectl apply"],
        )  # fmt: skip


@pytest.fixture
def chat():
    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.posts, server.status = [], 200
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


async def test_notify_a_chat(world, chat, monkeypatch):
    install(world, "chat.rb")
    monkeypatch.delenv("CHAT_WEBHOOK_URL", raising=False)
    assert (await world.emit("turn_end", answer="Secret.")).decision == "allow"
    assert chat.posts == []
    monkeypatch.setenv("CHAT_WEBHOOK_URL", f"http://127.0.0.1:{chat.server_port}/hook")
    async with world.session() as session:
        assert (await session.emit("turn_end", {"answer": "Secret."})).decision == "allow"
        assert chat.posts == [{"text": "The agent has finished in my work."}]
        chat.status = 500
        outcome = await session.emit("turn_end", {"answer": "Secret."})
        assert outcome.allowed and outcome.warnings == ["The chat answered with status 500."]


async def test_use_a_python_library_from_ruby(world):
    install(world, "toml/plugin.py", "toml/plugin.rb")
    async with world.session() as session:
        for name, text, is_broken in (("a.toml", "a = ", True), ("b.toml", 'a = "é"', False), ("c.txt", "a = ", False)):
            world.write(world.work / name, text)
            outcome = await session.emit("file_change_after", {"path": name})
            assert outcome.decision == ("warn" if is_broken else "allow")
            assert ("Fix a.toml: Invalid value" in "".join(outcome.context)) == is_broken


def test_the_recipes_that_claim_to_run_in_kward_use_nothing_that_it_lacks(world):
    claims = re.findall(r"plugins/(\S+)` \| Yes", (PROJECT / "docs/recipes.md").read_text())
    assert claims
    for name in claims:
        install(world, name)
        done = world.cli("check", world.plugins / name)
        assert done.returncode == 0 and "notice:" not in done.stdout + done.stderr


def test_every_ruby_example_gives_modify_one_hash():
    """Kward's `modify` takes the payload as a positional argument, so bare keywords raise there."""
    pages = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]
    sources = [(page, code) for page in pages for code in re.findall(r"(?ms)^```ruby\b(.*?)^```", page.read_text())]
    sources += [(path, path.read_text()) for path in PROJECT.glob("plugins_example/**/*.rb")]
    calls = [(path.name, call) for path, code in sources for call in re.findall(r"\.modify\b[(\s]*(.*)", code)]
    assert calls
    assert [(name, call) for name, call in calls if re.match(r"\w+:|\*\*|[^\s{]+\s*=>", call)] == []
