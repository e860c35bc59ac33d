"""What a call may do with a secret file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from kward_host import Access, Effects
from kward_host.rules._git.process import Git, Unknown, plain_place
from kward_host.rules._secrets import staging
from kward_host.rules._secrets.places import Places, is_dotenv
from kward_host.rules._shared import Objection

_USE_IT = (
    "Let a program load it, as with `source` or `--env-file`. For its names, read an example file such as "
    ".env.example. Or ask the user for what you need."
)
_UNCOVERS = "this may stage {}, since it changes the file that ignores it. Change that in a call of its own."
_STAGES = "this stages {}, which may hold secrets. Add it to .gitignore, and commit an example file."


def objections(effects: Effects, places: Places) -> Iterator[Objection]:
    for access in effects.paced(effects.accesses):
        if access.purpose in ("use", "keep") or access.wholly_unknown:
            continue
        if "**/" in access.path and access.known and not effects.unparsed:
            continue  # A search by name, all of whose matches are listed too.
        if _touches_a_secret(access, effects, places):
            judge = _read if access.kind == "read" else _change
            yield from judge(access, effects, places)
    if any(access.purpose == "stage" and os.path.isdir(access.path) for access in effects.accesses):
        for path, command in staging.secret_files(effects, places):
            yield Objection.ask(_STAGES.format(path), command.certain)
        for path, command in staging.uncovered_secret_files(effects, places):
            yield Objection.ask(_UNCOVERS.format(path), command.certain)


def _touches_a_secret(access: Access, effects: Effects, places: Places) -> bool:
    spellings = {access.path, access.real}
    if any(map(places.is_secret, spellings)):
        return True
    # A folder that goes is not searched for secret names, or no node_modules with a test key could be deleted.
    is_folder_that_goes = access.recursive and access.kind in ("delete", "move") and not os.path.isfile(access.path)
    return is_folder_that_goes and not all(map(places.is_allowed, spellings)) and effects.meets(access, places.listed)


def _read(access: Access, effects: Effects, places: Places) -> Iterator[Objection]:
    what = f"{access.path}, which may hold secrets"
    if _lists_who_may_log_in(access) or (access.purpose == "names" and is_dotenv(access.real)):
        return
    if access.purpose == "stage":
        yield Objection.ask(_STAGES.format(access.path), access.certain)
    elif access.target is not None:
        # A credential of the user's is safe by its folder, and not by its name.
        leaves_its_place = places.is_credential(access.real) and not places.is_credential(access.target)
        if leaves_its_place or not places.is_secret(os.path.realpath(access.target)):
            safer = "Copy it only to a secret name beside it, such as .env.backup, or use it where it is."
            yield Objection.deny(f"this copies {what}, to where it is not protected. {safer}", access.certain)
    elif access.purpose != "diff" or _may_be_tracked(access.path, effects):
        yield Objection.deny(f"this may show or send {what}. {_USE_IT}", access.certain)


def _change(access: Access, effects: Effects, places: Places) -> Iterator[Objection]:
    exists = os.path.lexists(access.path) or "**/" in access.path
    is_guarded_by_place = _lists_who_may_log_in(access) or (
        access.kind != "write" and places.is_credential(access.path)
    )
    if (access.known and not exists and not is_guarded_by_place) or _copies_only_if_missing(access, effects):
        return
    safer = "Change an example file such as .env.example, or ask the user to make the change."
    yield Objection.deny(
        f"this changes {access.path}, which may hold secrets. {safer}", access.certain and access.known
    )


def _lists_who_may_log_in(access: Access) -> bool:
    """Its keys are public, but even a new one lets somebody in."""
    return os.path.basename(access.real) in ("authorized_keys", "authorized_keys2")


def _copies_only_if_missing(access: Access, effects: Effects) -> bool:
    """As in `[ -f FILE ] || cp EXAMPLE FILE`."""
    if access.purpose != "copy" or len(effects.runs("cp|mv|ln|install|rsync|scp")) != 1:
        return False
    test = rf"-[efs] (?P<file>[\w./-]{{0,200}}{re.escape(os.path.basename(access.path))})(?: \]\]?)?"
    forms = (rf"(?<!! )(?<!! \[ )(?<!! test ){test} *\|\|", rf"! (?:test |\[ )?{test} *(?:&&|[;\n]\s*then)")
    text = re.sub("[\"']", "", effects.text)
    return any(re.search(rf"{form}\s*cp \S+ (?P=file)(?![\w.-])", text) for form in forms)


def _may_be_tracked(path: str, effects: Effects) -> bool:
    if not os.path.isfile(path):
        return True
    folder, name = os.path.split(path)
    try:
        return bool(Git(effects).ask(plain_place(effects, folder), "ls-files", "--", f":(literal,icase){name}"))
    except Unknown:
        return True
