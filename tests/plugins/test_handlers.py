import asyncio
import gc

import pytest

from kward_host import HostError
from support.world import Listener, until


class User(Listener):
    """Answers from a list. With none left, it never answers."""

    def __init__(self, *answers):
        super().__init__()
        self.answers, self.requests = list(answers), []

    async def select(self, request):
        self.requests.append(request)
        return self.answers.pop(0) if self.answers else await asyncio.Event().wait()

    confirm = input = question = select

    async def notify(self, request):
        self.requests.append(request)


async def test_a_command_sees_its_session_and_says_in_order(world, either):
    either(
        """p.command("go") do |args, ctx|
             [args, ctx.workspace_root, ctx.session_id, ctx.session_path, ctx.transcript.messages[0][:content], nil].each { ctx.say(_1) }
             nil
           end""",
        """
        @p.command("go")
        def go(args, ctx):
            for each in args, ctx.workspace_root, ctx.session_id, ctx.session_path, ctx.transcript.messages[0]["content"], None:
                ctx.say(each)
        """,
    )
    async with world.session() as session:
        session.id, session.path = "s", world.root
        session.messages = [{"role": "system", "content": "hidden"}, {"role": "user", "content": "hi"}]
        assert await session.run_command("go", " 'raw ") is None
        assert session.frontend.said == [" 'raw ", str(world.work), "s", str(world.root), "hi", ""]


async def test_wrong_arguments_never_reach_a_handler_and_its_error_names_its_line(world, either):
    path = either(
        'p.action("go", description: "d", schema: { properties: { n: { type: :integer } } }) { |a, c| c.result(data: [1 / a["n"]]) }',
        'p.action("go", description="d", schema={"properties": {"n": {"type": "integer"}}})(lambda a, c: c.result(data=[1 // a["n"]]))',
    )
    async with world.session() as session:
        assert (await session.run_action("a/go", {"n": 1})).data == [1]
        with pytest.raises(HostError, match=r"^Plugin action a/go argument n must be integer$"):
            await session.run_action("a/go", {"n": "1"})
        with pytest.raises(HostError, match=rf"^Plugin action a/go failed: .*ZeroDivisionError at {path}:2"):
            await session.run_action("a/go", {"n": 0})
        with pytest.raises(HostError, match="Did you mean a/go"):
            await session.run_action("a/og")


async def test_a_tool_goes_through_the_hooks_and_the_policy(world, either):
    either('p.tool("t", description: "d") { |a| a.fetch("x") }', 'p.tool("t", description="d")(lambda a: a["x"])')
    world.ruby(
        """
        p.hook("tool_call_before") { |e, ctx| { "deny" => :deny, "ask" => :ask, "a" => ctx.modify(arguments: { x: "b" }) }[e[:arguments]["x"]] }
        %w[tool_call_after tool_call_error].each { |name| p.hook(name) { |e, ctx| ctx.say("#{e.phase} #{e[:content]}") } }
        """,
        "hooks.rb",
    )
    async with world.session() as session:
        texts = [await session.call_tool("t", {"x": x}) for x in ("a", "deny", "ask")]
        assert texts == ["b", "Declined: tool call denied: t", "Declined: tool call approval denied: t"]
        with pytest.raises(HostError, match="KeyError"):
            await session.call_tool("t")
        assert session.frontend.said == ["after b", "error "]
        world.config(permissions={"enabled": True})
        await world.host.reload()
        assert await session.call_tool("t", {"x": "c"}) == "Declined: tool execution denied by user: t"


