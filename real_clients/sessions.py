"""What hooks can do around the tools: context, prompts, extra rounds, subagents, questions and errors."""

from __future__ import annotations

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from threading import Timer

from checks import Outcome, Step
from clients import Call, Client, Shell, Use
from kward_host.base.limits import EXTRA_ROUNDS
from kward_host.foreign.known import AGENTS
from kward_host.pipeline.extra_rounds import out_of_rounds
from model import Model
from scratch import Scratch
from turns import (
    argv_for,
    connected,
    context_outcomes,
    is_stopped,
    judged,
    leaving,
    runs,
    take_events,
    take_turn,
    titled,
    unless_equal,
    witnessed_user,
)

_SECONDS = 60
_PROMPT = "the-users-prompt"
_SENT_BACK = "The witness wants more."
_GUARDED = [runs("a command runs", "inner"), is_stopped("a guard stops a command", "forbidden", "Ruby refuses")]
_TASKS = {
    "copilot": Use("task", {"name": "helper", "agent_type": "general-purpose", "description": "d", "prompt": "job"}),
    "opencode": Use("task", {"subagent_type": "general", "description": "d", "prompt": "job"}),
}


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    with witnessed_user(modules) as scratch:
        scratch.kward_host("install", client.name).check_returncode()
        yield from titled("sessions", _context(client, modules, scratch))
        yield from titled("sessions", check_turns(client, modules, scratch))


