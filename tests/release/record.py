"""Record what a release offers and stores, in a new folder with the given name. See README.md."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from release.stored_files import CLIENT_FILES, HERE, USERS_OWN, copy_replacing, placeholders
from support.libraries import build_gems, build_wheels
from support.scripted_model import ScriptedModel, call


def cli(*words, typed="", status=0):
    done = subprocess.run(
        [sys.executable, "-m", "kward_host", *map(str, words)], input=typed, capture_output=True, text=True
    )
    assert done.returncode == status, done


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def plugin_storage(root):
    cli("run", "remember")


def trust(root):
    guard = {"id": "project", "command": """echo '{"decision": "deny", "message": "From the project."}'"""}
    write(Path(".kward/hooks.json"), json.dumps({"hooks": {"git_commit_before": [guard]}}))
    reply = json.dumps({"action": "block", "reason": "From LXZ."})
    lxz = {"name": "check", "event": "BeforeToolCall", "command": "echo", "args": [reply], "enabled": True}
    write(Path(".lxz/hooks/check.json"), json.dumps(lxz | {"timeout_secs": 30}))
    cli("hooks", "trust")


def disabled(root):
    write(root / "home/.kward/plugins/broken.py", 'raise RuntimeError("This file is disabled.")\n')
    cli("hooks", "disable", root / "home/.kward/plugins/broken.py")
    cli("hooks", "disable", "no-rm")
    cli("hooks", "disable", "no-push", "--for", "36500d")


def audit(root):
    cli("emit", "shell_command_before", "command=rm -rf build", status=2)
    cli("hooks", "disable", "no-rm")
    cli("hooks", "enable", "no-rm")


def sessions(root):
    write(Path("notes.txt"), "Buy café.\n")
    model = ScriptedModel()
    model.script(call("read_file", path="notes.txt"), "It says to buy café.", "Hello.", "They said hello.", "Goodbye.")
    model_option = ("--model", f"{model.url}#scripted")
    cli(*model_option, typed="Read my notes\n/rename Notes\n")
    cli(*model_option, typed="Hi\n/compact\nBye\n/rename Compacted\n")
    model.script(call("run_shell_command", command="seq 2800"), "Counted.")  # Just long enough to be kept aside.
    cli(*model_option, typed="Count\n/rename Long\n")
    model.close()


def tabs(root):
    cli(typed="/tab open notes\nBuy milk\n/tab open diary\nSlept well\n")


def transports(root):
    model = ScriptedModel()
    model.script("Hello, room.")
    argv = [sys.executable, "-m", "kward_host", "transport", "run", "--model", f"{model.url}#scripted", "relay"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as transport:
        assert any("relay answered" in line for line in transport.stderr)
        transport.terminate()
    model.close()


def bundles(root):
    source = root / "source"
    action = {"type": "command", "command": "${KAIRO_PLUGIN_ROOT}/check"}
    write(source / "hooks/hooks.json", json.dumps({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [action]}]}}))
    for version in ("1.0.0", "2.0.0", "3.0.0"):
        write(source / ".kairo-plugin/plugin.json", json.dumps({"name": "careful", "version": version}))
        write(source / "check", f"""#!/bin/sh\necho '{{"decision": "block", "reason": "From {version}."}}'\n""")
        (source / "check").chmod(0o755)
        cli("bundle", "install", source)
        cli("bundle", "review", "careful")
        if version != "3.0.0":
            cli("bundle", "activate", "careful")
    shutil.rmtree(source)


def plugin_bundles(root):
    for version in (1, 2):
        ruby = f'p.hook("shell_command_before", match: {{ command: "ruby" }}) {{ |_, c| c.deny("Ruby {version}.") }}'
        python = (
            f'p.hook("shell_command_before", match={{"command": "python"}})(lambda e, c: c.deny("Python {version}."))'
        )
        write(root / "team/first.rb", f"Kward.plugin {{ |p| {ruby} }}\n")
        write(root / "team/second/plugin.py", f"import kward_host\np = kward_host.Plugin()\n{python}\n")
        for step in (("install", root / "team"), ("review", "team"), ("activate", "team")):
            cli("bundle", *step)
    shutil.rmtree(root / "team")


def ask_codex(command):
    event = {
        "session_id": "s",
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }
    cli("hook", "codex", typed=json.dumps(event))
    cli("daemon", "stop")
    shutil.rmtree(Path.home() / ".kward/host/run")


