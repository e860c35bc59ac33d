"""Turns shell text into `syntax`.

The parser's grouping of a line cannot be trusted. It hangs a redirection on all of `a && b`, takes the words after one
for its targets, and may run two lines together. So each line is flattened, and grouped again by its operators.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from tree_sitter import Node

from kward_host.effects import limits
from kward_host.effects.shell import syntax
from kward_host.effects.shell.parse_words import WordParser
from kward_host.effects.shell.respell import HERE_TEXT, NEGATION, READ_WRITE, respell
from kward_host.effects.shell.syntax import Assignment, Redirection, Text, Word
from kward_host.effects.shell.tree import parse_tree
from kward_host.effects.shell.zsh import Forms

_FLATTENED = frozenset(
    {"list", "pipeline", "redirected_statement", "negated_command", "command", "command_name", "concatenation"}
    | {"declaration_command", "unset_command", "variable_assignments", "file_redirect", "do_group", "ERROR"}
)
_COMPOUND = frozenset(
    {"subshell", "compound_statement", "if_statement", "while_statement", "for_statement", "c_style_for_statement"}
    | {"case_statement", "function_definition", "test_command"}
)
_REDIRECTIONS = frozenset({"<", ">", ">>", "&>", "&>>", "<&", ">&", ">|"})
_JOINERS = frozenset({"&&", "||", "|", "|&"})
# Keywords end a command too. They are loose in the list only around a body, or where the parser has given up.
_ENDS = frozenset({";", "&", ";;", ";&", ";;&", "do", "done", "then", "else", "fi", "if", "while", "{", "}", "(", ")"})
_ASSIGNMENT = re.compile(r"(?P<name>[A-Za-z_]\w*)(?P<plus>\+?)=(?P<value>.*)")
_NEGATION = NEGATION.encode()
# It stands for the program that the parser wants in `x=1 >f`.
_NO_PROGRAM = "\U0010ff88".encode()
_PREFIXES = frozenset({"variable_assignment", "file_redirect"})
_COMMAND_END = re.compile(rb"[ \t]*+(?:[;|)\n]|&(?!>))")
_CHANGED_BY_ARITHMETIC = re.compile(r"\b(\w++)\s*+(?:[-+*/%]?=(?!=)|\+\+|--)|(?:\+\+|--)\s*+(\w+)")

# A command, and the operator that stands before it in its line.
_Link = tuple[str, list[Node]]


def parse(text: str, clock: limits.Clock, zsh: Forms | None = None) -> tuple[syntax.Node, bool]:
    """The text's syntax, and whether all of it was understood. If not, it holds what could be. Raises PastLimit."""
    source = respell(text, clock, zsh).encode(errors="replace") + b"\n"
    root = parse_tree(source, clock)
    if root.has_error and (ends := sorted(set(_ends_without_program(root, source, clock)))):
        pieces = (source[start:end] for start, end in pairwise([0, *ends, len(source)]))
        source = (b" " + _NO_PROGRAM).join(pieces)
        root = parse_tree(source, clock)
    parser = _StatementParser(source, clock)
    script = parser.block(root.children)
    return script, not (root.has_error or parser.words.misread)


def _ends_without_program(root: Node, source: bytes, clock: limits.Clock) -> Iterator[int]:
    """Where each command ends that has only assignments and redirections."""
    pending = [root]
    while pending:
        clock.tick()
        children = pending.pop().children
        pending += children
        kinds: set[str] = set()
        for child in children:
            kinds = kinds | {child.type} if child.type in _PREFIXES else set()
            if kinds == _PREFIXES and _COMMAND_END.match(source, end := _end_before_error(child)):
                yield end


def _end_before_error(node: Node) -> int:
    """Lacking a program, the parser may pull the next command into the last word."""
    end = node.end_byte
    while node.type in ("file_redirect", "variable_assignment", "concatenation") and node.has_error:
        children = node.children
        sound = list(takewhile(lambda child: not child.has_error, children))
        if not sound or len(sound) == len(children):
            break
        node = children[len(sound)]
        end = sound[-1].end_byte if node.type == "ERROR" else end
    return end


