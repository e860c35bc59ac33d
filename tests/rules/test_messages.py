"""A rule's message quotes no option's value, no substitution, and no operand that may be a secret."""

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
        "nuget push a.nupkg madeup7Kq2x9Zp",
        "KEY=oy2madeup7kq2x9zp; nuget push a.nupkg $KEY",
        "git push -f https://bob:ab/madeup@example.org/a.git main",
        "git push -f bob:madeup@example.org/a.git main",
        "git push -f 'https://example.org/a.git?madeup' main",
        "opencode --pure run 'the password is madeup'",
    ],
)
async def test_no_message_has_the_value(world, command):
    world.config(kward_host={"rules": ["git", "delete", "publish", "self"]})
    outcome = await world.emit(command=command)
    assert not outcome.allowed and "madeup" not in outcome.message
