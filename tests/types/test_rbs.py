import subprocess
from pathlib import Path

from kward_host.ruby.interpreter import SHIM

# Each plugin has its own `host`. The others are public only so that the shim itself can call them.
KNOWN_DIFFERENCES = """
    not real: Kward::Plugin#host
    not declared: Kward::Canvas#tick
    not declared: Kward::Context#for_command
    not declared: Kward::Hooks::Decision#plain_allow?
    not declared: Kward::Hooks::Event#marshal_dump
    not declared: Kward::Hooks::Event#marshal_load
    not declared: Kward::Hooks::Event#payload?
    not declared: Kward::PluginHost#resources
    not declared: Kward::Transport::Host#ask
    not declared: Kward::Transport::Host#follow
    not declared: Kward::Transport::Host::Interactions#host
    not declared: Kward::Transport::Host::PluginChats#host
    not declared: Kward::Transport::Host::Sessions#host
"""


def test_the_signatures_that_new_writes_are_valid(world, ruby):
    world.cli("new", "a")
    world.cli("types", world.plugins / "a")
    rbs = 'require "rbs"; require "rbs/cli"; exit RBS::CLI.new(stdout: $stdout, stderr: $stderr).run(ARGV) != 1'
    argv = [ruby, "-e", rbs, "--", "-I", world.plugins / "a/sig", "validate"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    world.plugin("a/sig/wrong.rbs", "class Wrong < Kward::Absent\nend\n")
    assert subprocess.run(argv, capture_output=True).returncode != 0


def test_the_signatures_name_the_real_methods_and_keywords(ruby):
    differences = subprocess.check_output([ruby, Path(__file__).with_name("compare_signatures.rb"), SHIM], text=True)
    assert set(differences.splitlines()) == {line.strip() for line in KNOWN_DIFFERENCES.strip().splitlines()}
