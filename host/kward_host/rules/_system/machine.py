"""Shutting the machine down, and dropping its firewall, its SSH server, a user's files or the crontab."""

from __future__ import annotations

from kward_host import Command, Effects
from kward_host.rules._origins import upstream
from kward_host.rules._shared import by_word

_TABLES = "iptables|ip6tables|iptables-legacy|iptables-nft|ebtables"
_FIREWALLS = "firewalld|ufw|nftables|iptables|firewalld.service|ufw.service|nftables.service|iptables.service"
_SSH = "ssh|sshd|ssh.service|sshd.service|ssh.socket|sshd.socket"
_CRONTAB = "drops every scheduled job. Save `crontab -l`, and install an edited copy of it."
_STAKES = {
    "stops the machine, and all that runs on it. Restart only the service, or leave it to the user.": (
        "shutdown|reboot|halt|poweroff",
        "init|telinit 0|1|6",
        "systemctl|loginctl reboot|poweroff|halt|kexec|soft-reboot|suspend|hibernate|rescue|emergency",
        "launchctl reboot",
    ),
    "drops the firewall, which may expose the machine or lock you out. Change only the rule in question.": (
        f"{_TABLES} -F|--flush|-X|--delete-chain",
        "nft flush ruleset|table",
        "nft delete table",
        "ufw disable|reset",
        "pfctl -d|-F",
        f"systemctl stop|disable|mask {_FIREWALLS}",
        f"service {_FIREWALLS} stop",
        "socketfilterfw --setglobalstate off",
    ),
    "stops the SSH server, which may lock you out. Reload or restart it instead.": (
        f"systemctl stop|disable|mask {_SSH}",
        f"service {_SSH} stop",
    ),
    "deletes a user with their home folder. Lock the account, or leave the files.": (
        "userdel -r|--remove",
        "deluser --remove-home|--remove-all-files",
    ),
    _CRONTAB: ("crontab -r",),
}
_HARMLESS = ("shutdown -c|-k|--show", "reboot|halt|poweroff -w|--wtmp-only")
_STAKE_OF = {pattern: stake for stake, patterns in _STAKES.items() for pattern in patterns}
PROGRAMS = by_word(_STAKE_OF, 0)


def harm(command: Command, effects: Effects) -> str | None:
    if command.fits(*_HARMLESS):
        return None
    if command.program == "crontab" and _replaces_crontab(command, effects):
        return _CRONTAB
    return next((_STAKE_OF[pattern] for pattern in PROGRAMS[command.program] if command.fits(pattern)), None)


def _replaces_crontab(command: Command, effects: Effects) -> bool:
    """As `echo JOB | crontab -` does, when nothing has read the jobs that are there."""
    if command.has("-l|-e") or any(each.fits("crontab -l") for each in effects.commands):
        return False
    is_new_text = command.stdin_is_known or any(each.program in ("echo", "printf") for each in upstream(command))
    return "/dev/null" in command.operands or (is_new_text and command.operands[-1:] in ([], ["-"]))