def recordings(root):
    write(root / "home/.kward/config.json", json.dumps({"kward_host": {"record": True}}))
    cli("emit", "shell_command_before", "command=rm café", status=2)
    cli("emit", "git_commit_before", "message=One")
    ask_codex("git push")
    (root / "home/.kward/config.json").unlink()  # Or the next host would delete the calls for their age.


def approvals(root):
    asks = {"id": "careful", "command": """echo '{"decision": "ask", "message": "Sure?"}'"""}
    write(root / "home/.kward/config.json", json.dumps({"hooks": {"shell_command_before": [asks]}}))
    ask_codex("make deploy")
    file = root / "home/.kward/host/approvals.json"
    stored = json.loads(file.read_text())
    for code in stored.values():  # It must outlast its minutes, and its digest covers the scratch path.
        code |= {"expires": 2.0**33, "fingerprint": "@FINGERPRINT@"}
    write(file, json.dumps(stored, indent=2))


def dependencies(root):
    registry, plugins = root / "registry", root / "home/.kward/plugins"
    registry.mkdir()
    build_gems("ruby", registry, [("kwscore", "1.5", {})])
    build_wheels(registry, [("kwscore", "1.5", {})])
    os.environ.update(PIP_NO_INDEX="1", UV_OFFLINE="1", PIP_FIND_LINKS=str(registry), UV_FIND_LINKS=str(registry))
    write(plugins / "gem/Gemfile", f'source "file://{registry}"\ngem "kwscore"\n')
    write(plugins / "gem/plugin.rb", 'require "kwscore"\nKward.plugin { |p| p.command("gem") { KWSCORE } }\n')
    body = 'import kward_host, kwscore\nkward_host.Plugin().command("wheel")(lambda: kwscore.VERSION)\n'
    write(plugins / "wheel.py", f'# /// script\n# dependencies = ["kwscore"]\n# ///\n{body}')
    cli("deps", "install")
    for folder in (registry, root / "home/.cache", root / "home/.local", root / "home/.bundle", root / "home/.gem"):
        shutil.rmtree(folder, ignore_errors=True)


def disabled_by_number(root):
    hooks = [
        f'p.hook("shell_command_before", match={{"command": "{word}"}})(lambda e, c: c.deny("{word.title()}."))\n'
        for word in ("first", "second")
    ]
    write(root / "home/.kward/plugins/guards.py", "import kward_host\np = kward_host.Plugin()\n" + "".join(hooks))
    cli("hooks", "disable", "guards.py:shell_command_before:2")


def trusted_script(root):
    write(Path("bin/check"), """#!/bin/sh\necho '{"decision": "deny", "message": "From the script."}'\n""")
    Path("bin/check").chmod(0o755)
    write(Path(".kward/hooks.json"), json.dumps({"hooks": {"git_commit_before": ["./bin/check"]}}))
    cli("hooks", "trust")


def installed_for_a_project(root):
    for client in CLIENT_FILES:
        cli("install", client, "--project")


def installed_program(root):
    for client, file in CLIENT_FILES.items():
        write(root / "home" / file, json.dumps(USERS_OWN))
        cli("install", client)
        (root / "home" / f"{file}.bak").unlink()


def record(scenario, target):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        plugin = root / "home/.kward/plugins/keeper.py"
        write(plugin, (HERE / "keeper_plugin.py").read_text())
        (root / "my work").mkdir()
        os.chdir(root / "my work")
        os.environ["HOME"] = str(root / "home")
        scenario(root)
        os.chdir(HERE)
        plugin.unlink()
        if scenario is not audit:
            shutil.rmtree(root / "home/.kward/logs", ignore_errors=True)
        copy_replacing(root, target / scenario.__name__, {value: name for name, value in placeholders(root).items()})


def main():
    target = HERE / sys.argv[1]
    target.mkdir()  # A release is recorded once.
    for name in list(os.environ):
        if name.startswith(("KWARD_", "CLAUDE_", "CODEX_")):
            del os.environ[name]
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    for scenario in (
        *(plugin_storage, trust, trusted_script, disabled, disabled_by_number, audit, sessions, tabs, transports),
        *(bundles, plugin_bundles, recordings, approvals, dependencies, installed_program, installed_for_a_project),
    ):
        record(scenario, target)


if __name__ == "__main__":
    main()
