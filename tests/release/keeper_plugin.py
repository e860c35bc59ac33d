"""The user's plugin: a release stores things through it, and the tests read them back through it."""

from kward_host import Plugin

VALUES = {"count": 3, "text": "café ☕\n", "nested": {"list": [1.5, True, None], "big": 2**53 + 1}}

plugin = Plugin(id="com.example.keeper", version="1.0.0", api=1)


@plugin.hook("shell_command_before", id="no-rm")
def no_rm(event, ctx):
    return ctx.deny("Not that.") if event["command"].startswith("rm ") else None


@plugin.hook("shell_command_before", id="no-push")
def no_push(event, ctx):
    return ctx.deny("No pushing.") if event["command"] == "git push" else None


@plugin.command("remember")
def remember():
    for key, value in VALUES.items():
        plugin.host.storage.put(key, value)


@plugin.command("recall")
def recall(key, ctx):
    return ctx.result(data=plugin.host.storage.get(key))


@plugin.tab_type("notes", id="com.example.notes", singleton="global")
@plugin.tab_type("diary", id="com.example.diary")
class Notes:
    def __init__(self, host, descriptor):
        self.storage = host.storage
        self.descriptor = descriptor

    def messages(self):
        return self.storage.get("messages") or []

    def submit(self, input):
        previous = self.descriptor.get("last")
        self.descriptor["last"] = input
        self.storage.put("messages", [*self.messages(), {"role": "user", "content": input}])
        return f"Saved after {previous}."


@plugin.transport("relay", id="com.example.relay")
class Relay:
    """Stores a value, a claim and a conversation with one turn."""

    def __init__(self, host):
        self.host = host

    def start(self):
        self.host.storage.put("offset", 42)
        self.host.storage.claim("message-1")
        session = self.host.sessions.resolve(conversation="room", actor={"id": "me"})
        session.start_turn("Hello").subscribe(self.hear)

    def hear(self, event):
        if event.type == "turnFinished":
            self.host.logger.info("relay answered")

    def stop(self):
        pass
