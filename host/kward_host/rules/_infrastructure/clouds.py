"""Command lines of the form `program noun... verb`, which are judged by their verb."""

from __future__ import annotations

import re
from typing import NamedTuple

from kward_host import Command, Effects
from kward_host.rules._infrastructure import stakes
from kward_host.rules._infrastructure.hosts import is_this_machine


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Family(NamedTuple):
    depth: int  # The verb is among so many operands.
    verbs: str = ""  # Those that delete here, besides the common ones.
    spares: str = ""  # Nouns and verbs after which nothing is lost here.
    stake: str = stakes.RESOURCE


_DELETES = _words("delete del destroy remove rm purge terminate drop erase wipe")
# As in `delete-bucket`, `batch-delete-image`, `delete-batch` and `deleteBucket`.
_COMPOUND = re.compile(r"(?:(?:batch|bulk|admin|force)-)?(?:delete|destroy|terminate|purge)[-_A-Z].*|.+-delete")
_SLIGHT = re.compile(r".*-(?:tags?|labels?|messages?|message-batch)|terminate-session")
# What follows one of these is a name or a value, or it is the program's own setup on this machine.
_SPARES = _words(
    """help list ls describe show get view info status create new add set put update edit cp copy upload download exec
    execute ssh login logout init open tail wait completion plugin plugins extension extensions"""
)
_HOSTING = "run deploy dev logs link unlink context auth local"
_FAMILIES = {
    "aws": Family(2, "rb schedule-key-deletion close-account deregister-image release-address", "configure"),
    "gcloud": Family(6, "", "config components auth topic emulators read call publish submit"),
    "gsutil": Family(1, "rb", stake=stakes.DATA),
    "bq": Family(1, "truncate", stake=stakes.DATA),
    "az": Family(6, "", "config cache alias bicep find tag"),
    "azd": Family(1, "down", stake=stakes.STACK),
    "doctl": Family(5, "", "auth kubeconfig"),
    "hcloud oci linode-cli linode lin vultr-cli scw civo ibmcloud openstack exo aliyun yc upctl": Family(
        5, "", "context config"
    ),
    "fly flyctl": Family(3, "unset", f"{_HOSTING} console sftp wireguard"),
    "heroku": Family(3, "unset reset", f"{_HOSTING} git buildpacks labs features"),
    "vercel vc netlify ntl render koyeb dokku cf clever scalingo northflank eas": Family(3, "unset", _HOSTING),
    "railway": Family(3, "down", _HOSTING),
    "wrangler": Family(4, "", _HOSTING),
    "firebase": Family(3, "disable", "emulators experiments target apptesting use"),
    "supabase": Family(3, "unset", "migration gen"),
    "neon neonctl pscale turso atlas xata upstash cockroach ccloud avn tiger convex modal databricks": Family(
        4, "", f"{_HOSTING} shell config sql"
    ),
    "amplify copilot eb sam": Family(2, "", "local", stakes.STACK),
    "eksctl kops kind k3d minikube clusterctl rosa argocd flux velero kapp kn istioctl": Family(
        3, "uninstall", "image cache config context addons kubectl", stakes.CLUSTER
    ),
    "s3cmd s5cmd mc mcli azcopy b2 ossutil": Family(2, "rb", "alias config", stakes.DATA),
    "rclone": Family(1, "deletefile cleanup", stake=stakes.DATA),
    "restic borg kopia duplicity pgbackrest wal-g tmutil": Family(
        2, "forget prune expire remove-older-than remove-all-but-n-full", "backup restore cache", stakes.DATA
    ),
    "vault bao consul etcdctl nomad doppler infisical op bw chamber": Family(
        3, "", "run read write configure inject", stakes.DATA
    ),
    "rabbitmqctl rabbitmqadmin nats rpk pulsar-admin confluent kafkactl celery": Family(
        3, "reset force_reset", "context profile pub publish call", stakes.DATA
    ),
    "gh glab": Family(
        2, "", "alias config cache pr mr label search browse api auth run workflow ext copilot", stakes.FORGE
    ),
}
PROGRAMS = {program: family for programs, family in _FAMILIES.items() for program in programs.split()}


def harm(command: Command, effects: Effects) -> str | None:
    family = PROGRAMS[command.program]
    if not _has_deleting_verb(command, family) or _is_emulated(command) or command.operands[-1:] == ["help"]:
        return None
    return family.stake


def _has_deleting_verb(command: Command, family: Family) -> bool:
    """A word that may be an option's value may be the verb too, but it neither spares nor takes up the depth."""
    verbs, spares = _DELETES | _words(family.verbs), _SPARES | _words(family.spares)
    sure, left = set(command.sure_operands), family.depth
    for operand in command.operands:
        for word in operand.split(":") if "/" not in operand else ():
            if word in verbs or (_COMPOUND.fullmatch(word) and not _SLIGHT.fullmatch(word)):
                return True
            if word in spares and operand in sure:
                return False
        left -= operand in sure
        if not left:
            break
    return False


def _is_emulated(command: Command) -> bool:
    endpoints = command.values("--endpoint-url|--endpoint") or [command.variables.get("AWS_ENDPOINT_URL") or ""]
    return command.has("--local") or bool(endpoints[-1] and is_this_machine(endpoints[-1]))
