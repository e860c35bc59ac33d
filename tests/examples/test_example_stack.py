import json

from support.world import PROJECT, SHELL, shell

EXAMPLE = PROJECT / "plugins_example"
COMMANDS = {
    "deny": [
        "rm -rf x", "rm -fr x", "rm -R x -f", "sudo /bin/rm --recursive --force x", "ls; rm  -rf x", "ls\nrm -rf x",
        "rm \\\n -rf x", "echo $(rm -rf x)", "sh -c 'rm -rf x'", "\\rm -rf x", "find . | xargs rm -rf",
        "git push -f origin main", "git -C x push origin +topic:refs/heads/master", "echo ghp_" + "a" * 36,
    ],
    "ask": ["git push --force", "git push -f origin HEAD", "git push -f origin 2>&1", "git push -f origin $B"],
    "modify": ["git push -f origin topic", "bundle exec rake"],
    "allow": ["rm -r x", "rm -f x", "terraform fmt -rf", "rm x; ls -rf", "git push origin main", "git push --follow-tags",
              'echo "rm -rf"', 'git commit -m "Explain why rm -rf went away"', "cat pytest.ini"],
}  # fmt: skip


async def test_the_example_stack_decides_as_it_says(world):
    async with world.session(plugin_dirs=[EXAMPLE], config=json.loads((EXAMPLE / "config.json").read_text())):
        session = world.host.session(PROJECT)
        for decision, commands in COMMANDS.items():
            assert {each: (await shell(session, each)).decision for each in commands} == dict.fromkeys(
                commands, decision
            )
        outcome = await session.emit(SHELL, {"command": "git push --force origin topic"})
        assert outcome.payload == {"command": "git push --force-with-lease origin topic"}
        assert [run.language for run in outcome.trace] == ["ruby", "python", "command", "python", "ruby"]
        assert (await session.run_command("stopped", "--reset")).data == {"rm -rf": 11, "force push": 2}
        assert (await session.run_command("stopped")).data == {}
    assert world.reported == ""


def test_the_guard_takes_its_branches_from_config(ruby, load_plugin):
    guard = load_plugin(
        EXAMPLE / "guard.rb", config={"plugins": {"org.example.guard": {"protected_branches": ["live"]}}}
    )
    decisions = [guard.emit(SHELL, {"command": f"git push -f origin {name}"}).decision for name in ("live", "main")]
    assert decisions == ["deny", "warn"]


def test_the_rewriter_changes_only_the_push(load_plugin):
    outcome = load_plugin(EXAMPLE / "rewrite.py").emit(SHELL, {"command": "git push -f origin a; rm -f b"})
    assert outcome.payload["command"] == "git push --force-with-lease origin a; rm -f b"
