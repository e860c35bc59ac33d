"""The installed JavaScript, in Node, called as its agent calls it. `real_clients/` runs the agents themselves."""

import json
import re
import shutil
import subprocess

import pytest

from kward_host.foreign.known import AGENTS
from support.calling import GUARD

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="The scripts need Node")

# Each prints the command that would run, or why none would.
CALLERS = {
    "opencode": """
        const hooks = await script.KwardHost({ directory: process.cwd() }), output = { args };
        await hooks["tool.execute.before"]({ tool: "bash", sessionID: "s", callID: "c" }, output)
          .then(() => console.log(args.command), (error) => console.log(error.message));""",
    "pi": """
        const hooks = {};
        script.default({ on: (name, hook) => (hooks[name] = hook) });
        const said = await hooks.tool_call({ toolName: "bash", input: args }, { cwd: process.cwd() });
        console.log(said?.block ? said.reason : args.command);""",
}


@pytest.fixture(params=CALLERS)
def call(warm, request):
    warm.config(kward_host={"rules": []})
    warm.cli("install", request.param)
    text = AGENTS[request.param].user_settings().read_text()

    def call(command, entry=None):
        changed = re.sub(r'\[\{"type": "command".*\}\]', lambda _: json.dumps([entry]), text) if entry else text
        warm.write("script.mjs", changed)
        head = f'import * as script from "./script.mjs"; const args = {json.dumps({"command": command})};'
        caller = warm.write("caller.mjs", head + CALLERS[request.param])
        return subprocess.run(["node", caller], capture_output=True, text=True, timeout=60, check=True).stdout.strip()

    return call


def test_it_applies_a_deny_and_a_rewrite(warm, call):
    warm.ruby(GUARD + '\np.hook("shell_command_before") { |e, ctx| ctx.modify(command: e[:command] + " é") }')
    assert [call("rm -rf x"), call("ls")] == ["Not that.", "ls é"]


@pytest.mark.parametrize(
    "command", ["/missing/kward-host", "true", "echo rubbish", "echo {}", "echo null", "sleep 100"]
)
def test_it_denies_if_we_are_missing_garbled_or_slow(call, command):
    assert call("ls", {"command": command, "timeout": 1}).startswith("The call is denied. kward-host could not check")
