"""The right values are what Gemini CLI 0.72.0 does. `real_clients/spellings.py` checks many of them against it."""

import pytest

from kward_host.foreign import gemini_paths
from kward_host.foreign.known import AGENTS
from support.calling import tool_event


@pytest.fixture
def path_of(tmp_path):
    root = tmp_path.resolve()
    for name in ("locked/a.txt", "%6cocked/b.txt", "@types/c.txt", "one/twin.txt", "two/twin.txt"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).touch()

    def path_of(tool, written, old_string="old"):
        event = tool_event("gemini", tool, file_path=written.format(root=root), old_string=old_string)
        return AGENTS["gemini"].tool_call(event, str(root)).arguments["path"]

    return path_of


@pytest.mark.parametrize("tool", ["write_file", "read_file", "replace"])
@pytest.mark.parametrize(
    ("written", "real"),
    [
        ("@locked/a.txt", "locked/a.txt"),
        ("@/locked/a.txt", "locked/a.txt"),
        ("@types/new.txt", "@types/new.txt"),
        ("%6cocked/a.txt", "locked/a.txt"),
        ("{root}/locked%2Fa.txt", "locked/a.txt"),
        ("x/%2e%2e/locked/a.txt", "locked/a.txt"),
        ("%6cocked/100%.txt", "%6cocked/100%.txt"),
        ("%6cocked/%ff.txt", "%6cocked/%ff.txt"),
        ("loc\0ked/a.txt", "locked/a.txt"),
        ("~/new.txt", "~/new.txt"),
    ],
)
def test_a_path_is_the_one_that_gemini_uses(path_of, tool, written, real):
    assert path_of(tool, written) == real


@pytest.mark.parametrize("written", ["a.txt", "@a.txt", "ked/a.txt"])
def test_an_edit_finds_a_file_by_the_end_of_its_path(path_of, written):
    assert path_of("replace", written) == "locked/a.txt"


def test_an_edit_decodes_what_it_has_found_a_second_time(path_of):
    assert path_of("replace", "%256cocked/b.txt") == "locked/b.txt"


def test_a_write_and_an_edit_that_creates_search_for_nothing(path_of):
    assert path_of("write_file", "a.txt") == path_of("replace", "a.txt", old_string="") == "a.txt"


def test_a_name_that_several_files_have_is_refused(path_of):
    with pytest.raises(ValueError, match="Give its whole path"):
        path_of("replace", "twin.txt")


def test_a_search_that_is_cut_short_is_refused(path_of, monkeypatch):
    monkeypatch.setattr(gemini_paths, "SEARCHED_FOLDERS", 2)
    with pytest.raises(ValueError, match="Give its whole path"):
        path_of("replace", "a.txt")
