"""Writing to a disk, formatting it, or destroying its partitions and volumes."""

from __future__ import annotations

import re

from kward_host import Command, Effects
from kward_host.rules._shared import by_word

STAKE = "destroys what a disk holds. Work on an image file, or ask the user to do it."

_DISK = re.compile(
    r"/dev/(?:(?:[shv]|xv)d[a-zX]|(?:nvme|mmcblk|r?disk|md|dm-|nbd|mtd|mtdblock|a?da)[\dNX$]"
    r"|(?:mapper|disk|md|zvol|vg\w*|[\w-]+[-_]vg)/|root\Z)"
)
_FILE_SYSTEMS = "ext2 ext3 ext4 xfs btrfs fat vfat msdos exfat ntfs f2fs hfs hfsplus apfs bcachefs jfs minix udf"
_FORMATTERS = "|".join(f"{prefix}{name}" for prefix in ("mkfs.", "newfs_") for name in _FILE_SYSTEMS.split())
# These are as good for an image file, so they count only with a disk among their words.
_ON_A_DISK = (
    f"mkfs|mke2fs|mkdosfs|mkntfs|mkswap|newfs|{_FORMATTERS}",
    "blkdiscard|shred|nwipe|pvcreate",
    "wipefs -a|--all|-o|--offset",
    "sgdisk -Z|--zap-all|-z|--zap|-o|--clear|-d|--delete|-n|--new|-l|--load-backup",
    "badblocks -w",
    "cryptsetup luksFormat|erase|luksErase|reencrypt",
    "hdparm --security-erase|--security-erase-enhanced|--trim-sector-ranges|--write-sector",
    "nvme format|sanitize|delete-ns|write-zeroes",
    "mdadm --zero-superblock|--create|-C",
    "gpt destroy|remove|create",
    "zpool create|labelclear",
)
_ALWAYS = (
    "lvremove|vgremove|pvremove|lvreduce",
    "lvm lvremove|vgremove|pvremove|lvreduce",
    "zpool destroy",
    "asr restore --erase|-erase",
)
# A snapshot or one dataset is deleted on purpose often enough to ask.
_VOLUMES = ("zfs destroy|rollback", "btrfs subvolume|subvol|sub delete|del")
_VOLUME_STAKE = "deletes a volume or a snapshot, with its data. List it first, or leave it to the user."
# These change a disk unless they are told only to list it.
_EDITORS = {
    "fdisk": "-l|--list|-x|--list-details|-s|--getsz",
    "gdisk": "-l",
    "sfdisk": "-l|--list|-d|--dump|-J|--json|-s|--show-size|-F|--list-free|-V|--verify|-g|--show-geometry",
}
_VERBS = {
    "parted": re.compile(r"mklabel|mktable|mkpart|mkfs|rm|resizepart"),
    "diskutil": re.compile(
        r"erase\w+|(?:zero|random|partition)disk|secureerase|reformat|(?:split|merge)partitions?"
        r"|delete(?:container|volume|volumegroup)?"
    ),
}
_PATTERNS = by_word((*_ON_A_DISK, *_ALWAYS, *_VOLUMES), 0)
PROGRAMS = (*_PATTERNS, *_EDITORS, *_VERBS, "dd", "tee")


def is_disk(path: str) -> bool:
    return _DISK.match(path) is not None


def harm(command: Command, effects: Effects) -> str | None:
    program = command.program
    if command.fits(*_VOLUMES):
        return _VOLUME_STAKE
    if program == "dd":  # On another machine, its paths are not among the accesses.
        return STAKE if any(word.startswith("of=") and is_disk(word[3:]) for word in command.args) else None
    if program in _EDITORS:
        changes = not command.has(_EDITORS[program])
    elif program in _VERBS:
        changes = any(_VERBS[program].fullmatch(word.lower()) for word in command.operands)
    else:
        changes = program == "tee" or command.fits(*_PATTERNS[program])
    if changes and (program == "diskutil" or command.fits(*_ALWAYS) or any(map(is_disk, command.args))):
        return STAKE
    may_be_a_disk = program not in ("tee", "shred") and not all(map(command.is_known, command.operands))
    return "may destroy what a disk holds. Write its target out." if changes and may_be_a_disk else None
