"""The commands whose job is to print a credential. No file holds its value, so no mask would know it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from kward_host import Command, Effects
from kward_host.rules._shared import Objection, by_word, quoted

_PRINTERS = by_word(
    (
        "gh auth token",
        "gh|glab auth status -t|--show-token",
        "gh auth git-credential get",
        "glab config get token",
        "git credential fill",
        "git credential-store|credential-cache|credential-osxkeychain|credential-manager|credential-libsecret get",
        "docker-credential-osxkeychain|docker-credential-desktop|docker-credential-pass get",
        "security find-generic-password|find-internet-password -w|-g",
        "security dump-keychain -d",
        "security export",
        "secret-tool lookup|search",
        "keyring get",
        "gpg|gpg2 --export-secret-keys|--export-secret-key|--export-secret-subkeys",
        "aws configure export-credentials",
        "aws configure get aws_secret_access_key|aws_session_token",
        "aws sts get-session-token|get-federation-token|assume-role|assume-role-with-web-identity",
        "aws ecr|ecr-public get-login-password|get-login|get-authorization-token",
        "aws codeartifact get-authorization-token",
        "aws eks get-token",
        "aws rds generate-db-auth-token",
        "aws iam create-access-key",
        "aws sso get-role-credentials",
        "aws secretsmanager get-secret-value|batch-get-secret-value",
        "aws ssm get-parameter|get-parameters|get-parameters-by-path --with-decryption",
        "aws-vault export",
        "gcloud auth print-access-token|print-identity-token|print-refresh-token",
        "gcloud auth application-default print-access-token",
        "gcloud secrets versions access",
        "az account get-access-token",
        "az keyvault secret show",
        "az acr credential show",
        "az storage account keys list",
        "az storage account show-connection-string",
        "az ad sp create-for-rbac",
        "kubectl|oc config view --raw|--flatten",
        "kubectl|oc create token",
        "oc whoami -t|--show-token",
        "vault|bao kv get",
        "vault|bao read",
        "vault|bao print token",
        "vault|bao token create",
        "op read",
        "op item get --reveal",
        "bw get password|item|notes|totp",
        "bw list items",
        "pass|gopass show",
        "lpass show",
        "doppler secrets get|download",
        "doppler configure get token",
        "infisical export",
        "infisical secrets get",
        "sops -d|--decrypt",
        "sops decrypt",
        "ansible-vault view",
        "rails credentials:show|credentials:fetch",
        "heroku auth:token|config|pg:credentials:url",
        "fly|flyctl auth token",
        "fly|flyctl tokens create",
        "doctl auth token",
        "wrangler auth token",
        "hf auth token",
        "uv auth token",
        "npm token create",
        "firebase login:ci",
        "pulumi config|stack --show-secrets",
        "rclone config show|dump",
    ),
    0,
)
_KUBERNETES_SECRET = re.compile(r"(?:^|,)secrets?(?:$|[,/])")
_KUBERNETES_DATA = re.compile(r"yaml|json$|.*\.data\b")


def objections(effects: Effects, allow: Sequence[str]) -> Iterator[Objection]:
    for command in effects.paced(effects.commands):
        if command.output == "used" or command.is_dry_run or not _prints_a_credential(command):
            continue
        if not command.fits(*(text for text in allow if text.startswith(f"{command.program} "))):
            safer = "Give it straight to the program that needs it, as in `TOKEN=$(...) program`."
            yield Objection.ask(f"{quoted(command)} prints a credential. {safer}", command.certain)


def _prints_a_credential(command: Command) -> bool:
    if command.fits(*_PRINTERS.get(command.program.lower(), ())):
        return True
    return (
        command.program in ("kubectl", "oc")
        and command.fits("kubectl|oc get")
        and any(map(_KUBERNETES_SECRET.search, command.operands[1:2]))
        and any(map(_KUBERNETES_DATA.match, command.values("-o|--output")))
    )
