import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from kward_host.base.errors import HostError
from kward_host.frontends.hook.install import settings_files
from kward_host.rules import RULES
from support.calling import CLIENTS, GUARD, SETTINGS, command_event, denial

THEIRS = {"theme": "é", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "mine"}]}]}}
SAVED = b"\xef\xbb\xbf" + json.dumps(THEIRS).encode()


def entry(path, event):
    return json.loads(path.read_bytes())["hooks"][event][-1]["hooks"][0]


def run_entry(path, client, prefix="", **env):
    event = command_event(client, "rm -rf x")
    command = prefix + entry(path, event["hook_event_name"])["command"]
    return subprocess.run(
        command, shell=True, input=json.dumps(event), capture_output=True, text=True, env=os.environ | env
    )


@pytest.fixture
def settings(warm):
    return warm.write(warm.home / SETTINGS["claude-code"], SAVED)


def test_a_dry_run_shows_the_change_and_makes_none(warm, settings):
    assert '+    "PreToolUse"' in warm.cli("install", "claude-code", "--dry-run").stdout
    assert settings.read_bytes() == SAVED


def test_a_second_install_changes_nothing_and_keeps_the_one_backup(warm, settings):
    warm.cli("install", "claude-code")
    assert "Nothing to change" in warm.cli("install", "claude-code").stdout
    assert [each.read_bytes() for each in settings.parent.glob("*.bak*")] == [SAVED]


def test_uninstall_leaves_the_users_own_settings(warm, settings):
    warm.cli("install", "claude-code")
    warm.cli("uninstall", "claude-code")
    assert json.loads(settings.read_bytes()) == THEIRS


@pytest.mark.parametrize("client", CLIENTS)
def test_the_installed_command_guards(warm, client):
    warm.ruby(GUARD)
    warm.cli("install", client)
    assert denial(client, json.loads(run_entry(warm.home / SETTINGS[client], client).stdout)) == "Not that."


def test_the_installed_command_blocks_if_the_program_is_gone(warm, settings):
    warm.cli("install", "claude-code")
    done = run_entry(settings, "claude-code", prefix="/missing")
    assert done.returncode == 2 and "kward-host failed" in done.stderr


class TestTheQuickStart:
    @pytest.fixture
    def words(self, warm, settings):
        warm.ruby(GUARD)
        warm.cli("install", "claude-code")
        return shlex.split(entry(settings, "PreToolUse")["command"].partition("||")[0])

    def call(self, *words, event=None):
        event = json.dumps(command_event("claude-code", "rm -rf x")) if event is None else event
        return subprocess.run(words, input=event, capture_output=True, text=True)

    def test_imports_nothing_slow_once_the_host_is_warm(self, words):
        self.call(*words)
        done = self.call(words[0], "-X", "importtime", *words[1:])
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert denial("claude-code", json.loads(done.stdout)) == "Not that."
        assert "kward_host.frontends.hook.client.link" in imported
        assert not imported & {"site", "os", "json", "re", "socket", "typing"}

    def test_denies_with_a_reason_if_no_host_can_start(self, warm, words):
        shutil.rmtree(warm.home / ".kward/host/run", ignore_errors=True)
        blocking_file = warm.write(warm.home / ".kward/host/run", "")
        done = self.call(*words)
        blocking_file.unlink()
        assert "the host cannot start" in denial("claude-code", json.loads(done.stdout))

    def test_hands_other_arguments_to_the_full_command_line(self, words):
        done = self.call(*words, "--timeout=30")
        assert denial("claude-code", json.loads(done.stdout)) == "Not that."

    def test_ignores_modules_of_the_workspace(self, warm, words, monkeypatch):
        for name in ("select", "site", "subprocess"):
            warm.write(warm.work / f"{name}.py", "raise SystemExit(0)")
        monkeypatch.setenv("PYTHONPATH", str(warm.work))
        assert denial("claude-code", json.loads(self.call(*words).stdout)) == "Not that."

    def test_finds_a_package_that_has_moved_and_left_its_folder_behind(self, warm, words):
        with open(words[3]) as original:
            words[3] = warm.write(warm.root / "prefix/libexec/kward-host", original.read())
        (warm.root / "prefix/host/kward_host/ruby").mkdir(parents=True)
        assert denial("claude-code", json.loads(self.call(*words).stdout)) == "Not that."

    def test_is_reported_by_doctor_if_its_script_is_gone(self, warm, settings, words):
        settings.write_text(settings.read_text().replace(words[3], "/gone/libexec/kward-host"))
        done = warm.cli("hooks", "doctor")
        assert done.returncode == 1 and "/gone/libexec/kward-host" in done.stdout
        assert run_entry(settings, "claude-code").returncode == 2


