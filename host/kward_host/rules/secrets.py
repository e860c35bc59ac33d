"""The rule `secrets`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from kward_host import Access, Effects, Plugin
from kward_host.rules._shared import CHANGES, FILE_EVENTS, ORDER, Objection, checker

SUMMARY = "Denies reading or writing .env files, ~/.ssh, cloud credentials and private keys"
OPTIONS: dict[str, list[str]] = {"paths": [], "allow": []}

_IN_HOME = (
    "~/{.ssh,.gnupg,.aws,.azure,.oci,.config/gcloud,.config/doctl}/**",
    "~/{.kube/config,.docker/config.json,.config/gh/hosts.yml,.config/rclone/rclone.conf}",
    "~/{.netrc,.git-credentials,.pgpass,.npmrc,.pypirc,.boto,.s3cfg,.vault-token,.gem/credentials}",
    "~/{.cargo/credentials,.cargo/credentials.toml,.terraform.d/credentials.tfrc.json}",
    "~/{.claude/.credentials.json,.codex/auth.json,.gemini/oauth_creds.json,.kward/auth.json}",
)
_ANYWHERE = (
    r"**/{.env,.env.*,.env-*,.env_*,.env\*,*.env}",
    "**/id_{rsa,dsa,ecdsa,ed25519}*",
    "**/ssh_host_*_key",
    "**/*.{key,pem,p8,p12,pfx,ppk,jks,keystore}",
    "**/{.ssh/**,.aws/credentials,application_default_credentials.json}",
)
_EXAMPLE = re.compile(r"(?:^|[._-])(?:examples?|sample|template|tmpl|tpl|dist|defaults?|schema|d\.ts)(?:$|[._-])")
_CERTIFICATE = re.compile(r"cert|chain|crt|csr|pub|bundle|dhparam|(?:^|[._-]|root)ca[._-]", re.IGNORECASE)
_KEY_BYTES = 1024 * 1024


def plugin(paths: Sequence[str], allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("secrets", lambda effects: _objections(effects, paths, allow), ("read", *CHANGES))
    for event_name in FILE_EVENTS:
        rule.hook(event_name, id="secrets", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, paths: Sequence[str], allow: Sequence[str]) -> Iterator[Objection]:
    for access in effects.paced(effects.accesses):
        if _touches_a_secret(access, effects, paths, allow):
            action = "reads" if access.kind == "read" else "changes"
            safer = "Use an example file such as .env.example, or ask the user for what you need."
            yield Objection.deny(f"this {action} {access.path}, which may hold secrets. {safer}", access.certain)


def _touches_a_secret(access: Access, effects: Effects, paths: Sequence[str], allow: Sequence[str]) -> bool:
    if access.wholly_unknown:
        return False
    spellings = [path for path in {access.path, access.real} if not (allow and effects.fits(path, allow))]
    listed = (*_IN_HOME, *paths)
    if any(effects.fits(path, listed) or (effects.fits(path, _ANYWHERE) and _is_secret(path)) for path in spellings):
        return True
    # A folder that goes is not searched for the names above, or no node_modules with a test key could be deleted.
    is_folder_that_goes = access.recursive and access.kind in ("delete", "move")
    return is_folder_that_goes and bool(spellings) and effects.meets(access, listed)


def _is_secret(path: str) -> bool:
    """For a path whose name suggests it."""
    name = os.path.basename(path).lower()
    if "/.ssh/" in f"{path}/":
        return True
    if _EXAMPLE.search(name) or name.endswith((".pub", ".md", ".py", ".rb", ".go", ".rs")):
        return False
    if os.path.isdir(path):  # A virtualenv may be called .env.
        return False
    if not name.endswith((".pem", ".key")):
        return True
    start = _start_of(path)
    if b"-----BEGIN" in start:
        return b"PRIVATE KEY" in start
    is_named_a_key = "key" in name and "pub" not in name
    return is_named_a_key or not _CERTIFICATE.search(name)


def _start_of(path: str) -> bytes:
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read(_KEY_BYTES)
    except OSError:
        return b""
