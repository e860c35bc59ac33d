"""`hooks disable` and `observe` stay with the hook that was meant, although default ids count other files' hooks."""

import json

import pytest

from support.world import SHELL, ran

HOOKS = [f'p.hook("{SHELL}", match={{"command": "{word}"}})(lambda e, ctx: ctx.deny())' for word in ("drop", "curl")]
SECOND = f"team.py:{SHELL}:2"
OTHER = 'p.hook("turn_end")(lambda: None)'


@pytest.fixture
def denied(world):
    world.python("\n".join(HOOKS), "team.py")

    async def denied():
        return [command for command in ("drop", "curl") if not await world.emit(command=command)]

    return denied


async def test_a_disabled_hook_stays_the_one_that_is_off(world, denied):
    world.cli("hooks", "disable", SECOND)
    other = world.python(OTHER)
    assert await denied() == ["drop"]
    assert ran(await world.emit(command="drop")) == [SECOND]
    other.unlink()
    world.cli("rules", "on", "git")
    assert await denied() == ["drop"]


@pytest.mark.parametrize("name", [SECOND, f"team.py:{SHELL}:3"])
async def test_it_is_enabled_by_the_id_that_it_had_or_has(world, denied, name):
    world.cli("hooks", "disable", SECOND)
    world.python(OTHER)
    assert world.cli("hooks", "enable", name).returncode == 0
    assert await denied() == ["drop", "curl"]


async def test_a_hook_that_is_added_to_the_same_file_never_moves_the_switch(world, denied):
    world.cli("hooks", "disable", SECOND)
    world.python("\n".join([HOOKS[0].replace("drop", "new"), *HOOKS]), "team.py")
    assert "drop" in await denied()


async def test_an_observed_hook_stays_the_one_that_is_observed(world, denied):
    world.config(kward_host={"observe": [SECOND]})
    assert await denied() == ["drop"]
    world.python(OTHER)
    assert await denied() == ["drop"]
    states = {hook["id"]: hook["state"] for hook in json.loads(world.cli("hooks", "list", "--json").stdout)}
    assert (states[SECOND], states[f"team.py:{SHELL}:3"]) == ("on", "observed")


async def test_an_id_that_is_listed_anew_means_the_hook_that_has_it_then(world, denied):
    world.config(kward_host={"observe": [SECOND]})
    await denied()
    world.config()
    world.python(OTHER)
    await denied()
    world.config(kward_host={"observe": [SECOND]})
    assert await denied() == ["curl"]


async def test_plugins_of_one_file_name_are_told_apart(world):
    world.python(HOOKS[0], "b/plugin.py")
    world.cli("hooks", "disable", f"plugin.py:{SHELL}:1")
    world.python(HOOKS[1], "a/plugin.py")
    assert await world.emit(command="drop") and not await world.emit(command="curl")


async def test_a_disabled_entry_stays_off_when_another_comes_before_it(world):
    noisy, guard = ({"command": f"""echo '{{"decision": "deny", "message": "{word}"}}'"""} for word in ("a", "b"))
    world.config(hooks={SHELL: [noisy]})
    world.cli("hooks", "disable", f"config:{SHELL}:1")
    world.config(hooks={SHELL: [guard | {"order": 200}, noisy]})
    assert (await world.emit()).message == "b"
