"""The public Python members that the manual shows, in the notation of `signatures.py`."""

HOST_OPTIONS = "on_diagnostic=None, plugins=(), plugin_dirs=(), config=None, events=None, watch=False, home=..."
CONTEXT = "agent=..., frontend=..., session=..., turn=..."

# Users never construct the names on the first two lines: their constructors take internals.
EXPORTS = f"""
    HostError Frontend Access Command Effects
    Cancellation Canvas Context Decision Diagnostic Event Outcome PluginHost Result Session
    Host(*, {HOST_OPTIONS}, workspace=None)
    BlockingHost(*, {HOST_OPTIONS}, workspace=None)
    HookApp(*, token=None, workspace=".", only=(), allow_hosts=(), allow_changes=False, {HOST_OPTIONS})
    KwardCapability(session=None, *, tools={{}})
    Plugin(*, id=None, version=None, api=None)
"""
TESTING = """
    HookCrashed
    load_plugin(plugin, *more, config=None, fail_on_crash=...)
"""
REQUESTS = {
    "Approval": "event_id event payload asks",
    "Confirm": "title message default",
    "Input": "title placeholder default",
    "Notify": "message level",
    "Progress": "id message percent done",
    "Questions": "questions",
    "Select": "title message options",
}

HOST = """
    plugins commands tools actions
    session(workspace=None, *, env=None)
    async reload()
"""
SESSION = f"""
    frontend id name path messages hooks tool_map
    async emit(name, payload=None, *, {CONTEXT})
    async check_tool(name, args, *, tool_call_id=None, server_name=None, remote_name=None, cwd=None, {CONTEXT})
    async after_tool(name, args, result="", *, error=None)
    async call_tool(name, args=None)
    async run_command(name, args="", *, on_turn=None)
    async run_action(id, args=None)
    async prompt_context()
    async status(*, width=None)
    async publish(type, payload=None)
    async trust()
    async untrust()
"""
BLOCKING_HOST = HOST.replace("async ", "")
BLOCKING_SESSION = SESSION.replace("async ", "")
LOADED_PLUGIN = f"""{BLOCKING_SESSION}
    said requests diagnostics host home workspace
    answer(*answers)
    module(file)
"""
FRONTEND = """
    name
    async say(text)
    async approve(request)
    async question(request)
    async select(request)
    async confirm(request)
    async input(request)
    async progress(request)
    async notify(request)
"""
OUTCOME = """
    allowed decision message payload arguments metadata warnings context trace event_id
    to_dict()
"""
PLUGIN = """
    host
    hook(event, *, id=None, description="", order=100, match=None, failure_policy=None, recheck=False, timeout_seconds=None)
    command(name, *, description="", argument_hint="", schema=None, positionals=())
    action(name, *, description, schema={})
    tool(name, *, description, schema={})
    interactive_command(name, *, rows, fps=30, description="", argument_hint="")
    status(name, *, order=100, priority="normal")
    startup_option(name, *, description="")
    tab_type(name, *, id, title=None, singleton=None, rpc=False, transport=False, local=True, transcript_events=False, api=None, capabilities=None)
    transport(name, *, id, capabilities=None, execution_profile=None)
    footer(function)
    prompt_context(function)
    on_transcript_event(function)
    on_start(function)
    on_reload(function)
    on_shutdown(function)
"""

EVENT = """
    id name phase timestamp payload session turn workspace frontend agent metadata __getitem__
    to_dict()
"""
CTX = """
    args workspace_root session_id session_name session_path transcript ui cancellation cancelled
    turn_requests_supported
    say(message)
    result(*, message=None, data=None)
    run_action(id, args=None)
    request_turn(*, system)
    refresh_system_message()
    allow(message=None, *, metadata=None, context=None)
    deny(message=None, *, metadata=None, context=None)
    ask(message=None, *, metadata=None, context=None)
    warn(message=None, *, metadata=None, context=None)
    modify(payload=None, *, message=None, metadata=None, context=None, **fields)
    retry(message=None, *, payload=None, metadata=None, context=None)
    defer(message=None, *, payload=None, metadata=None, context=None)
"""
UI = """
    capabilities
    supported(primitive)
    question(questions)
    select(title, options, *, message=None)
    confirm(title, message=None, *, default=False)
    input(title, placeholder=None, *, default=None)
    progress(id, message, *, percent=None, done=False)
    notify(message, level="info")
"""
CANCELLATION = """
    cancelled Cancelled
    cancel()
    raise_if_cancelled()
    on_cancel(listener)
    wait(seconds=None)
"""
PLUGIN_HOST = """
    id version api_version source_path config storage logger
    secret(name, env=None)
    background(work, *, name=None, cancellation=None)
    on_cleanup(cleanup, resource=None)
    manage(cleanup, resource=None)
"""
STORAGE = """
    get(key)
    put(key, value)
    delete(key)
"""
TASK = """
    name cancellation cancelled alive complete error __await__
    cancel()
    join(timeout=None)
    result()
"""
CANVAS = """
    width height fps exited
    put(row, column, char, *styles)
    clear_frame()
    render()
    poll_key()
    on_tick(function)
    exit()
"""
TAB_HOST = f"""{PLUGIN_HOST}
    plugin_id type_id scope_key surface capabilities workspace_root client
"""
TAB_CLIENT = """
    current_provider current_model
    chat(messages, *, tools=(), provider=None, model=None, reasoning=None, max_tokens=None)
"""
TRANSPORT_HOST = f"""{PLUGIN_HOST}
    transport_id sessions plugin_chats interactions
"""
TRANSPORT_SESSIONS = "resolve(*, conversation, actor=None, workspace_root=..., name=...)"
TRANSPORT_CHATS = "resolve(*, type_id, conversation, actor=None, scope_key=...)"
TRANSPORT_SESSION = """
    id
    start_turn(input, *, attachments=(), options=None, streaming_behavior=None)
    transcript()
    answer_interaction(*, request_id, answer)
"""
TRANSPORT_TURN = """
    id
    status()
    cancel()
    events(after=0)
    subscribe(listener, after=0)
"""
