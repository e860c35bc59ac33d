"""Programs that name their files in a way of their own."""

from __future__ import annotations

import os
import re

from kward_host.base.repository import repository_top
from kward_host.effects.programs.inline import read_code
from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.programs.outputs import some_lines
from kward_host.effects.record import joined, with_home_expanded
from kward_host.effects.unknown import UNKNOWN_OUTPUT, is_known

_PATCH_HEADER = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):[ \t]*(.*\S)", re.MULTILINE)
_DIFF_HEADER = re.compile(r"^--- ([^\t\n]++).*+\n\+\+\+ ([^\t\n]+)", re.MULTILINE)
_AWK_FILE = re.compile(r'\b(getline|printf?)\b(?:"[^"]{0,200}+"|[^;{}<>"]){0,200}+[<>]{1,2} *+"([^"]{1,255}+)"')
_SED_FILE = re.compile(r"(?:^|[;{]|/[gpI]*+)[ \t]*+[0-9$]*+([rw]) ++(\S{1,255}+)(?<!/)(?<!/g)[ \t]*+$", re.MULTILINE)


def dd(call: Invocation) -> None:
    for operand in call.operands:
        key, _, path = operand.partition("=")
        if key in ("if", "of"):
            call.touch("read" if key == "if" else "write", path)


def search(call: Invocation) -> str | None:
    """A recursive search that names no file reads the working folder, unless it is given a text."""
    if call.recursive and not (call.with_role("read") or call.has("--files")) and call.process.stdin == UNKNOWN_OUTPUT:
        call.touch("read", ".", recursive=True)
    return some_lines(call)


def sed(call: Invocation) -> None:
    """Its script may read and write files, by `r` and `w`."""
    for script in call.with_role("code"):
        for letter, path in _SED_FILE.findall(script):
            call.touch("read" if letter == "r" else "write", path)


def awk(call: Invocation) -> None:
    for program in call.with_role("code"):
        read_code(call, program, "awk")
        for word, path in _AWK_FILE.findall(program):
            call.touch("read" if word == "getline" else "write", path)
    if "inplace" in call.arguments.values("-i|--include"):
        for path in call.with_role("read"):
            call.touch("write", path)


def script(call: Invocation) -> None:
    """For a tool that takes JavaScript in an option."""
    for code in call.with_role("code"):
        read_code(call, code, "javascript")


def dotenv(call: Invocation) -> None:
    """With no file named, it shows or changes `.env`."""
    for path in call.arguments.values("-f|--file|--env-file") or [".env"]:
        call.touch("write" if call.arguments.operands[0] in ("set", "unset") else "read", path)


def ssh_options(call: Invocation) -> None:
    """`-o IdentityFile=key` is `-i key`."""
    for option in call.arguments.values("-o"):
        name, _, path = option.replace("=", " ", 1).partition(" ")
        if name.lower() == "identityfile":
            call.touch("read", with_home_expanded(path.strip(), call.record.surroundings.home), purpose="use")


def remote_shell(call: Invocation) -> None:
    """`rsync -e` names the program that reaches the other machine."""
    for command in call.arguments.values("-e|--rsh"):
        call.shell(command, stdin=UNKNOWN_OUTPUT)


def aws_parameters(call: Invocation) -> None:
    """Any parameter may be given as `file://path`."""
    for word in call.words:
        _, found, path = word.replace("fileb://", "file://").partition("file://")
        if found:
            call.touch("read", with_home_expanded(path, call.record.surroundings.home))


def git_add(call: Invocation) -> None:
    """With `--all` and no path, or with only pathspecs such as `:/` and `:!docs`, it may stage the whole work tree."""
    paths, folder = call.arguments.operands[1:], call.process.cwd
    if (paths or call.has("-A|--all")) and all(path.startswith(":") for path in paths) and is_known(folder):
        call.record.touch("read", repository_top(folder) or folder, folder, recursive=True)


def git_checkout(call: Invocation) -> None:
    """Its paths follow `--`. Without that, they are the operands that name a file."""
    before_dashes = call.arguments.end_of_options
    if before_dashes is None:
        paths = [word for word in call.operands if os.path.lexists(joined(call.process.cwd, word))]
    else:
        paths = call.arguments.operands[before_dashes:]
    for path in paths:
        call.touch("write", path, recursive=True)


def permissions(call: Invocation) -> None:
    """The first operand of `chmod` is the mode, unless that looks like an option, as `-x` does."""
    has_mode_as_option = any(re.fullmatch(r"-[rwxXst]+", word) for word in call.words)
    makes_private = call.program == "chmod" and re.fullmatch(r"0?[4-7]00|(?:go|og)-rwx?", "".join(call.operands[:1]))
    for path in call.operands if has_mode_as_option or call.has("--reference") else call.operands[1:]:
        call.touch("write", path, recursive=call.recursive, purpose="keep" if makes_private else "content")


def download(call: Invocation) -> None:
    """`curl -O` and `wget` name the file after the URL."""
    has_capital_o = call.has("-O|--remote-name")  # It asks curl for the URL's name, and gives wget another name.
    uses_the_urls_name = has_capital_o if call.program == "curl" else not has_capital_o
    if uses_the_urls_name and not call.has("--output-document|--spider"):
        for url in call.operands:
            name = re.split(r"[?#]", url.partition("://")[2] or url)[0].partition("/")[2].rpartition("/")[2]
            folder = call.value("--output-dir" if call.program == "curl" else "-P|--directory-prefix") or ""
            call.touch("write", os.path.join(folder, name or "index.html"))


def extract(call: Invocation) -> None:
    """What an archive holds is not seen. It lands in the working folder, unless an option names another."""
    if call.has("-x|--extract|--get") and not call.has("-O|--to-stdout"):
        call.touch("write", ".")


def apply_patch(call: Invocation) -> None:
    """Codex's own format."""
    previous = ""
    for kind, written in _PATCH_HEADER.findall("\n".join([*call.words, call.process.stdin])):
        path = re.sub(r"[\t\r]", "", written)  # As Codex does.
        if kind == "Move to":
            call.touch("move", previous)
        call.touch("delete" if kind == "Delete File" else "write", path)
        previous = path


def apply_diff(call: Invocation) -> None:
    """A unified diff, if it comes on standard input."""
    if UNKNOWN_OUTPUT in call.process.stdin or call.with_role("read"):
        call.record.unknown("the files that a patch changes")
    for old, new in _DIFF_HEADER.findall(call.process.stdin):
        is_deleted = new == "/dev/null"
        call.touch("delete" if is_deleted else "write", re.sub(r"^[ab]/", "", old if is_deleted else new))
