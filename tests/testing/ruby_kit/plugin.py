from kward_host import Plugin

plugin = Plugin()
plugin.hook("shell_command_before", id="expand", order=1, match={"command_regex": "^ll$"})(
    lambda _, ctx: ctx.modify(command="ls -l --all")
)
