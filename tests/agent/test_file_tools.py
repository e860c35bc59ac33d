import os
import random

import pytest

from kward_host.agent.tools.built_in import built_in_tools
from kward_host.agent.tools.files import Files
from kward_host.agent.tools.outputs import page, shortened


@pytest.fixture
def tool(world):
    tools = {each.name: each for each in built_in_tools(Files(world.work), {})}

    async def run(name, **arguments):
        result = await tools[name].run(arguments)
        assert (result.status == "failed") == result.text.startswith("Error:")
        return result.text

    return run


def edits(*pairs):
    return [{"old_text": old, "new_text": new} for old, new in pairs]


@pytest.mark.parametrize("path", ["../out/a", "{out}/a", "link/a", "file", "dangling", "sub/../../out/new", "~/a"])
async def test_no_path_leads_out_of_the_workspace(world, tool, path):
    out = world.write("out/a", "theirs").parent
    for name, target in {"link": out, "file": out / "a", "dangling": out / "new"}.items():
        (world.work / name).symlink_to(target)
    path = path.format(out=out)
    for name in ("read_file", "write_file", "edit_file", "list_directory"):
        assert (
            await tool(name, path=path, content="x", edits=edits(("theirs", "x")))
            == f"Error: {path} is outside the workspace."
        )
    assert [(each.name, each.read_text()) for each in out.iterdir()] == [("a", "theirs")]


async def test_a_file_is_changed_only_as_it_was_read(world, tool):
    file = world.write(world.work / "run", "#!/bin/sh\none\n")
    (world.work / "link").symlink_to("run")
    assert await tool("write_file", path="run", content="x") == "Error: run exists. Read it first."
    await tool("read_file", path="run")
    assert await tool("edit_file", path="link", edits=edits(("one", "two"))) == (
        "Edited link: 1 replaced\n--- link\n+++ link\n@@ -1,2 +1,2 @@\n #!/bin/sh\n-one\n+two"
    )
    assert os.access(file, os.X_OK) and (world.work / "link").is_symlink()
    file.write_text("the user's own change")
    assert await tool("write_file", path="run", content="x") == "Error: run has changed. Read it first."
    assert (await tool("write_file", path="new/é.txt", content="é")).startswith("Wrote 2 bytes to new/é.txt\n")
    assert await tool("list_directory", path=".") == "link\nnew/\nrun"


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("z", "")], "does not occur"),
        ([("aa", "")], "more than once"),
        ([("ab", ""), ("bc", "")], "overlap"),
        ([], "at least 1"),
    ],
)
async def test_a_doubtful_edit_changes_nothing(world, tool, pairs, message):
    file = world.write(world.work / "a", "aaabc")
    await tool("read_file", path="a")
    assert message in await tool("edit_file", path="a", edits=edits(*pairs)) and file.read_text() == "aaabc"


async def test_files_as_people_save_them(world, tool):
    file = world.write(world.work / "a", b"\xef\xbb\xbfone\r\ntwo\r\n")
    assert await tool("read_file", path="a") == "one\r\ntwo\r\n"
    await tool("edit_file", path="a", edits=edits(("one\ntwo", "1\n2")))
    assert file.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n"
    world.write(world.work / "latin", b"caf\xe9")
    await tool("read_file", path="latin")
    assert "not UTF-8" in await tool("edit_file", path="latin", edits=edits(("caf", "x")))
    world.write(world.work / "wide", "text".encode("utf-16"))
    os.mkfifo(world.work / "pipe")
    for path, message in {
        "wide": "UTF-16",
        "pipe": "not a regular file",
        "none": "does not exist",
        "a\0": "NUL",
    }.items():
        assert message in await tool("read_file", path=path)


def test_pages_add_up_to_the_text_and_shortened_text_is_bounded():
    chance = random.Random(1)
    for _ in range(20):
        lines = [chance.choice(["", "error", "é\r", "x" * 300]) for _ in range(chance.randrange(1, 5000))]
        text, read, offset = "\n".join(lines), "", 1
        while offset:
            shown, _, note = page(text, offset, chance.choice([None, 700])).partition("\n[Lines ")
            read, offset = read + shown, note and int(note.partition("offset=")[2][:-2])
        assert read == text and len(shortened(text, is_repeat=False)) < 32_000
    assert len(page("x" * 10**6, 1, None)) < 20_000
