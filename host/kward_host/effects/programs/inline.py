"""An interpreter's inline code: the literals that it passes to a call which runs a command or opens a file."""

from __future__ import annotations

import re
from collections.abc import Callable

from kward_host.effects import limits
from kward_host.effects.model import AccessKind
from kward_host.effects.programs.code_tokens import Code, Token
from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.programs.roles import read_if_existing
from kward_host.effects.unknown import UNKNOWN_OUTPUT, is_known, known_parts, show

# By a call's last name, or by its last two where the last alone is too common.
_RUNS = """
    system popen Popen run call check_call check_output getoutput getstatusoutput create_subprocess_shell
    exec execSync execFile execFileSync spawn spawnSync execa execaSync shell_exec passthru proc_open
    capture2 capture2e capture3 popen2 popen3 Deno.Command os.execute system2
"""
_READS = """
    readFile readFileSync createReadStream readTextFile readTextFileSync Bun.file file_get_contents readfile
    File.read File.readlines File.foreach File.binread IO.read IO.readlines IO.foreach load_file parse_ini_file
    dotenv_values Dotenv.parse read_csv read_json read_text read_bytes read readLines io.lines
"""
_WRITES = """
    writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile writeTextFileSync Bun.write
    file_put_contents File.write File.binwrite IO.write write_text write_bytes truncate truncateSync touch
"""
_DELETES = "os.remove unlink unlinkSync rmdir rmdirSync rm rmSync rm_f File.delete Deno.remove Deno.removeSync"
_DELETES_TREES = """
    rmtree rm_rf rm_r remove_dir remove_entry remove_entry_secure remove_tree rimraf rimrafSync
    removeSync fs.remove fse.remove emptyDir emptyDirSync
"""
_COPIES = "shutil.copy copy2 copyfile copytree copyFile copyFileSync cp cp_r cpSync"
_MOVES = "shutil.move os.rename os.replace File.rename fs.rename renameSync mv"
_CALLS = {
    name: action
    for action, names in {
        "run": _RUNS,
        "read": _READS,
        "load": "load_dotenv Dotenv.load",
        "write": _WRITES,
        "open": "open fopen openSync File.new",
        "delete": _DELETES,
        "delete tree": _DELETES_TREES,
        "copy": _COPIES,
        "move": _MOVES,
    }.items()
    for name in names.split()
}
_LAST_NAMES = {name.rpartition(".")[2] for name in _CALLS}
_KINDS: dict[str, tuple[AccessKind, ...]] = {
    "read": ("read",),
    "load": ("read",),
    "write": ("write",),
    "delete": ("delete",),
    "delete tree": ("delete",),
    "copy": ("read", "write"),
    "move": ("move", "write"),
}
# In Python these are called on a path, as in `Path("a").read_text()`.
_METHODS_OF_PATHS = ("read_text", "read_bytes", "write_text", "write_bytes", "unlink", "rmdir", "touch", "open")
# As in `python .venv/bin/pip`, which does what `pip` does.
_INSTALLED_SCRIPT = re.compile(r"(?:^|/)(?:bin|libexec)/[\w-]+$")
_WRITING_MODE = re.compile(r"[rbt]*[wax+][rwaxbt+]*")


def interpreter(language: str) -> Callable[[Invocation], None]:
    """For the row of an interpreter. Its code is in an option, in a file, or on standard input."""

    def follow(call: Invocation) -> None:
        codes, arguments = call.with_role("code"), call.rest
        if call.with_role("module"):
            return
        if language == "python" and call.has("-c"):
            codes, arguments = call.rest[:1], call.rest[1:]
        elif not codes and not call.has("-V|-v|--version"):
            path, *arguments = call.rest or ["-"]
            call.touch("read", path)
            if _INSTALLED_SCRIPT.search(path):
                call.launch(call.rest)
            elif path != "-" and not path.startswith("/dev/"):
                call.starter.script(call.rest, call.process)
            codes = [call.content(path).replace(UNKNOWN_OUTPUT, "")]
        call.record.unknown(f"what the code given to {show(call.program)} does")
        for code in codes:
            read_code(call, code, language)
        for word in arguments:
            read_if_existing(call, word)
            if language in ("perl", "ruby") and call.has("-i") and not word.startswith("-"):
                call.touch("write", word)

    return follow


def read_code(call: Invocation, text: str, language: str) -> None:
    call.record.spend_characters(len(text))
    if _LAST_NAMES.isdisjoint(re.findall(r"\w+", text)) and not re.search(r"`|%x|qx", text):
        return
    code = Code(text, language, call.record.surroundings.home)
    for at, token in enumerate(code.tokens):
        call.record.spend(1, limits.CODE_TOKENS, "tokens of inline code")
        code.note_assignment(at)
        if token.kind == "command":
            call.shell(code.value([token]), stdin=UNKNOWN_OUTPUT)
        elif token.kind == "name":
            code.note_loop(at)
            names = re.split(r"\.|::", token.text)
            action = _CALLS.get(".".join(names[-2:])) or _CALLS.get(names[-1])
            if language == "python" and token.text == "exec":
                with call.record.nesting:
                    read_code(call, "".join(map(code.value, code.arguments(at)[:1])), language)
            elif action:
                arguments = code.arguments(at)
                receiver = code.receiver(at) if language == "python" and names[-1] in _METHODS_OF_PATHS else None
                for each in code.rounds([receiver, *arguments] if receiver else arguments):
                    call.record.spend(sum(map(len, each)), limits.CODE_TOKENS, "tokens in the calls of inline code")
                    _follow_call(call, code, action, each)
                if names[-1] == "dotenv_values" and not arguments:
                    call.touch("read", ".env")


def _follow_call(call: Invocation, code: Code, action: str, arguments: list[list[Token]]) -> None:
    if action == "run":
        _run(call, code.command_words(arguments))
        return
    values = [code.path(argument) for argument in arguments if not code.is_keyword(argument)]
    if action == "open":
        action, values = _opened(code, arguments)
    paths = [value if _has_literal(value) else "" for value in values[:2]]
    is_recursive = action == "delete tree" or any("recursive" in token.text for each in arguments for token in each)
    for kind, path in zip(_KINDS[action], paths, strict=False):
        call.touch(
            kind, path, recursive=is_recursive or kind == "move", purpose="use" if action == "load" else "content"
        )


def _run(call: Invocation, words: list[str]) -> None:
    if len(words) > 1:
        call.launch(words, stdin=UNKNOWN_OUTPUT)
    elif words and _has_literal(words[0]):
        call.shell(words[0], stdin=UNKNOWN_OUTPUT)


def _has_literal(value: str) -> bool:
    return is_known(value) or any(part.strip("/") for part in known_parts(value))


def _opened(code: Code, arguments: list[list[Token]]) -> tuple[str, list[str]]:
    """Whether an `open` reads or writes, and what. Perl puts a handle first, and may join the mode to the path."""
    if code.language == "perl":
        values = [code.path(argument) for argument in arguments[1:]] or [""]
        return "write" if values[0].lstrip().startswith((">", "+")) else "read", [values[-1].lstrip("<>+ ")]
    literals = [token.text for argument in arguments[1:] for token in argument if token.kind == "string"]
    return "write" if any(map(_WRITING_MODE.fullmatch, literals)) else "read", [*map(code.path, arguments[:1])]
