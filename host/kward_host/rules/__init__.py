"""The built-in rules. Each is an ordinary Python plugin, made by its module's `plugin`, and uses only the public API.

A module states what it does in `SUMMARY`, and its options, with their defaults, in `OPTIONS`. `KINDS` says what an
option's entries are: `names`, `paths`, `commands`, or `commands and paths`. The last is the default, but for `paths`.
"""

from kward_host.rules import database, delete, git, infrastructure, publish, secrets, self_protection, system, undo

RULES = {
    "git": git,
    "delete": delete,
    "secrets": secrets,
    "database": database,
    "infrastructure": infrastructure,
    "system": system,
    "publish": publish,
    "self": self_protection,
    "undo": undo,
}
