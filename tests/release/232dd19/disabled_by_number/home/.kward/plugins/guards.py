import kward_host
p = kward_host.Plugin()
p.hook("shell_command_before", match={"command": "first"})(lambda e, c: c.deny("First."))
p.hook("shell_command_before", match={"command": "second"})(lambda e, c: c.deny("Second."))
