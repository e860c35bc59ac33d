"""The pytest plugin."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

from kward_host import testing


@pytest.fixture
def load_plugin() -> Iterator[Callable[..., testing.LoadedPlugin]]:
    """`load_plugin(path, ..., config=...)` starts Kward plugins in a scratch home, until the test ends."""
    with ExitStack() as stack:

        def load(*arguments: Any, **options: Any) -> testing.LoadedPlugin:
            return stack.enter_context(testing.load_plugin(*arguments, **options))

        yield load
