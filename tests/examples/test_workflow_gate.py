"""The example workflow gate, driven as Claude Code drives it."""

import json

import pytest

from support.world import PROJECT, SHELL

FLOW = {"task": "login", "steps": ["plan", "build"], "protected": ["*.lock", "db/*"]}


class Claude:
    def __init__(self, world):
        self.world = world
        self.flow = world.write(world.work / ".kward/workflow.json", json.dumps(FLOW))
        self.state = world.kward / "plugin_state/org.example.workflow/state.json"

    def send(self, name, **fields):
        event = {"session_id": "one", "cwd": str(self.world.work), "hook_event_name": name, **fields}
        done = self.world.cli("hook", "claude-code", input=json.dumps(event))
        assert done.returncode == 0
        answer = json.loads(done.stdout)
        return answer | answer.pop("hookSpecificOutput", {})

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self, text):
        return self.send("Stop", last_assistant_message=text, stop_hook_active=False)

    def refusal(self, tool, **arguments):
        answer = self.send("PreToolUse", tool_name=tool, tool_input=arguments)
        assert answer == {} or answer["permissionDecision"] == "deny"
        return answer.get("permissionDecisionReason", "")

    def bash(self, command):
        return self.refusal("Bash", command=command)

    def write(self, path):
        return self.refusal("Write", file_path=str(self.world.work / path), content="x")


@pytest.fixture
def gate(world):
    world.plugin("gate.py", (PROJECT / "docs/examples/gate.py").read_bytes())


@pytest.fixture
def claude(world, gate, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(world.work))
    yield Claude(world)
    world.cli("daemon", "stop")


def test_each_step_is_approved_before_a_push(claude):
    assert "step 1 of 2 (plan) is active" in claude.start()["additionalContext"]
    claude.stop("DONE")
    assert "(build) is active" in claude.prompt("APPROVE")["additionalContext"]
    claude.stop("DONE")
    assert "until every step is approved" in claude.bash("make && git -C x push")
    assert "every step is approved" in claude.prompt("approve")["additionalContext"]
    assert claude.bash("git push") == ""


def test_only_the_word_alone_approves_and_only_a_step_that_waits(claude):
    assert "nothing to approve" in claude.prompt("approve")["additionalContext"]
    claude.stop("DONE")
    assert claude.prompt("approve of this?") == {}


def test_an_agent_that_stops_early_is_sent_back_three_times(claude):
    assert claude.stop("Which database?") == {}
    assert [claude.stop("Some of it.").get("decision") for _ in range(4)] == ["block"] * 3 + [None]


def test_a_blocked_step_is_retried(claude):
    assert "is blocked" in claude.stop("BLOCKED: no network")["systemMessage"]
    assert "(plan) is active" in claude.prompt("retry")["additionalContext"]


def test_a_step_that_waits_allows_no_edits_until_it_is_rejected(claude):
    assert "is waiting" in claude.stop("Here it is.\n**DONE**")["systemMessage"]
    assert "(plan) is waiting" in claude.start("compact")["additionalContext"]
    assert "No edits now" in claude.write("a.py")
    assert "(plan) is active" in claude.prompt("Reject: too long")["additionalContext"]


def test_approvals_hold_only_for_their_task(claude):
    claude.flow.write_text(json.dumps(FLOW | {"steps": ["plan"]}))
    claude.stop("DONE")
    claude.prompt("approve")
    assert claude.stop("Pushed.") == {}
    claude.flow.write_text(json.dumps(FLOW | {"steps": ["plan"], "task": "logout"}))
    assert "(plan) is active" in claude.bash("git push")


def test_protected_files_and_the_gates_own_cannot_be_written(claude, world):
    (world.work / "link").symlink_to(".kward")
    assert claude.write("src/a.py") == ""
    assert "is protected" in claude.write("src/../db/new/1.sql")
    for path in ("link/workflow.json", claude.state, world.plugins / "gate.py", ".claude/settings.local.json"):
        assert "part of the gate" in claude.write(path)


def test_a_broken_state_denies_a_push(claude):
    claude.stop("DONE")
    claude.state.write_text(claude.state.read_text().replace("waiting", "wating"))
    assert "saved state is broken" in claude.bash("git push")
    claude.state.write_text("{")
    assert "state.json" in claude.bash("git push")


def test_a_broken_workflow_denies_edits_and_pushes_only(claude):
    claude.flow.write_text('{"steps": ["plan"], "protect": ["db/*"]}')
    assert "workflow.json is broken" in claude.write("db/1.sql")
    claude.flow.write_text("{")
    assert "workflow.json is broken" in claude.bash("git push")
    assert claude.bash("ls") == ""


def test_at_other_events_a_broken_workflow_is_shown_and_audited(claude, world):
    claude.flow.write_text("{")
    for answer in (claude.start(), claude.prompt("approve"), claude.stop("Some of it.")):
        assert "workflow.json is broken" in answer["systemMessage"]
        assert "decision" not in answer
    assert "workflow.json is broken" in json.dumps([line for line in world.audit if "turn_end" in json.dumps(line)])


def test_with_no_workflow_the_gate_does_nothing(claude):
    claude.flow.unlink()
    assert claude.bash("git push") == claude.write("db/1.sql") == ""
    assert claude.start() == claude.prompt("approve") == claude.stop("Some of it.") == {}


SHELL_LINES = {
    "until every step is approved": [
        "git push",
        "make&&git push -u origin x",
        'git -C "my work" -c a=b --no-pager push',
        'git -C "$(pwd)" push',
        "ls\nA=1 /usr/bin/git \\\n push>out",
        "(cd x; git merge topic)",
        "bash -lc 'git push'",
        'git commit -m "$(git push)"',
        "echo `git push`",
        "cat <<EOF\nit's\nEOF\ngit push",
        "# don't\ngit push # won't",
        "gh pr create --fill",
        "gh -R a/b pr merge 1",
        "glab mr create",
        "az repos pr update --id 1",
    ],
    "part of the gate": ["rm -r .kward", "echo {} > ~/.kward/plugin_state/org.example.workflow/state.json"],
    "may change a protected file": ['echo "open uv.lock'],
    "for the user only": [
        "kward-host emit turn_start input=approve",
        "python -m kward_host hooks disable workflow-shell",
    ],
    "is protected": [
        "echo x >>uv.lock",
        "rm -r db",
        "cd db && sed -i s/a/b/ 1.sql",
        "f=a/b.lock; rm $f",
        'echo "open; rm uv.lock',
    ],
    None: [
        "git status 2>&1",
        "git stash push",
        "git merge-base a b",
        "git merge --abort",
        'git commit -m "Explain git push"',
        "git log --grep push",
        'grep "git push" notes.txt',
        "cp uv.lock /tmp/copy",
        "cat .kward/workflow.json",
        "gh pr view 1",
        "cat uv.lock > /dev/null",
        "echo '' ' ' \"it's\"",
    ],
}


async def test_how_shell_lines_are_read(world, gate):
    """In one process, since there are many."""
    Claude(world)
    async with world.session() as session:
        for reason, lines in SHELL_LINES.items():
            for line in lines:
                outcome = await session.emit(SHELL, {"command": line})
                assert outcome.allowed == (reason is None), line
                assert reason is None or reason in outcome.message, line
