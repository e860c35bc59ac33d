"""The routes of one real `kward-host serve`. Those under `/page/` are the page's own, and may change."""

import os
import subprocess

import httpx
import pytest

from release.stored_files import HERE
from support.world import CLI, PATIENCE

TOKEN = "the-token-of-the-tests"
LXZ_HOOK = {
    "name": "note",
    "event": "BeforeToolCall",
    "command": "true",
    "args": [],
    "enabled": False,
    "timeout_secs": 5,
}


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    home, work = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("work")
    env = {name: value for name, value in os.environ.items() if not name.startswith("KWARD_")}
    env |= {"HOME": str(home), "KWARD_HOST_TOKEN": TOKEN}
    argv = [*CLI, "serve", "--port", "0", "--allow-changes", "--plugins", HERE / "keeper_plugin.py"]
    with subprocess.Popen(argv, env=env, cwd=work, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().removeprefix("Serving on ").strip()
            assert url, "the server did not start"
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def post(http, path, body):
    return http.post(path, json=body).raise_for_status().json()


def decide(http):
    return post(http, "/hooks/kward", {"name": "shell_command_before", "payload": {"command": "rm x"}})


def test_hooks_kward(http):
    assert decide(http).items() >= {"decision": "deny", "message": "Not that."}.items()


def test_hooks_claude_code(http):
    event = {"hook_event_name": "PreToolUse", "cwd": "/project", "tool_name": "Bash", "tool_input": {"command": "rm x"}}
    answer = post(http, "/hooks/claude-code", event)["hookSpecificOutput"]
    assert (answer["permissionDecision"], answer["permissionDecisionReason"]) == ("deny", "Not that.")


def test_the_page(http):
    assert http.get("/").raise_for_status().headers["content-type"].startswith("text/html")


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_health_needs_no_token(http, method):
    assert http.request(method, "/health", headers={"Authorization": ""}).status_code == 200


def test_events(http):
    with http.stream("GET", "/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        lines = stream.iter_lines()
        next(lines)  # It is listening once it has sent something.
        decide(http)
        assert next(line for line in lines if line.startswith("event:")) == "event: hook_event"


def test_metrics(http):
    decide(http)
    names = {line.split()[2] for line in http.get("/metrics").text.splitlines() if line.startswith("# TYPE")}
    released = "decisions_total hook_decisions_total hook_failures_total hook_seconds undecided_total refused_total"
    assert {f"kward_host_{name}" for name in released.split()} - names == set()


def test_save_and_list(http):
    post(http, "/api/hooks/save", {"hook": LXZ_HOOK, "file": "note.json"})
    assert "note" in [hook["name"] for hook in http.get("/api/hooks/list").json()["hooks"]]


def test_toggle(http):
    post(http, "/api/hooks/save", {"hook": LXZ_HOOK | {"enabled": True}})
    assert post(http, "/api/hooks/toggle", {"name": "note", "enabled": False})["hook"]["enabled"] is False


def test_reload(http):
    assert post(http, "/api/hooks/reload", {})["success"] is True
