"""Paths are compared as the disk compares them. A hard link under the other spelling stands in for a Mac's disk."""

import os
from unicodedata import normalize

import pytest

GUARDS = {
    "path": lambda world, glob: world.python(
        f'p.hook("file_change_before", match={{"path": {glob!r}}})(lambda: "deny")'
    ),
    "writes": lambda world, glob: world.python(
        f'p.hook("tool_call_before", match={{"writes": {glob!r}}})(lambda: "deny")'
    ),
    "permission": lambda world, glob: world.config(permissions={"deny": [{"path": glob}]}),
}


async def may_write(world, path):
    async with world.session() as session:
        return (await session.check_tool("write_file", {"path": str(path), "content": ""})).allowed


@pytest.mark.parametrize("guard", GUARDS)
@pytest.mark.parametrize(
    ("name", "other"), [("plan.txt", "PLAN.TXT"), ("é", normalize("NFD", "é"))], ids=["case", "form"]
)
async def test_another_spelling_counts_only_where_it_is_the_same_file(world, guard, name, other):
    GUARDS[guard](world, name)
    path = world.write(world.work / name, "")
    if not (world.work / other).exists():
        assert await may_write(world, other)
        os.link(path, world.work / other)
    assert not await may_write(world, other)


@pytest.mark.parametrize("guard", GUARDS)
async def test_an_absolute_glob_covers_its_folder_by_both_names(world, guard):
    world.write("private/etc/hosts", "")
    (world.root / "etc").symlink_to("private/etc")
    GUARDS[guard](world, f"{world.root}/etc/**")
    allowed = [await may_write(world, world.root / path) for path in ("etc/hosts", "private/etc/hosts", "private/x")]
    assert allowed == [False, False, True]
