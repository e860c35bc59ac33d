import json
import subprocess
import sys
from collections import Counter

import pytest

from kward_host.foreign.fallback import UndecidedEvent
from kward_host.foreign.known import AGENTS
from kward_host.foreign.other_names import kward_event_for
from kward_host.pipeline.catalog import Catalog


def imported_by(module):
    code = f"import sys; old = set(sys.modules); import {module}; print(*set(sys.modules) - old)"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_has_the_name_under_which_it_is_listed(name):
    assert AGENTS[name].name == name


@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_a_tool_has_one_class(agent):
    names = Counter([*(each.theirs for each in agent.counterparts), *agent.readers, *agent.other_tools])
    assert [name for name, count in names.items() if count > 1] == []


def test_other_agents_event_names_lead_to_kwards():
    assert kward_event_for("PreToolUse") == kward_event_for("BeforeTool") == "tool_call_before"
    assert {kward_event_for(name) for agent in AGENTS.values() for name in agent.events} <= set(Catalog(None).known)


def test_the_list_that_every_tool_call_reads_imports_nothing():
    assert sorted(imported_by("kward_host.foreign.listed")) == [
        "kward_host",
        "kward_host.foreign",
        "kward_host.foreign.listed",
    ]


def test_the_safe_answer_needs_no_library_that_could_be_broken():
    packages = {name.partition(".")[0] for name in imported_by("kward_host.foreign.fallback")}
    assert packages - set(sys.stdlib_module_names) == {"kward_host"}


@pytest.mark.parametrize("name", AGENTS)
def test_the_safe_answer_tells_the_way_out_to_the_user_alone(name):
    said = UndecidedEvent(name, "", b"{").safe_answer("it broke.")
    reason = AGENTS[name].denial_in(said)
    assert "it broke." in reason and "hooks disable" not in reason
    assert ("hooks disable" in json.dumps(said)) == (name != "cursor")  # It has no message for the user alone.