class _StatementParser:
    def __init__(self, source: bytes, clock: limits.Clock) -> None:
        self.words = WordParser(source, self.block, clock)
        self._clock = clock
        self._source = source
        self._depth = 0
        self._tokens = 0

    def block(self, nodes: Iterable[Node]) -> syntax.Node:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise limits.too_deep()
        steps = []
        for line, in_background in self._lines(nodes):
            step = self._and_or(line)
            steps.append(syntax.Subshell(step) if in_background else step)
        self._depth -= 1
        return steps[0] if len(steps) == 1 else syntax.Sequence(steps)

    def _lines(self, nodes: Iterable[Node]) -> Iterator[tuple[list[_Link], bool]]:
        """Each list of pipelines, and whether `&` ends it."""
        line: list[_Link] = [("", [])]
        for node in self._flatten(nodes):
            kind, command = node.type, line[-1][1]
            if kind in _JOINERS:
                line.append((kind, []))
                continue
            if command and (kind in _ENDS or self._source.find(b"\n", command[-1].end_byte, node.start_byte) >= 0):
                yield line, kind == "&"
                line = [("", [])]
            if kind not in _ENDS:
                line[-1][1].append(node)
        if line != [("", [])]:
            yield line, False

    def _flatten(self, nodes: Iterable[Node]) -> Iterator[Node]:
        pending = list(nodes)[::-1]
        while pending:
            node = pending.pop()
            if node.type in _FLATTENED:
                pending += node.children[::-1]
                continue
            self._clock.tick()
            self._tokens += 1
            if self._tokens > limits.TOKENS:
                raise limits.too_many_tokens()
            if not node.is_missing:
                yield node

    def _and_or(self, line: list[_Link]) -> syntax.Node:
        pipelines: list[tuple[str, list[list[Node]]]] = []
        for operator, command in line:
            if operator in ("|", "|&"):
                pipelines[-1][1].append(command)
            else:
                pipelines.append((operator, [command]))
        (_, first), *rest = [(operator, self._pipeline(commands)) for operator, commands in pipelines]
        return syntax.AndOr(first, rest) if rest else first

    def _pipeline(self, commands: list[list[Node]]) -> syntax.Node:
        is_negated = False
        while len(commands) > 1 and commands[0] and self._source.startswith(_NEGATION, commands[0][0].start_byte):
            is_negated, commands = not is_negated, commands[1:]
        stages = [self._command([node for node in command if node.type != "!"]) for command in commands]
        pipeline = stages[0] if len(stages) == 1 else syntax.Pipeline(stages)
        return syntax.Not(pipeline) if is_negated else pipeline

    def _command(self, nodes: list[Node]) -> syntax.Node:
        simple = syntax.Simple([], [], [])
        compounds: list[syntax.Node] = []
        word: Word = []  # The one that a touching node continues.
        descriptor, awaits_target, end = "", False, -1
        for node in nodes:
            kind = node.type
            if kind == "word" and self._source[node.start_byte : node.end_byte] == _NO_PROGRAM:
                continue
            if kind == "file_descriptor":
                descriptor = self.words.text(node)
            elif kind in _REDIRECTIONS:
                word, awaits_target = [], True
                simple.redirections.append(Redirection(descriptor, kind, word))
                descriptor = ""
            elif kind in _COMPOUND:
                compounds.append(self._compound(node))
            elif kind == "variable_assignment" and (not simple.words or _declares(simple.words[0])):
                simple.assignments.append(self._assignment(node))
                values = simple.assignments[-1].values
                word, end = (values[-1] if values else []), node.end_byte
            else:
                if not awaits_target and node.start_byte != end:
                    word = []
                    simple.words.append(word)
                for piece in node.children if kind == "variable_assignment" else [node]:
                    word += self.words.parts(piece)
                awaits_target, end = False, node.end_byte
        for redirection in simple.redirections:
            _restore_operator(redirection)
        _restore_assignments(simple)
        if not compounds:
            return simple
        body = compounds[0] if len(compounds) == 1 else syntax.Sequence(compounds)
        if simple.words:  # As in `time (make)`.
            body = syntax.Sequence([syntax.Simple(simple.assignments, simple.words, []), body])
        return syntax.Redirected(body, simple.redirections) if simple.redirections else body

    def _assignment(self, node: Node) -> Assignment:
        target, operator, *value = node.children
        name = self.words.text(target)
        if target.type == "subscript":
            return Assignment(name.partition("[")[0], [[self.words.computed(node)]], is_array=True, appends=True)
        appends = operator.type == "+="
        if value and value[0].type == "array":
            return Assignment(name, self.words.words(value[0].children[1:-1]), is_array=True, appends=appends)
        return Assignment(name, [[part for piece in value for part in self.words.parts(piece)]], appends=appends)

    def _compound(self, node: Node) -> syntax.Node:
        children = node.children
        match node.type:
            case "subshell":
                return syntax.Subshell(self.block(children))
            case "compound_statement" if children[0].type == "{":
                return self.block(children)
            case "if_statement":
                return self._if(children)
            case "while_statement":
                condition = self.block(children[1:-1])
                is_until = children[0].type == "until"
                return syntax.While(syntax.Not(condition) if is_until else condition, self.block(children[-1:]))
            case "for_statement":
                values = self.words.words(node.children_by_field_name("value"))
                every_argument: Word = [syntax.Parameter("$@", quoted=True, name="@")]
                return syntax.For(self.words.text(children[1]), values or [every_argument], self.block(children[-1:]))
            case "c_style_for_statement":
                header = [self._calculation(child) for child in children[:-1] if child.is_named]
                return syntax.While(syntax.Sequence([*header]), self.block(children[-1:]))
            case "case_statement":
                return self._case(node)
            case "function_definition":
                name, *body = node.named_children
                return syntax.Function(self.words.text(name), self.block(body))
        return self._calculation(node)

    def _calculation(self, node: Node) -> syntax.Calculation:
        expression = self.words.computed(node)
        changes = [] if node.type == "test_command" else _CHANGED_BY_ARITHMETIC.findall(expression.source)
        return syntax.Calculation(expression, [before or after for before, after in changes])

    def _if(self, children: list[Node]) -> syntax.If:
        clauses = [child for child in children if child.type in ("elif_clause", "else_clause")]
        first = list(takewhile(lambda child: child.type not in ("elif_clause", "else_clause"), children))
        statement = syntax.If([], otherwise=syntax.Sequence([]))
        for keyword, *nodes in [first, *(clause.children for clause in clauses)]:
            if keyword.type == "else":
                statement.otherwise = self.block(nodes)
            else:
                condition = list(takewhile(lambda node: node.type != "then", nodes))
                statement.branches.append((self.block(condition), self.block(nodes[len(condition) :])))
        return statement

    def _case(self, node: Node) -> syntax.Case:
        statement = syntax.Case(self.words.words(node.children_by_field_name("value")), [])
        for item in node.named_children:
            if item.type == "case_item":
                patterns = list(takewhile(lambda child: child.type != ")", item.children))
                statement.words += self.words.words(patterns)
                statement.branches.append(self.block(item.children[len(patterns) :]))
        return statement


def _declares(program: Word) -> bool:
    return isinstance(program[0], Text) and program[0].text in syntax.DECLARATIONS


def _restore_assignments(simple: syntax.Simple) -> None:
    """Where the parser has run two lines together, it takes the second one's assignments for words."""
    while simple.words:
        first, *rest = simple.words[0]
        assignment = _ASSIGNMENT.match(first.text) if isinstance(first, Text) and not first.quoted else None
        if assignment is None:
            return
        value: Word = [Text(assignment["value"], quoted=False), *rest]
        simple.assignments.append(Assignment(assignment["name"], [value], appends=bool(assignment["plus"])))
        del simple.words[0]


def _restore_operator(redirection: Redirection) -> None:
    """Undo what `respell` did to `<<<` and `<>`."""
    first = redirection.target[0] if redirection.target else None
    if isinstance(first, Text) and not first.quoted and first.text.startswith((HERE_TEXT, READ_WRITE)):
        redirection.operator = "<<<" if first.text.startswith(HERE_TEXT) else "<>"
        first.text = first.text[1:]
