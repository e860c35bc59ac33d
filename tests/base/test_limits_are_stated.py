import re

from kward_host.base import limits
from kward_host.patterns import PATTERN_SECONDS
from support.world import PROJECT


def test_the_stated_limits_are_the_real_ones():
    table = (PROJECT / "docs/faults.md").read_text().partition("## Limits")[2]
    assert [int(number) for number in re.findall(r"\b\d+\b", table)] == [
        limits.EVENT_BYTES / limits.MIB,
        limits.JSON_ITEMS,
        limits.NESTING,
        limits.HOOK_OUTPUT_BYTES / limits.MIB,
        limits.CONFIG_BYTES / limits.MIB,
        limits.IMAGE_BYTES / limits.MIB,
        limits.TOOL_OUTPUT_BYTES / 1024,
        limits.PAGE_LINES,
        limits.PAGE_BYTES / 1024,
        limits.MODEL_ATTEMPTS,
        limits.HOOK_AGENT_REQUESTS,
        limits.KEPT_TURNS,
        limits.KEPT_TURN_EVENTS,
        PATTERN_SECONDS,
        limits.HOST_DEPTH,
        limits.ACTION_DEPTH,
        limits.ASYNC_HOOKS_RUNNING,
        limits.ASYNC_HOOKS_WAITING,
        limits.ASYNC_HOOKS_CLOSE_SECONDS,
        limits.RUBY_CALLS,
        limits.UNSAID_MESSAGES,
        limits.SHIM_OUTPUT_BYTES_PER_SECOND / limits.MIB,
        limits.SHIM_START_SECONDS,
        limits.STOP_CALLBACK_SECONDS,
        limits.LOCK_SECONDS,
        limits.STORAGE_SERVER_SECONDS,
        limits.EXIT_SECONDS,
        limits.VANISHED_FILE_SECONDS,
        limits.LONGEST_RETRY_SECONDS,
        limits.FOLLOWED_FILES,
        limits.FILES_SEARCHED_OFTEN,
        limits.WHOLE_SEARCH_SECONDS,
        limits.EDITING_SECONDS,
    ]