async def test_the_ui_asks_what_the_frontend_can_and_fails_closed_otherwise(world, either):
    either(
        """p.command("go") do |_, ctx|
             ui = ctx.ui
             options = [{ label: "A", description: "a" }, { label: "B", description: "b" }]
             ui.progress("id", "Half", percent: 50.0); ui.notify("Note", :error)
             answers = [ui.select("T", ["x", { label: "Y", value: 2 }]), ui.confirm("Sure?", default: true), ui.input("T")]
             ctx.result(data: [*answers, ui.question([{ question: "Q", header: "H", options: }]), ui.supported?(:input)])
           end""",
        """
        @p.command("go")
        def go(_, ctx):
            ui = ctx.ui
            options = [{"label": "A", "description": "a"}, {"label": "B", "description": "b"}]
            ui.progress("id", "Half", percent=50.0); ui.notify("Note", "error")
            answers = [ui.select("T", ["x", {"label": "Y", "value": 2}]), ui.confirm("Sure?", default=True), ui.input("T")]
            return ctx.result(data=[*answers, ui.question([{"question": "Q", "header": "H", "options": options}]), ui.supported("input")])
        """,
    )
    picked = [{"question": "Q", "answer": "B"}]
    async with world.session() as session:
        assert (await session.run_command("go")).data == [None, False, None, None, False]
        assert session.frontend.said == ["Half (50%)", "Note"]
        user = session.frontend = User("Y", True, "typed", picked, "neither")
        assert (await session.run_command("go")).data == ["2", True, "typed", picked, True]
        assert [type(request).__name__ for request in user.requests] == [
            "Notify",
            "Select",
            "Confirm",
            "Input",
            "Questions",
        ]
        with pytest.raises(HostError, match="unknown selection"):
            await session.run_command("go")


async def test_a_command_that_waits_holds_up_no_hook_and_hears_of_its_cancellation(world, either):
    either(
        """p.hook("x") { |_, ctx| ctx.warn(ctx.ui.confirm("From a hook?")) }
           p.command("go") do |_, ctx|
             ctx.cancellation.on_cancel { File.write("told", "") }
             ctx.ui.input("Name")
           rescue Kward::Cancellation::CancelledError
             File.write("raised", "")
           end""",
        """
        p.hook("x")(lambda _, ctx: ctx.warn(ctx.ui.confirm("From a hook?")))
        @p.command("go")
        def go(_, ctx):
            ctx.cancellation.on_cancel(lambda: open("told", "w").close())
            try:
                ctx.ui.input("Name")
            except kward_host.Cancellation.Cancelled:
                open("raised", "w").close()
        """,
    )
    async with world.session(user := User()) as session:
        command = asyncio.create_task(session.run_command("go"))
        await until(lambda: user.requests)
        assert (await session.emit("x")).message == "false"
        command.cancel()
        with pytest.raises(asyncio.CancelledError):
            await command
        await until(lambda: (world.work / "told").exists() and (world.work / "raised").exists())
    assert len(user.requests) == 1


async def test_a_kept_ctx_can_say_later_and_no_more(world):
    world.ruby("""
        kept = nil
        p.command("keep") { |_, ctx| kept = ctx; nil }
        p.command("use") { Thread.new { kept.say("late") }.join; [kept.ui.confirm("?"), kept.turn_requests_supported?].inspect }
    """)
    async with world.session() as other:
        first = world.host.session()
        user = first.frontend = User(True)
        await first.run_command("keep")
        assert (await other.run_command("use")).message == "[false, false]"
        await until(lambda: user.said == ["late"])
        del first
        gc.collect()
        with pytest.raises(HostError, match="has ended"):
            await other.run_command("use")
        assert world.reported == "late"


async def test_a_turn_starts_only_after_its_command_succeeds(world, either):
    either(
        'p.command("go") { |text, ctx| ctx.request_turn(system: text); 1 / (text.size - 4) }',
        'p.command("go")(lambda text, ctx: ctx.request_turn(system=text) or 1 // (len(text) - 4))',
    )
    turns = []

    async def on_turn(system):
        turns.append(system)

    async with world.session() as session:
        await session.run_command("go", "Be brief", on_turn=on_turn)
        for text, options, cause in (
            ("fail", on_turn, "Zero"),
            ("x" * 65537, on_turn, "65536"),
            ("ok", None, "unavailable"),
        ):
            with pytest.raises(HostError, match=cause):
                await session.run_command("go", text, on_turn=options)
    assert turns == ["Be brief"]


