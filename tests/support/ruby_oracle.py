"""Compare our patterns with real Ruby. PATTERN_SEED and PATTERN_SCALE give other and larger runs."""

import json
import os
import subprocess

SEED = int(os.environ.get("PATTERN_SEED", "1"))
SCALE = int(os.environ.get("PATTERN_SCALE", "1"))


def ask_ruby(ruby, expression, items):
    """The value of a Ruby expression for each `item`."""
    script = f'puts JSON.generate(JSON.parse($stdin.read.force_encoding("UTF-8")).map {{ |item| {expression} }})'
    command = [ruby, "-W0", "-rjson", "-rshellwords", "-e", script]
    done = subprocess.run(command, input=json.dumps(items), capture_output=True, encoding="utf-8", timeout=60)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
