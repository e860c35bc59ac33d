"""The keys under `kward_host`, and the documented environment variables."""

import json
import os
import shlex

import pexpect
import pytest

from kward_host import BlockingHost, HostError
from support.world import CLI

SETTINGS = {
    "strict": True,
    "model": "openai:gpt-5",
    "observe": ["guard"],
    "hook_timeout_seconds": 0.5,
    "load_timeout_seconds": 30.5,
    "audit_files": 2,
    "idle_seconds": 0.5,
    "claude_code": [],
    "record": True,
    "tools": {"Terminal": "run_shell_command"},
    "rules": ["git"],
    "ruby": "bin/ruby",
    "gemfile": "Gemfile",
}


def run_command(world, name):
    with BlockingHost(on_diagnostic=world.diagnostics.append) as host:
        return host.session().run_command(name).message


@pytest.mark.parametrize(("key", "value"), SETTINGS.items())
def test_a_setting_is_accepted_in_silence(world, key, value):
    world.config(kward_host={key: value})
    with BlockingHost(on_diagnostic=world.diagnostics.append):
        assert world.reported == ""


@pytest.mark.parametrize("key", SETTINGS)
def test_a_setting_is_read_and_not_just_ignored(world, key):
    world.config(kward_host={key: [[]]})
    with pytest.raises(HostError, match=f"kward_host.{key}"), BlockingHost():
        pass


def test_kward_config_path_names_the_config(world, monkeypatch):
    config = world.write("elsewhere/config.json", json.dumps({"plugins": {"a": {"word": "moved"}}}))
    monkeypatch.setenv("KWARD_CONFIG_PATH", str(config))
    world.python('p.command("word")(lambda: p.host.config["word"])', id="a")
    assert run_command(world, "word") == "moved"


def test_kward_plugin_variables_hold_secrets(world, monkeypatch):
    monkeypatch.setenv("KWARD_PLUGIN_COM_EXAMPLE_A_TOKEN", "abc")
    world.python('p.command("check")(lambda: p.host.secret("token").upper())', id="com.example.a")
    assert run_command(world, "check") == "ABC"


async def test_kward_transport_variables_hold_secrets(world, monkeypatch, run_transport):
    monkeypatch.setenv("KWARD_TRANSPORT_COM_EXAMPLE_PROBE_TOKEN", "abc")
    world.python(
        """
        import json, pathlib
        @p.transport("probe", id="com.example.probe")
        class Probe:
            def __init__(self, host): self.host = host
            def start(self): pathlib.Path("found.json").write_text(json.dumps(self.host.secret("token")))
            def stop(self): pass
        """
    )
    assert await run_transport() == "abc"


def test_kward_host_ruby_names_the_ruby(world, monkeypatch, ruby):
    marker = world.write("marker.rb", '$chosen = "mine"')
    wrapper = world.write("my-ruby", f'#!/bin/sh\nexec "{ruby}" -r"{marker}" "$@"\n')
    monkeypatch.setenv("KWARD_HOST_RUBY", str(wrapper))
    world.ruby('p.command("chosen") { $chosen }')
    assert run_command(world, "chosen") == "mine"


def test_kward_host_codec_is_read(world, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_CODEC", "plain")
    world.ruby('p.command("a") {}')
    assert json.loads(world.cli("hooks", "doctor", "--json").stdout)["ruby"]["codec"] == "plain"


def test_kward_host_debug_lifts_deadlines(world, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_DEBUG", "1")
    with BlockingHost(on_diagnostic=world.diagnostics.append):
        assert "deadline" in world.reported


def test_kward_host_model_and_its_key_reach_the_server(world, model, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_MODEL", f"{model.url}#mine")
    monkeypatch.setenv("KWARD_HOST_MODEL_KEY", "my-key")
    model.script("Hello.")
    assert world.cli("ask", "Hi").stdout == "Hello.\n"
    assert (model.requests[0]["model"], model.headers[0]["authorization"]) == ("mine", "Bearer my-key")


@pytest.mark.parametrize("no_color", [False, True])
def test_no_color_turns_colour_off_on_a_terminal(world, no_color):
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm-256color"}
    if no_color:
        env["NO_COLOR"] = "1"
    shown = pexpect.run(shlex.join([*CLI, "emit", "turn_start"]), env=env, encoding="utf-8")
    assert "allowed" in shown
    assert ("\x1b[" not in shown) == no_color
