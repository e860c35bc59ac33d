"""The right values are what Codex 0.177.3 does. `real_clients/spellings.py` checks many of them against it."""

import random

import pytest

from kward_host.foreign.known import AGENTS
from kward_host.foreign.patches import read_patch
from support.calling import command_event, denial, patch, patch_event

CODEX = AGENTS["codex"]
ADD = patch("*** Add File: a", "+x")


def changed(event):
    """Each change's tool and path, in a project at /p."""
    changes = CODEX.file_changes(CODEX.tool_call(event, "/p"), "/p", {"HOME": "/home/me"})
    return [(change.name, change.arguments["path"]) for change in changes]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        (patch("*** Environment ID: local", "*** Add File: a", "+x"), ["a"]),
        (patch("*** Update File: a", "@@", " x", " *** Add File: b", " *** End Patch", "-y", "+z"), ["a"]),
        (patch("*** Add File: a", "+x", "  *** Delete File: b  "), ["a", "b"]),
        (patch("*** Add File: a"), ["a"]),
        (patch("*** Update File: a", "-x", "", "+y", "*** End of File", "", "@@ def f", "+z"), ["a"]),
        (f"<<'EOF'\n{ADD}EOF\n", ["a"]),
        (f"\n  {ADD.rstrip()}  \n\n", ["a"]),
        (ADD.replace("\n", "\r\n"), ["a"]),
    ],
)
def test_a_patch_that_codex_accepts_is_read(text, paths):
    assert [change.path for change in read_patch(text)] == paths


@pytest.mark.parametrize("text", ["", "<<EOF", patch(), patch("*** Burn File: a"), patch("*** Move to: a"), ADD[:-5]])
def test_a_broken_patch_is_an_error(text):
    with pytest.raises(ValueError, match="patch"):
        read_patch(text)


@pytest.mark.parametrize(
    ("written", "real"),
    [
        ("~/a", "~/a"),
        ("~/../keys/a", "keys/a"),
        ("ke\tys/a\rb", "keys/ab"),
        ("x/.\t./a", "a"),
        ("\t/etc/a", "etc/a"),
        (" a", " a"),
        ("a\xa0", "a"),
        ("a\x1f", "a\x1f"),
        ("a%20b", "a%20b"),
        ("//p/a", "a"),
    ],
)
def test_a_path_is_the_one_that_codex_writes(written, real):
    assert changed(patch_event(f"*** Add File: {written}", "+x")) == [("write_file", real)]


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        (f"apply_patch <<'E'\n{ADD}E", ["a"]),
        (f"cd 'my keys' && applypatch <<E\n{ADD}E\n", ["my keys/a"]),
        (f"apply_patch <<E\n{patch('*** Add File: $HOME', '+$(x)')}E", ["$HOME"]),
        (f"true; apply_patch <<E\n{patch('*** Add File: $HOME/a', '+x')}E", ["/home/me/a"]),
        (f"cd x && cd y && apply_patch <<'E'\n{ADD}E", ["x/y/a"]),
        (f"cd missing; apply_patch <<'E'\n{ADD}E", ["missing/a", "a"]),
        (f"apply_patch <<'E'\n{ADD}E\ncd x && apply_patch <<'E'\n{ADD}E", ["a", "x/a"]),
        (f"apply_patch '{ADD}'", ["a"]),
        (f"cat <<'E' | apply_patch\n{ADD}E", ["a"]),
        ('grep -n "*** Begin Patch" apply_patch.md', []),
        (f"cat > notes.md <<'E'\napply_patch <<EOF\n{ADD}EOF\nE", []),
        (f"git commit -m 'apply_patch takes {ADD}'", []),
        ("which apply_patch && apply_patch --help", []),
    ],
)
def test_a_shell_command_changes_what_its_patches_change(command, paths):
    assert [path for _, path in changed(command_event("codex", command))] == paths


@pytest.mark.parametrize("command", ["apply_patch < fix.diff", f"cd $(make where); apply_patch <<'E'\n{ADD}E"])
def test_a_patch_that_cannot_be_known_beforehand_is_refused(command):
    with pytest.raises(ValueError, match="Use the apply_patch tool"):
        changed(command_event("codex", command))


@pytest.mark.parametrize(
    "lines", [["*** Delete File: keys/a"], ["*** Update File: b", "*** Move to: x/../keys/b", "@@", "-a", "+b"]]
)
async def test_one_guarded_file_denies_the_whole_patch(world, answer, lines):
    world.python('p.hook("file_change_before", match={"paths": ["keys/**"]})(lambda e, ctx: ctx.deny("Keys."))')
    assert denial("codex", await answer("codex", patch_event("*** Add File: a", "+a", *lines))) == "Keys."


async def test_a_deleted_or_moved_file_is_among_the_deletes(world, answer):
    world.python('p.hook("file_change_before", match={"deletes": "*"})(lambda e, ctx: ctx.warn(e["path"]))')
    event = patch_event("*** Delete File: a", "*** Update File: b", "*** Move to: c", "+x", "*** Update File: d", "+x")
    assert await answer("codex", event) == {"systemMessage": "a\nb"}


async def test_a_patch_that_is_not_understood_is_denied(answer):
    assert "not understood" in denial("codex", await answer("codex", patch_event("*** Burn File: a")))


def test_a_patch_gives_back_the_changes_that_it_was_made_of():
    dice = random.Random(1)

    def lines():
        return dice.choices(["", "a", "@@", "é b", "-x", "+y", "*** End Patch"], k=dice.randint(1, 4))

    for _ in range(300):
        files = {f"d {n}/é": (lines(), lines()) for n in range(dice.randint(1, 4))}
        text = ["*** Begin Patch"]
        for path, (old, new) in files.items():
            text += [f"*** Update File: {path}", "@@ x", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        changes = read_patch(dice.choice(["\n", "\r\n"]).join([*text, "*** End Patch"]))
        found = {each.path: tuple(side.split("\n")[:-1] for side in each.edits[0].values()) for each in changes}
        assert found == files
        with pytest.raises(ValueError, match="the patch has no"):
            read_patch("\n".join(text[: dice.randint(0, len(text))]))
