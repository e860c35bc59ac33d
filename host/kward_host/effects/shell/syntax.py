"""The shell syntax that `walk` follows. It is far smaller than the parser's tree, and has none of its quirks."""

from __future__ import annotations

from dataclasses import dataclass, field

# The commands whose arguments may be assignments.
DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")


@dataclass(slots=True)
class Text:
    text: str
    quoted: bool


@dataclass(slots=True)
class Parameter:
    """`$name` or `${name[index]<operator><argument>}`."""

    source: str
    quoted: bool
    name: str
    index: str | None = None
    operator: str = ""
    argument: Word = field(default_factory=list)


@dataclass(slots=True)
class Substitution:
    """`$(body)`."""

    source: str
    quoted: bool
    body: Node


@dataclass(slots=True)
class ProcessSubstitution:
    """`<(body)` or `>(body)`."""

    body: Node


@dataclass(slots=True)
class Computed:
    """Arithmetic, a test or a rare expansion. Its value is unknown, but the substitutions in it run."""

    source: str
    substitutions: list[Node]


Part = Text | Parameter | Substitution | ProcessSubstitution | Computed
Word = list[Part]


@dataclass(slots=True)
class Assignment:
    name: str
    values: list[Word]  # One, unless it is an array.
    is_array: bool = False
    appends: bool = False


@dataclass(slots=True)
class Redirection:
    descriptor: str  # Empty if none is written.
    operator: str  # A heredoc has become a here-string, `<<<`.
    target: Word


@dataclass(slots=True)
class Simple:
    assignments: list[Assignment]  # Those before the program, or the arguments of one of DECLARATIONS.
    words: list[Word]
    redirections: list[Redirection]


@dataclass(slots=True)
class Redirected:
    body: Node
    redirections: list[Redirection]


@dataclass(slots=True)
class Sequence:
    steps: list[Node]


@dataclass(slots=True)
class AndOr:
    first: Node
    rest: list[tuple[str, Node]]  # Each after its `&&` or `||`.


@dataclass(slots=True)
class Pipeline:
    stages: list[Node]


@dataclass(slots=True)
class Not:
    body: Node


@dataclass(slots=True)
class Subshell:
    body: Node


@dataclass(slots=True)
class If:
    branches: list[tuple[Node, Node]]  # Each condition, and what it guards.
    otherwise: Node


@dataclass(slots=True)
class Case:
    words: list[Word]  # The subject and the patterns.
    branches: list[Node]


@dataclass(slots=True)
class For:
    name: str
    values: list[Word]
    body: Node


@dataclass(slots=True)
class While:
    condition: Node
    body: Node


@dataclass(slots=True, eq=False)
class Function:
    name: str
    body: Node


@dataclass(slots=True)
class Calculation:
    """`((...))` or `[[...]]` as a command."""

    expression: Computed
    changes: list[str]  # The variables that it may set.


Node = (
    Simple
    | Redirected
    | Sequence
    | AndOr
    | Pipeline
    | Not
    | Subshell
    | If
    | Case
    | For
    | While
    | Function
    | Calculation
)
