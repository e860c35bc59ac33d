from support.scripted_model import call
from support.talking import talking


async def test_only_the_user_is_told_how_to_switch_a_broken_guard_off(world, model):
    world.guard("false")
    model.script(call("run_shell_command", command="ls"), "I cannot.")
    async with talking(world) as talk:
        await talk.say("work")
    assert "Hook hook failed" in model.results[0] and "hooks disable" not in model.results[0]
    assert "kward-host hooks disable hook" in world.reported
