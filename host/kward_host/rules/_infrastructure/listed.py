"""Commands that no family's verb gives away, as texts for `runs`."""

from __future__ import annotations

from kward_host import Command, Effects
from kward_host.rules._infrastructure import stakes
from kward_host.rules._shared import by_word

_DOCKER = "docker|podman|nerdctl"
_STAKES = {
    stakes.STACK: (
        "pulumi destroy|down|dn",
        "cdk|aws-cdk|cdktf|cdk8s|terraspace|alchemy destroy",
        "sst|serverless|sls|kamal remove",
        "ampx sandbox delete",
        "vagrant destroy",
    ),
    stakes.STATE: ("pulumi stack|env|state rm|remove|delete",),
    stakes.UNREVIEWED: ("pulumi up|update -y|--yes|-f|--skip-preview", "cdktf deploy|apply --auto-approve"),
    stakes.CLUSTER: (
        "helm uninstall|un|delete|del",
        "helmfile destroy|delete",
        "skaffold delete",
        "kubeadm|talosctl reset",
        "kubectl|oc apply --prune",
        "kubectl|oc replace --force",
    ),
    stakes.VOLUMES: (
        f"{_DOCKER} volume rm|remove|prune",
        f"{_DOCKER} system prune --volumes",
        f"{_DOCKER} compose down -v|--volumes|--volume",
        "docker-compose|podman-compose|sail down -v|--volumes|--volume",
        f"{_DOCKER} compose rm -v|--volumes",
        "docker-compose|podman-compose rm -v|--volumes",
        "podman system|machine reset",
        "podman machine rm",
        "colima|limactl|orb|orbctl|ddev delete",
        "lando destroy",
        "supabase stop --no-backup",
    ),
    stakes.CONTAINERS: ("podman rm -a|--all", "podman container|pod rm -a|--all"),
    stakes.RESOURCE: ("docker stack rm|remove|down", "docker service|secret rm|remove"),
    stakes.DATA: (
        "gsutil rsync -d",
        "virsh undefine --remove-all-storage|--storage",
        "virsh vol-delete|vol-wipe",
        "vault|bao secrets|auth disable",
        "gcloud storage rsync --delete-unmatched-destination-objects",
        "azcopy sync --delete-destination",
        "s3cmd sync --delete-removed",
        "mc|mcli mirror --remove",
        "kafka-topics|kafka-topics.sh|kafka-consumer-groups|kafka-consumer-groups.sh --delete",
        "kafka-delete-records|kafka-delete-records.sh",
    ),
    stakes.FORGE: ("gh repo deploy-key delete",),
    stakes.SYNC: ("gh repo sync --force",),
    stakes.PUBLIC: ("gh|glab repo edit|update --visibility=public",),
}
# These make the last operand a mirror of the first, which on this machine is only a folder.
_MIRRORS = ("aws s3 sync --delete", "s5cmd sync --delete", "rclone sync")
_STAKE_OF = {pattern: stake for stake, patterns in _STAKES.items() for pattern in patterns}
PROGRAMS = by_word([*_STAKE_OF, *_MIRRORS], 0)


def harm(command: Command, effects: Effects) -> str | None:
    for pattern in PROGRAMS[command.program]:
        if pattern in _STAKE_OF and command.fits(pattern):
            return _STAKE_OF[pattern]
        if command.fits(pattern) and _may_have_remote_target(command):
            return stakes.DATA
    if command.fits("gh|glab repo edit|update --visibility") and "public" in command.operands:
        return stakes.PUBLIC
    return None


def _may_have_remote_target(command: Command) -> bool:
    operands = command.operands
    return any(":" in word or not command.is_known(word) for word in operands[operands.index("sync") + 2 :])
