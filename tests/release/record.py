"""Record what a release offers and stores, in a new folder named after its version. See README.md."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import kward_host
from release.help_pages import read_help_pages
from release.stored_files import CLIENT_FILES, HERE, USERS_OWN, copy_replacing, placeholders
from support.scripted_model import ScriptedModel, call


def cli(*words, typed="", python=sys.executable, status=0):
    done = subprocess.run([python, "-m", "kward_host", *map(str, words)], input=typed, capture_output=True, text=True)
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


def installed_program(root, python=sys.executable):
    for client, file in CLIENT_FILES.items():
        write(root / "home" / file, json.dumps(USERS_OWN))
        cli("install", client, python=python)
        (root / "home" / f"{file}.bak").unlink()


def installed_module(root):
    """Entries name the module when no `kward-host` stands beside Python."""
    (root / "python").symlink_to(sys.executable)
    installed_program(root, root / "python")
    (root / "python").unlink()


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
        paths = {value: placeholder for placeholder, value in placeholders(root).items()}
        copy_replacing(root, target / scenario.__name__, {str(root / "python"): "@PYTHON@"} | paths)


def main():
    target = HERE / kward_host.__version__
    target.mkdir()  # A release is recorded once.
    for name in list(os.environ):
        if name.startswith(("KWARD_", "CLAUDE_", "CODEX_")):
            del os.environ[name]
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    stores = (plugin_storage, trust, disabled, audit, sessions, tabs, transports, bundles)
    for scenario in (*stores, installed_program, installed_module):
        record(scenario, target)
    pages = [f"{json.dumps(command)}: {json.dumps(page)}" for command, page in read_help_pages().items()]
    write(target / "commands.json", "{\n" + ",\n".join(pages) + "\n}\n")


if __name__ == "__main__":
    main()
