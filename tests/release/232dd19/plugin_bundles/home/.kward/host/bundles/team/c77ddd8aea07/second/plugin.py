import kward_host
p = kward_host.Plugin()
p.hook("shell_command_before", match={"command": "python"})(lambda e, c: c.deny("Python 2."))
