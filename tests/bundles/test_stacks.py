"""A bundle of Ruby and Python plugins, from a folder or a git URL."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kward_host import HostError
from support.hook_files import activate, all_files, check, cli, plugin, run_shell, sh
from support.repositories import git
from support.world import SHELL, ran, until


def hook_line(word):
    return f'p.hook("{SHELL}", id="py")(lambda event, ctx: ctx.deny("{word}"))'


def python_guard(word, before=""):
    return f"import kward_host\n{before}\np = kward_host.Plugin()\n{hook_line(word)}\n"


RUBY_HOOK = f'Kward.plugin {{ |p| p.hook("{SHELL}", id: "rb", order: 1) {{ |_, ctx| ctx.warn(WORD) }} }}\n'


def stack(world, word="one", before=""):
    return world.write("team/guard.py", python_guard(word, before)).parent


def copy_of(world):
    [folder] = [path for path in (world.kward / "host/bundles/team").iterdir() if (path / "guard.py").exists()]
    return folder


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "-m", "change")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def repository(world):
    """Its tag v1 says "one", and its branch main says "two"."""
    folder = stack(world)
    git(folder, "init", "--initial-branch=main")
    commit(folder)
    git(folder, "tag", "--annotate", "-m", "first", "v1")
    commit(stack(world, "two"))
    return folder


def install_and_activate(world, source):
    world.cli("bundle", "install", source).check_returncode()
    for step in ("review", "activate"):
        cli("bundle", step, "team")


def installed():
    return json.loads(cli("bundle", "list", "--json"))[0]


async def test_ruby_and_python_plugins_run_once_the_bundle_is_active(world):
    world.write("team/audit/plugin.rb", f'require_relative "word"\n{RUBY_HOOK}')
    world.write("team/audit/word.rb", 'WORD = "Seen."')
    cli("bundle", "install", stack(world))
    assert not (await check(world)).trace
    activate(stack(world))
    outcome = await check(world)
    assert (ran(outcome), outcome.warnings, outcome.message, world.reported) == (["rb", "py"], ["Seen."], "one", "")


def test_install_and_review_run_none_of_the_new_code(world):
    marker = world.root / "ran"
    world.write("team/a.rb", f'File.write("{marker}", "")')
    for step in (("install", stack(world, before=f"open('{marker}', 'w')")), ("review", "team"), ("list",)):
        assert world.cli("bundle", *step).returncode == 0
    assert not marker.exists()


@pytest.mark.parametrize(
    ("files", "loaded"),
    [
        (["a.py", "b/plugin.py", "b/helper.py", "tests/a.py"], ["a.py", "b/plugin.py"]),
        (["a.py", "require_test.py"], ["a.py", "require_test.py"]),
        (["plugin.py", "lib/more.py"], ["plugin.py"]),
        (["plugins/a.py", "plugins/b/plugin.py", "script"], ["plugins/a.py", "plugins/b/plugin.py"]),
        (["hooks", "a.py", "script"], ["a.py"]),
        (["hooks", "script"], []),
    ],
)
async def test_which_files_are_plugins(world, files, loaded):
    for name in files:
        if name == "hooks":
            plugin(world, sh("true"), name="team")
        elif name == "script":
            world.write("team/script.py", "class Plugin: ...\nPlugin()\nraise SystemExit")
        else:
            world.write(f"team/{name}", python_guard("x"))
    activate(world.root / "team")
    async with world.session() as session:
        paths = sorted(hook.path for hook in session.hooks if hook.language == "python")
    assert [path.split("/bundles/team/")[1].partition("/")[2] for path in paths] == loaded
    assert "skipping" not in world.reported


def test_a_review_names_a_plugin_that_will_not_load(world):
    world.write("team/more/deep/guard.rb", RUBY_HOOK)
    assert "more/deep/guard.rb: it declares a plugin, but is not loaded" in activate(stack(world))[1]


def test_a_first_review_shows_every_line(world):
    assert "=== guard.py: added\n@@ -0,0 +1,4 @@\n+import kward_host\n" in activate(stack(world))[1]


def test_a_later_review_shows_what_changed_from_the_active_revision(world):
    world.write("team/README", "Unchanged.")
    activate(stack(world))
    lines = activate(stack(world, "two"))[1].splitlines()
    changed = [line for line in lines if line.startswith(("+", "-", "==="))]
    assert changed == ["=== guard.py: changed", f"-{hook_line('one')}", f"+{hook_line('two')}"]


def test_a_tampered_active_copy_hides_nothing_from_the_diff(world):
    activate(stack(world))
    file = copy_of(world) / "guard.py"
    file.unlink()
    file.write_text(python_guard("two"))
    assert f"+{hook_line('two')}" in activate(stack(world, "two"))[1]


def test_a_diff_is_text_and_names_what_it_does_not_show(world):
    world.write("team/model.bin", b"\0\1")
    world.write("team/odd.rb", b"# \0\x1b[2K\rhidden \xff")
    cli("bundle", "install", stack(world))
    review = cli("bundle", "review", "team")
    assert "=== model.bin: added\nNot shown" in review and r"+# \x00\x1b[2K\rhidden \xff" in review


async def test_a_watching_host_follows_activation_and_rollback(world):
    async def becomes(message):
        await until(lambda: "Reloaded" in world.reported)
        world.diagnostics.clear()
        assert (await run_shell(session)).message == message

    activate(stack(world))
    cli("bundle", "install", stack(world, "two"))
    cli("bundle", "review", "team")
    async with world.session(watch=True) as session:
        for step, message in (("activate", "two"), ("rollback", "one"), ("disable", None)):
            cli("bundle", step, "team")
            await becomes(message)


@pytest.mark.parametrize(("before", "words"), [("def", "SyntaxError"), ("import os; os._exit(3)", "ended the process")])
async def test_a_revision_that_does_not_load_is_not_activated(world, before, words):
    activate(stack(world))
    with pytest.raises(HostError, match=f"(?s)is not activated.*{words}"):
        activate(stack(world, "two", before=before))
    assert (await check(world)).message == "one"


def test_a_broken_plugin_of_the_users_own_does_not_stop_an_activation(world):
    world.write(world.kward / "plugins/mine.py", "def")
    assert "Activated" in activate(stack(world))[2]


async def test_an_update_follows_the_branch_and_asks_once(world, repository):
    install_and_activate(world, f"file://{repository}#main")
    assert "up to date" in world.cli("bundle", "update", "team").stdout
    commit(stack(world, "three"))
    declined = world.cli("bundle", "update", "team", input="n\n")
    assert declined.returncode == 1 and f"+{hook_line('three')}" in declined.stdout
    assert (await check(world)).message == "two"
    world.cli("bundle", "update", "team", input="y\n").check_returncode()
    assert (await check(world)).message == "three"


async def test_a_checkout_stands_in_for_the_active_copy(world, repository):
    install_and_activate(world, f"file://{repository}#v1")
    git(world.root, "clone", f"file://{repository}", "other-name")
    async with world.session(plugin_dirs=[world.root / "other-name"]) as session:
        assert (await run_shell(session)).message == "two" and [hook.id for hook in session.hooks] == ["py"]


def test_a_repository_of_either_hash_and_any_name_installs(world):
    folder = world.write("our guards/guard.py", python_guard("one")).parent
    git(folder, "init", "--initial-branch=main", "--object-format=sha256")
    commit(folder)
    assert "Installed our-guards" in cli("bundle", "install", f"{folder}#main")


async def test_litter_changes_no_digest(world):
    activate(stack(world))
    for name in (".DS_Store", "._guard.py", "__pycache__/guard.pyc"):
        world.write(copy_of(world) / name, "")
        world.write(f"team/{name}", "")
    assert "It is active" in cli("bundle", "install", world.root / "team") and (await check(world)).message == "one"


async def test_a_command_of_a_changed_copy_does_not_run(world):
    world.write("team/a.rb", 'Kward.plugin { |p| p.command("say") { "said" } }')
    activate(stack(world))
    async with world.session() as session:
        world.write(copy_of(world) / "new.txt", "")
        with pytest.raises(HostError, match=r"new\.txt was added"):
            await session.run_command("say")


async def test_one_file_of_a_bundle_can_be_disabled(world):
    activate(stack(world))
    cli("hooks", "disable", copy_of(world) / "guard.py")
    assert not (await check(world)).trace


async def test_a_changed_copy_is_never_loaded(world):
    activate(stack(world))
    world.write(copy_of(world) / "new.py", "")
    with pytest.raises(HostError, match=r"new\.py was added.*bundle disable team"):
        await check(world)


async def test_a_change_under_a_running_host_fails_the_bundles_hooks_alone(world):
    world.write("team/a.rb", f'WORD = "Seen."\n{RUBY_HOOK}')
    world.ruby(f'p.hook("{SHELL}", id: "mine", order: 0) {{ nil }}')
    activate(stack(world))
    async with world.session() as session:
        world.write(copy_of(world) / "new.py", "")
        outcome = await run_shell(session)
    assert [(run.id, run.failed) for run in outcome.trace] == [("mine", False), ("rb", True)] and not outcome.allowed


@pytest.mark.parametrize("revision", ["v1", "commit", "short", "main"])
async def test_a_git_url_installs_the_revision_that_it_names(world, repository, revision):
    first = git(repository, "rev-parse", "v1^{commit}")
    written = {"commit": first, "short": first[:8]}.get(revision, revision)
    install_and_activate(world, f"file://{repository}#{written}")
    assert (await check(world)).message == ("two" if revision == "main" else "one")


def test_a_branch_is_pinned_to_its_commit(world, repository):
    pinned = f"file://{repository}#{git(repository, 'rev-parse', 'main')}"
    assert pinned in cli("bundle", "install", f"file://{repository}#main") and installed()["source"] == pinned


def test_a_commit_has_the_digest_of_its_files_whatever_git_is_told(world, repository, monkeypatch):
    world.write(repository / ".gitattributes", "* filter=mine eol=crlf export-ignore\n")
    world.write(repository / "run", "#!/bin/sh\n")
    (repository / "link").symlink_to("run")
    commit(repository)
    cli("bundle", "install", repository)
    from_the_folder = installed()["installed"]["revision"]
    world.write(
        world.home / ".gitconfig", f'[filter "mine"]\nsmudge = touch {world.root}/ran\n[core]\nautocrlf = true\n'
    )
    monkeypatch.setenv("GIT_INDEX_FILE", str(world.root / "ran"))
    cli("bundle", "install", f"{repository}#main")
    assert installed()["installed"]["revision"] == from_the_folder and not (world.root / "ran").exists()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("file://{team}#", "needs a tag, a branch or a commit after it"),
        ("file://{team}#--upload-pack=x", "needs a tag"),
        ("file://{team}#main:other", "needs a tag"),
        ("file://{team}#v9", "no tag, branch or commit v9"),
        ("file://{team}-gone#v1", "cannot be fetched, so nothing has changed. git says"),
        ("{team}-gone", "is no folder"),
        ("{work}", "has no Ruby or Python plugin"),
    ],
)
def test_a_refused_source_names_its_cause_and_changes_nothing(world, repository, source, words):
    activate(repository)
    before = all_files(world)
    with pytest.raises(HostError, match=words):
        cli("bundle", "install", source.format(team=repository, work=world.work))
    assert all_files(world) == before


def test_a_commit_with_a_link_out_of_it_is_refused_by_its_url(world, repository):
    (repository / "link").symlink_to("../outside")
    commit(repository)
    with pytest.raises(HostError, match="team#main: link is a link out of the bundle"):
        cli("bundle", "install", f"file://{repository}#main")


async def test_a_submodule_is_left_out_and_the_review_says_so(world, repository):
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},shared")
    git(repository, "commit", "-m", "submodule")
    install_and_activate(world, f"file://{repository}#main")
    assert "shared: it is a submodule" in world.cli("bundle", "review", "team").stderr
    assert (await check(world)).message == "two"


@pytest.mark.parametrize("url", ["file://{team}", "{team}.git", "{team}.bundle"])
def test_a_url_alone_follows_the_default_branch(world, repository, url):
    git(repository, "checkout", "-b", "stable", "v1")
    git(repository, "clone", "--bare", ".", "../team.git")
    git(repository, "bundle", "create", "../team.bundle", "--all")
    cli("bundle", "install", url.format(team=repository))
    assert installed()["source"].endswith(f"#{git(repository, 'rev-parse', 'stable')}")


def test_a_url_alone_is_fetched_from_a_server_that_refuses_a_shallow_fetch(world, repository):
    git(repository, "update-server-info")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=world.root)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            cli("bundle", "install", f"http://127.0.0.1:{server.server_port}/team/.git")
        finally:
            server.shutdown()
    assert installed()["source"].endswith(f"#{git(repository, 'rev-parse', 'main')}")


def test_a_url_alone_is_refused_if_there_is_no_default_branch(world, repository):
    git(repository, "symbolic-ref", "HEAD", "refs/heads/gone")
    with pytest.raises(HostError, match="has no default branch"):
        cli("bundle", "install", f"file://{repository}")


def test_doctor_does_not_offer_a_rule_that_an_active_bundle_turns_on(world):
    world.config(kward_host={"rules": ["self"]})
    activate(world.write("team/config.json", json.dumps({"kward_host": {"rules": ["git"]}})).parent)
    offered = world.cli("hooks", "doctor").stdout.partition("kward-host rules on ")[2].splitlines()[0].split()
    assert "secrets" in offered and "git" not in offered


def test_a_token_in_a_url_is_neither_shown_nor_kept(world, repository):
    world.write(
        world.home / ".gitconfig", f'[url "file://{world.root}/"]\ninsteadOf = https://me:secret@git.invalid/\n'
    )
    said = cli("bundle", "install", "https://me:secret@git.invalid/team#v1")
    with pytest.raises(HostError) as refusal:
        cli("bundle", "install", "https://me:secret@git.invalid/gone#v1")
    assert "secret" not in said + str(refusal.value) + (world.kward / "host/bundles.json").read_text()


def test_without_git_the_error_says_so(world, repository, monkeypatch):
    monkeypatch.setenv("PATH", str(world.work))
    assert not shutil.which("git")
    with pytest.raises(HostError, match="git cannot be started"):
        cli("bundle", "install", f"file://{repository}#v1")
