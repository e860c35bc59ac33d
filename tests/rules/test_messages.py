"""A rule's message quotes no option's value and no substitution."""

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "uv publish --token madeup",
        "vsce publish -pmadeup",
        "gradle publish password=madeup",
        'npm publish "$(vault read madeup)"',
        'rm -rf "$(mysql -p madeup)"',
        "rm -rf /`mysql -p madeup`",
        'rm -rf "${DIR:-$(mysql -p madeup)}"',
        '"$(which -x madeup)" publish',
        "$RUN npm publish --otp madeup$REST",
        'git push -f origin "$(branch --key madeup)"',
    ],
)
async def test_no_message_has_the_value(world, command):
    world.config(kward_host={"rules": ["git", "delete", "publish"]})
    outcome = await world.emit(command=command)
    assert not outcome.allowed and "madeup" not in outcome.message
