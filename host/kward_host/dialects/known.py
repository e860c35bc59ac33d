"""The one list of hook file formats."""

from kward_host.dialects.claude import ClaudeDialect
from kward_host.dialects.kward import KwardDialect
from kward_host.dialects.lxz import LxzDialect
from kward_host.dialects.protocol import Dialect

# Every host imports these, so each package imports the rest of itself only once it has a file to read.
DIALECTS: tuple[Dialect, ...] = (KwardDialect(), ClaudeDialect(), LxzDialect())