def check_turns(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    """For a witnessed user, with whatever is installed."""
    own = {"copilot": [_subagent], "opencode": [_subagent, _attachment, _error], "pi": [_codemode, _asking]}
    for part in (_denied_prompt, _rounds, *own.get(client.name, ())):
        take_events(scratch, client)
        yield from part(client, modules, scratch)


def _context(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    can_rewrite = AGENTS[client.name].can_rewrite_prompts
    model = Model(client, [leaving("plain")])
    take_turn(client, modules, scratch, model, "a draft prompt" if can_rewrite else "go")
    yield from context_outcomes(client, model)
    if can_rewrite:
        seen = set(re.findall(r"a draft\+* prompt", "".join(model.requests)))
        yield "the model gets only the rewritten prompt", unless_equal(seen, {"a draft+ prompt"})


def _denied_prompt(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    model = Model(client, [])
    with connected(client, scratch, model):
        scratch.run(*argv_for(client, modules, "an unwelcome prompt"))  # Some exit with an error.
    found = take_events(scratch, client)["turn_start"], sum("unwelcome" in request for request in model.requests)
    yield "a denied prompt reaches the hook, and not the model", unless_equal(found, (1, 0))


def _rounds(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    for title, denials in {"one deny at turn_end makes one more round": 1, "extra rounds have a limit": 9}.items():
        rounds = min(denials, EXTRA_ROUNDS)
        (scratch.home / "denials").write_text(str(denials))
        model = Model(client, [])
        _whole_turn(client, modules, scratch, model, rounds + 1)
        events = take_events(scratch, client)
        told = [_SENT_BACK in each for each in model.requests if client.offered(json.loads(each))]
        yield title, unless_equal((told, events["turn_end"]), ([False, *[True] * rounds], rounds + 1))
        yield f"turn_start fires once in {rounds + 1} rounds", unless_equal(events["turn_start"], 1)
    (scratch.home / "denials").unlink()


class _Delegating(Model):
    """It gives a job to a subagent, whose requests lack the user's prompt."""

    def __init__(self, client: Client, subagents_calls: Sequence[Call], task: Call | None = None) -> None:
        super().__init__(client, [task or _TASKS[client.name]])
        self.subagent = Model(client, subagents_calls)

    def answer(self, request: bytes) -> bytes:
        return super().answer(request) if _PROMPT.encode() in request else self.subagent.answer(request)


def _subagent(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    model = _Delegating(client, [step.call for step in _GUARDED])
    _whole_turn(client, modules, scratch, model, 1)
    yield from titled("in a subagent", judged(_GUARDED, model.subagent, scratch))
    events = {name: count for name, count in take_events(scratch, client).items() if not name.startswith("tool_")}
    wanted = ["session_create", "turn_start", "worker_job_start_after", "worker_job_ready_for_review", "turn_end"]
    yield "a subagent is a job, and no turn or session", unless_equal(events, dict.fromkeys(wanted, 1))


def _attachment(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    scratch.write({"attached.txt": "seen private-word"})
    task = Use("task", {"subagent_type": "general", "description": "d", "prompt": "job @attached.txt"})
    model = _Delegating(client, [], task)
    _whole_turn(client, modules, scratch, model, 1)
    sent = "".join(model.subagent.requests)
    is_right = "seen [hidden]" in sent and "private-word" not in sent
    yield "a file that the model attaches for a subagent is masked", None if is_right else f"it got {sent[-600:]!r}"


def _error(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    """A later call makes opencode send the error to the model again."""
    missing = Step("the error of a tool is masked", Use("read", {"filePath": "private-word"}), "[hidden]", {})
    steps = [missing, runs("a command runs after an error", "later")]
    model = Model(client, [step.call for step in steps])
    take_turn(client, modules, scratch, model)
    yield from judged(steps, model, scratch)
    yield "tool_call_error fires once", unless_equal(take_events(scratch, client)["tool_call_error"], 1)


def _codemode(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    scratch.write({"notes.txt": "private-word"})
    masked = Step("a result is masked", Shell("cat notes.txt"), "[hidden]", {})
    steps = [*_GUARDED, masked]
    scripts = [f"return await tools.bash({json.dumps(vars(step.call))})" for step in steps]
    model = Model(client, [Use("codemode", {"code": script}) for script in scripts])
    take_turn(client, modules, scratch, model, "go", "--tools", "bash,codemode")
    yield from titled("in codemode", judged(steps, model, scratch))


def _asking(client: Client, modules: Path, scratch: Scratch) -> Iterator[Outcome]:
    """In its RPC mode pi leaves dialogs to the program that started it."""
    steps = [runs("an approved call runs", "doubtful1"), is_stopped("a declined one does not", "doubtful2", "declined")]
    model, questions = Model(client, [step.call for step in steps]), []
    argv = [word for word in argv_for(client, modules) if word not in ("-p", "go")]
    with connected(client, scratch, model), _running(scratch, *argv, "--mode", "rpc") as pi:
        assert pi.stdin
        assert pi.stdout
        print(json.dumps({"type": "prompt", "message": "go"}), file=pi.stdin, flush=True)
        for said in map(json.loads, pi.stdout):
            if said["type"] == "agent_end":
                break
            if said.get("method") == "confirm":
                questions.append(said["message"])
                answer = {"type": "extension_ui_response", "id": said["id"], "confirmed": len(questions) == 1}
                print(json.dumps(answer), file=pi.stdin, flush=True)
    shown = ["Ruby is not sure." in question and "tee doubtful" in question for question in questions]
    yield "each question shows the reason and the call", unless_equal(shown, [True, True])
    yield from judged(steps, model, scratch)


def _whole_turn(client: Client, modules: Path, scratch: Scratch, model: Model, ends: int) -> None:
    """`opencode run` exits without waiting for the hooks of a turn's end, so there a server has the session."""
    if client.name != "opencode":
        take_turn(client, modules, scratch, model, _PROMPT)
        return
    argv, log = argv_for(client, modules, _PROMPT), scratch.home / "events.jsonl"
    serving = [argv[0], "serve", "--hostname", "127.0.0.1", "--port", "0"]
    with connected(client, scratch, model), _running(scratch, *serving) as server:
        assert server.stdout
        url = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
            connection.request("GET", "/event")
            news = connection.getresponse()
            scratch.run(*argv, "--attach", url).check_returncode()
            if ends > EXTRA_ROUNDS:  # Only our note to the user shows that no further round is on its way.
                is_told = any(out_of_rounds(_SENT_BACK).encode() in line for line in news)
                if not is_told:
                    raise subprocess.TimeoutExpired(serving, _SECONDS, stderr="The user was not told of the limit.")
        _wait_until(lambda: log.read_text().count('"turn_end"') >= ends)


def _wait_until(is_so: Callable[[], bool]) -> None:
    """It gives up in silence, since the check that follows tells what is missing."""
    deadline = time.monotonic() + _SECONDS / 2
    while not is_so() and time.monotonic() < deadline:
        time.sleep(0.05)


@contextmanager
def _running(scratch: Scratch, *argv: str) -> Iterator[subprocess.Popen[str]]:
    """A program that does not end by itself. It is killed at a deadline too, so that no read of it can hang."""
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, cwd=scratch.project, env=scratch.env, stdin=pipe, stdout=pipe, text=True) as process:
        deadline = Timer(_SECONDS, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()