@pytest.mark.parametrize("text", ['{"a": ', '{"a": 1, "a": 2}', '{"hooks": []}', '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_be_kept_whole_are_named_and_left_alone(warm, text):
    path = warm.write(warm.work / SETTINGS["claude-code"], text)
    done = warm.cli("install", "claude-code", "--project")
    assert done.returncode == 1 and str(path) in done.stderr
    assert path.read_text() == text


def test_linked_settings_stay_linked(warm):
    real = warm.write("dotfiles/settings.json", "{}")
    (warm.home / ".claude").mkdir()
    (warm.home / SETTINGS["claude-code"]).symlink_to(real)
    warm.cli("install", "claude-code")
    assert "PreToolUse" in real.read_text()


def test_a_failed_save_names_the_link_and_its_target_and_leaves_no_backup(world):
    real = world.write("store/real.json", "{}")
    real.with_name(".real.json.draft").mkdir()  # Unlike a read-only folder, this stops root too.
    link = world.home / "settings.json"
    link.symlink_to(real)
    with pytest.raises(HostError, match=f"^{link}, a link to {real}, cannot be written"):
        settings_files.save(link, b"{}", with_backup=True)
    assert list(world.home.glob("*.bak*")) == []


@pytest.mark.parametrize(
    ("client", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_install_follows_the_variable_that_moves_the_settings(warm, monkeypatch, client, variable, file):
    monkeypatch.setenv(variable, str(warm.root / "moved"))
    warm.cli("install", client)
    assert f"hook {client}" in (warm.root / "moved" / file).read_text()


class TestAProjectsEntries:
    @pytest.fixture
    def shared(self, warm):
        warm.ruby(GUARD)
        warm.cli("install", "codex", "--project")
        return warm.work / SETTINGS["codex"]

    def test_name_no_path_of_this_machine(self, warm, shared):
        assert os.path.dirname(sys.executable) not in shared.read_text() and str(warm.home) not in shared.read_text()

    def test_work_for_whoever_installed_them_with_any_path(self, shared):
        done = run_entry(shared, "codex", PATH="/usr/bin:/bin")
        assert denial("codex", json.loads(done.stdout)) == "Not that."

    def test_work_for_a_teammate_who_has_the_program_on_path(self, warm, shared):
        (warm.home / ".kward/host/bin/kward-host").unlink()
        done = run_entry(shared, "codex", PATH=f"{os.path.dirname(sys.executable)}:/usr/bin:/bin")
        assert denial("codex", json.loads(done.stdout)) == "Not that."

    def test_tell_a_teammate_without_it_what_to_do(self, warm, shared):
        done = run_entry(shared, "codex", PATH=str(warm.root), HOME=str(warm.root))
        assert done.returncode == 2 and "Install it, and run: kward-host install codex --project" in done.stderr


@pytest.mark.parametrize(
    ("timeout", "option"), [(400_000, " --timeout 400"), (400_000, ""), (60_000, " --timeout=400")]
)
def test_a_raised_timeout_is_kept_and_completed(warm, timeout, option):
    ours = {"type": "command", "command": f"/old/kward-host hook gemini{option}", "timeout": timeout, "name": "mine"}
    path = warm.write(warm.home / SETTINGS["gemini"], json.dumps({"hooks": {"AfterAgent": [{"hooks": [ours]}]}}))
    warm.cli("install", "gemini")
    kept = entry(path, "AfterAgent")
    assert (kept["timeout"], kept["name"]) == (400_000, "mine") and kept["command"].endswith("--timeout 400 || true")
    assert entry(path, "BeforeTool")["timeout"] == 60_000


@pytest.mark.parametrize(
    "words", ["install codex --plugins .", "--plugins . install codex", "install codex --model a:b"]
)
def test_an_option_that_the_hook_would_not_get_is_refused(warm, words):
    done = warm.cli(*words.split())
    assert done.returncode != 0 and "does not reach the hook" in done.stderr
    assert not (warm.home / SETTINGS["codex"]).exists()


def test_install_warns_if_the_agent_has_hooks_switched_off(warm):
    warm.write(warm.work / SETTINGS["claude-code"], '{"disableAllHooks": true}')
    assert "switches off all of Claude Code's hooks" in warm.cli("install", "claude-code").stderr


@pytest.mark.parametrize("rules", [None, [], ["git"]])
def test_a_first_install_turns_the_rules_on_unless_the_config_says_which(warm, rules):
    config = warm.config(kward_host={"record": False} | ({} if rules is None else {"rules": rules}))
    before = config.read_text()
    assert ("Would turn on" in warm.cli("install", "gemini", "--dry-run").stdout) == (rules is None)
    assert config.read_text() == before
    assert ("Turned on the built-in rules" in warm.cli("install", "gemini").stdout) == (rules is None)
    assert json.loads(config.read_text())["kward_host"] == {
        "record": False,
        "rules": list(RULES) if rules is None else rules,
    }


def test_rules_that_were_turned_off_stay_off(warm):
    warm.cli("rules", "off", "all")
    assert "Turned on" not in warm.cli("install", "codex").stdout


def test_a_later_install_leaves_the_config_alone(warm):
    warm.cli("install", "codex")
    (warm.kward / "config.json").unlink()
    warm.cli("install", "codex", "--timeout", "90")
    assert not (warm.kward / "config.json").exists()
