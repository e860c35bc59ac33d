"""Tell a plugin's tests from its code, by the names that pytest, minitest and RSpec go by."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import PurePath

_HELPERS = ("conftest.py", "test_helper.rb", "spec_helper.rb")
_TESTS = ("test_*.py", "*_test.py", "test_*.rb", "*_test.rb", "*_spec.rb")


def is_test_file(path: str | PurePath) -> bool:
    """A file of tests, or their shared set-up."""
    return holds_tests(path) or PurePath(path).name in _HELPERS


def holds_tests(path: str | PurePath) -> bool:
    name = PurePath(path).name
    return name not in _HELPERS and any(fnmatchcase(name, pattern) for pattern in _TESTS)
