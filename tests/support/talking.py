"""Take turns with our agent, and keep what hooks and observers hear."""

from contextlib import asynccontextmanager

from kward_host import Plugin
from kward_host.agent.conversation import Conversation
from kward_host.agent.prompt import Prompt, TurnOptions
from kward_host.pipeline.catalog import KWARD_EVENTS


class Recorder:
    """`heard` has hook events by their names, and transcript events with a T in front."""

    def __init__(self):
        self.heard, self.events, self.plugin = [], [], Plugin()
        for event in KWARD_EVENTS:
            self.plugin.hook(event.name, order=0)(self.hook)
        self.plugin.on_transcript_event(self.observe)

    async def hook(self, event):
        self.heard.append(event.name)
        self.events.append(event)

    async def observe(self, event):
        self.heard.append(f"T {event.type}")

    def payloads(self, name):
        return [event.payload for event in self.events if event.name == name]


class Talk(Conversation):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.shown = []

    async def say(self, text="go", **options):
        return await self.turn(Prompt(text), lambda *event: self.shown.append(event), TurnOptions(**options))

    @property
    def roles(self):
        return [message["role"] for message in self.transcript.messages]


@asynccontextmanager
async def talking(world, frontend=None, **options):
    async with world.session(frontend, **options) as session:
        yield Talk(session)
