"""The former home of `codex_patches`."""

from kward_host.foreign.codex_patches import read_patch as read_patch
