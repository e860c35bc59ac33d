"""Run git in a test's repository."""

import subprocess


def git(folder, *words):
    """Returns the output, without the white space around it."""
    command = ["git", "-c", "user.name=x", "-c", "user.email=x@example.org", *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()