async def test_context_status_and_observers_survive_one_that_fails_or_hangs(world, either):
    world.config(kward_host={"hook_timeout_seconds": 1})
    world.ruby("p.prompt_context { exit }; p.footer { sleep }; p.on_transcript_event { raise 'broke' }", "0.rb")
    either(
        """seen = []
           p.on_transcript_event { |event| seen << event.payload[:delta] }
           p.prompt_context { seen.join }
           p.status("wide", priority: :low) { { text: " 日本\\n語 ", tooltip: "tip" } }
           p.status("first", order: 1) { 1 }""",
        """
        seen = []
        p.on_transcript_event(lambda event: seen.append(event.payload["delta"]))
        p.prompt_context(lambda: "".join(seen))
        p.status("wide", priority="low")(lambda: {"text": " 日本\\n語 ", "tooltip": "tip"})
        p.status("first", order=1)(lambda: 1)
        """,
    )
    async with world.session() as session:
        assert await session.prompt_context() is None
        for delta in "ab":
            await session.publish("assistant_delta", {"delta": delta})
        assert await session.prompt_context() == "ab"
        status = await session.status(width=11)
        assert (status.text, status.segments[1].id, status.segments[1].tooltip) == ("1 · 日本 語", "a/wide", "tip")
        assert (await session.status(width=10)).text == "1"
    assert all(cause in world.reported for cause in ("prompt context error", "legacy/0 error: timed out", "broke"))


@pytest.mark.parametrize(
    ("in_ruby", "in_python", "cause"),
    [
        ('p.command("a b") {}', 'p.command("a b")(print)', "command name is invalid: a b"),
        ('p.command("a")', 'p.command("a")', "requires a handler"),
        ('p.tool("a", description: " ") {}', 'p.tool("a", description=" ")(print)', "requires a description"),
        ('p.status("a", priority: :top) {}', 'p.status("a", priority="top")(print)', "priority: top"),
        ('p.tab_type("a", id: "a", api: 1) {}', 'p.tab_type("a", id="a", api=1)(print)', "required together"),
        (
            'p.transport("a", id: "a", capabilities: { streaming: :x }) {}',
            'p.transport("a", id="a", capabilities={"streaming": "x"})(print)',
            "unsupported streaming mode: x",
        ),
        ('p.startup_option("a") {}', 'p.startup_option("a")(print)', "Write it as --name"),
    ],
)
async def test_a_wrong_declaration_skips_the_file_and_names_its_line(world, either, in_ruby, in_python, cause):
    path = either(in_ruby, in_python)
    async with world.session():
        assert not world.host.plugins
    assert world.reported.startswith(f"{path}:2: skipping") and cause in world.reported


async def test_a_repeated_or_reserved_name_is_skipped_alone(world, either):
    world.ruby('p.interactive_command("a", rows: 1) {}; p.tab_type("t", id: "same") {}', "0.rb")
    either(
        '%w[a hooks b].each { |n| p.command(n) {} }; p.tool("read_file", description: "d") {}; p.tab_type("u", id: "same") {}',
        '[p.command(n)(print) for n in ("a", "hooks", "b")]; p.tool("read_file", description="d")(print); p.tab_type("u", id="same")(print)',
    )
    async with world.session():
        assert (list(world.host.commands), list(world.host.tools)) == (["b"], [])
    assert [("duplicate" in each.message, "reserved" in each.message) for each in world.diagnostics] == [
        (True, False), (False, True), (False, True), (True, False),
    ]  # fmt: skip


async def test_registering_after_the_load_is_never_silent(world, either):
    either('p.on_start { p.hook("x") { :deny } }', 'p.on_start(lambda: p.hook("x")(lambda: "deny"))')
    outcome = await world.emit("x")
    assert outcome.decision == "deny" or "not in force" in world.reported
