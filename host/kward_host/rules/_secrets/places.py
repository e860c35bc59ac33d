"""Which paths are secret."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from kward_host import Effects
from kward_host.rules._shared import literal

_MAC = "Library/Application Support"
# These three lists start at the home folder. All that is in one of the folders is secret.
HOME_FOLDERS = (".ssh", ".aws", ".azure", ".oci", ".config/gcloud", ".config/doctl", f"{_MAC}/doctl")
_ENCRYPTED_FOLDERS = (".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains")
HOME_FILES = (
    *""".netrc .git-credentials .config/git/credentials .pgpass .my.cnf .mylogin.cnf .boto .s3cfg .vault-token
    .kube/config .docker/config.json .config/containers/auth.json .config/helm/registry/config.json
    .config/gh/hosts.yml .config/hub .config/glab-cli/config.yml .config/rclone/rclone.conf .config/sops/age/keys.txt
    .terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json .fly/config.yml .databrickscfg
    .config/netlify/config.json .local/share/com.vercel.cli/auth.json .config/stripe/config.toml
    .wrangler/config/default.toml .config/.wrangler/config/default.toml .cache/huggingface/token
    .cache/huggingface/stored_tokens .kaggle/kaggle.json
    .npmrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .pypirc .config/pypoetry/auth.toml
    .local/share/uv/credentials/credentials.toml .gem/credentials .local/share/gem/credentials .bundle/config
    .cargo/credentials .cargo/credentials.toml .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties
    .composer/auth.json .config/composer/auth.json .nuget/NuGet/NuGet.Config .hex/hex.config
    .config/dart/pub-credentials.json .pub-cache/credentials.json
    .kward/auth.json .kward/api_keys.json .kward/anthropic_auth.json .kward/github_auth.json
    .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .gemini/.env .pi/agent/auth.json
    .cursor/auth.json .cursor/sdk/auth.json
    .local/share/opencode/auth.json .config/github-copilot/apps.json .config/github-copilot/hosts.json
    Library/Preferences/netlify/config.json Library/Preferences/helm/registry/config.json
    Library/Preferences/pnpm/rc Library/Preferences/.wrangler/config/default.toml""".split(),  # noqa: SIM905
    f"{_MAC}/pypoetry/auth.toml",
    f"{_MAC}/com.vercel.cli/auth.json",
    f"{_MAC}/glab-cli/config.yml",
    f"{_MAC}/sops/age/keys.txt",
    f"{_MAC}/dart/pub-credentials.json",
)
# Variables that move credentials, with where these then are below the variable's path.
_MOVED = {
    "AWS_SHARED_CREDENTIALS_FILE": "",
    "GOOGLE_APPLICATION_CREDENTIALS": "",
    "KUBECONFIG": "",
    "NETRC": "",
    "PGPASSFILE": "",
    "NPM_CONFIG_USERCONFIG": "",
    "KWARD_AUTH_PATH": "",
    "DOCKER_CONFIG": "/config.json",
    "GH_CONFIG_DIR": "/hosts.yml",
    "CARGO_HOME": "/credentials.toml",
    "CODEX_HOME": "/auth.json",
    "CLAUDE_CONFIG_DIR": "/.credentials.json",
}
_XDG = {"XDG_CONFIG_HOME": ".config/", "XDG_DATA_HOME": ".local/share/"}
_IN_HOME = (*(f"~/{each}/**" for each in HOME_FOLDERS + _ENCRYPTED_FOLDERS), *(f"~/{each}" for each in HOME_FILES))
_DOTENV = r"\.env(?:[._*-].*)?|.*\.env|\.dev\.vars(?:\..*)?"
_NAME = re.compile(
    rf"""{_DOTENV}|id_(?:rsa|dsa|ecdsa|ed25519).*|ssh_host_.*_key|.*\.(?:key|pem|p8|p12|pfx|ppk|jks|keystore)
    |application_default_credentials\.json|\.netrc|\.git-credentials|\.pgpass|\.pypirc""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_IN_ANY_HOME = ("**/{.ssh/**,.aws/credentials}",)
_PUBLIC = re.compile(r".*\.pub|known_hosts2?(?:\.old)?|allowed_signers")
_EXAMPLE = re.compile(r"(?:^|[._-])(?:examples?|sample|template|tmpl|tpl|dist|defaults?|schema|d\.ts)(?:$|[._-])")
_CERTIFICATE = re.compile(r"cert|chain|crt|csr|pub|bundle|dhparam|(?:^|[._-]|root)ca[._-]", re.IGNORECASE)
_KEY_BYTES = 1024 * 1024


def has_secret_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def is_dotenv(path: str) -> bool:
    return re.fullmatch(_DOTENV, os.path.basename(path), re.IGNORECASE) is not None


class Places:
    """The secret paths of one caller, under the rule's options."""

    def __init__(self, effects: Effects, paths: Sequence[str], allow: Sequence[str]) -> None:
        self.surroundings = effects.surroundings
        self.paths = paths
        self.allow = allow
        self._fits = effects.fits
        variables = self.surroundings.environment
        self.moved = [
            path + rest
            for name, rest in _MOVED.items()
            for path in variables.get(name, "").split(os.pathsep)
            if path.startswith("/") and not path.startswith("/dev/")
        ]
        for name, usual in _XDG.items():
            if (folder := variables.get(name, "")).startswith("/"):
                self.moved += [
                    os.path.join(folder, each[len(usual) :]) for each in HOME_FILES if each.startswith(usual)
                ]
        self._credentials = (*_IN_HOME, *map(literal, self.moved))
        self.listed = (*self._credentials, *paths)

    def is_allowed(self, path: str) -> bool:
        return bool(self.allow) and self._fits(path, self.allow)

    def is_added(self, path: str) -> bool:
        return bool(self.paths) and self._fits(path, self.paths)

    def is_credential(self, path: str) -> bool:
        """Whether it is the user's, and not a project's."""
        return self._fits(path, (*self._credentials, *_IN_ANY_HOME))

    def is_secret(self, path: str) -> bool:
        name = os.path.basename(path).lower()
        if self.is_allowed(path):
            return False
        if self.is_added(path):
            return True
        if _PUBLIC.fullmatch(name):
            return False
        return self.is_credential(path) or (has_secret_name(name) and _lives_up_to_its_name(path, name))


def _lives_up_to_its_name(path: str, name: str) -> bool:
    if name == "application_default_credentials.json":
        return True
    if _EXAMPLE.search(name) or name.endswith((".md", ".py", ".rb", ".go", ".rs")):
        return False
    if os.path.isdir(path):  # A virtualenv may be called .env.
        return False
    if not name.endswith((".pem", ".key")):
        return True
    start = start_of(path, _KEY_BYTES)
    if b"-----BEGIN" in start:
        return b"PRIVATE KEY" in start
    is_named_a_key = "key" in name and "pub" not in name
    return is_named_a_key or not _CERTIFICATE.search(name)


def start_of(path: str, size: int) -> bytes:
    """Nothing for what is no plain file, since a pipe would never answer."""
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return b""
