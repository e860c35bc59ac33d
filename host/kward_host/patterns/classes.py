"""Character classes: brackets, shorthands such as `\\w`, and properties."""

from typing import NamedTuple

from .engine import compile_pattern, quote
from .errors import PatternError, unsupported
from .folding import any_case_by_character, variants
from .scanner import Scanner, deeper

EVERYTHING = r"\x00-\U0010ffff"
_NOTHING = f"[^{EVERYTHING}]"
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}"
_GRAPH = r"[^\p{White_Space}\p{Cc}\p{Cn}\p{Cs}]"

# Outside brackets, Ruby reads Latin-1 from a table that counts these numbers as word characters.
UNICODE_WORD = f"[{_WORD}²³¹¼½¾]"
ASCII_WORD = "[0-9A-Z_a-z]"

# Each name's members in ASCII, and in Unicode.
_POSIX = {
    "alnum": ("0-9A-Za-z", r"\p{Alphabetic}\p{Nd}"),
    "alpha": ("A-Za-z", r"\p{Alphabetic}"),
    "ascii": (r"\x00-\x7f", r"\x00-\x7f"),
    "blank": (r"\t\x20", r"\t\p{Zs}"),
    "cntrl": (r"\x00-\x1f\x7f", r"\p{Cc}"),
    "digit": ("0-9", r"\p{Nd}"),
    "graph": (r"\x21-\x7e", _GRAPH),
    "lower": ("a-z", r"\p{Lowercase}"),
    "print": (r"\x20-\x7e", _GRAPH + r"\p{Z}"),
    "punct": (r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e", r"\p{P}" + quote("$+<=>^`|~")),
    "space": (r"\t-\r\x20", r"\p{White_Space}"),
    "upper": ("A-Z", r"\p{Uppercase}"),
    "word": ("0-9A-Z_a-z", _WORD),
    "xdigit": ("0-9A-Fa-f", "0-9A-Fa-f"),
}
_SHORTHANDS = {"d": "digit", "h": "xdigit", "s": "space", "w": "word"}
_BINARY_PROPERTIES = (
    "alphabetic uppercase lowercase cased whitespace hexdigit asciihexdigit dash quotationmark math diacritic "
    "ideographic idstart idcontinue xidstart xidcontinue bidicontrol joincontrol variationselector "
    "defaultignorablecodepoint emoji emojipresentation emojimodifier emojimodifierbase emojicomponent "
    "extendedpictographic regionalindicator"
)
_PROPERTIES = {
    **{name: members for name, (_, members) in _POSIX.items()},
    **{name: rf"\p{{{name}=yes}}" for name in _BINARY_PROPERTIES.split()},
    "any": EVERYTHING,
    "punct": r"\p{P}",
    "xposixpunct": _POSIX["punct"][1],
}


class Members(NamedTuple):
    """The inside of a set, in the engine's syntax."""

    all: str
    # Only these may fold across the edge of ASCII: `(?i)[a-z]` matches the Kelvin sign, and `(?i)[\w]` does not.
    crossing: str

    def negated(self) -> "Members":
        return Members(_complement(self.all), _complement(self.crossing))


class CharacterClass(NamedTuple):
    """One set of characters, from brackets or a property."""

    members: Members
    negated: bool

    def pattern(self, extra: str = "") -> str:
        members = self.members.all + quote(extra)
        return _complement(members) if self.negated else f"[{members or _NOTHING}]"

    def ignoring_case(self, *, one_character: bool) -> tuple[str, str]:
        """A pattern, and an equal one for an unbounded repeat.

        A class that holds ß also matches `ss`. A repeat that takes each `s` anyway must not try both ways.
        """
        cased = "".join(variants().values())
        inside, crossing = (set(compile_pattern(f"[{part or _NOTHING}]").findall(cased)) for part in self.members)
        extra = ""
        longer = []
        for folded, family in variants().items():
            present = inside.intersection(family)
            if not present:
                continue
            for other in family:
                if other not in inside and any(c.isascii() == other.isascii() or c in crossing for c in present):
                    extra += other
            if len(folded) > 1 and not (self.negated or one_character):
                longer.append(folded)
        single = self.pattern(extra)
        if not longer:
            return single, single
        takes = compile_pattern(f"{single}+").fullmatch
        needed = [folded for folded in longer if not all(takes(variants().get(c, c)) for c in folded)]
        return _either(single, longer), _either(single, needed)


def _either(single: str, longer: list[str]) -> str:
    return f"(?:{'|'.join([single, *map(any_case_by_character, longer)])})"


def _complement(members: str) -> str:
    return f"[^{members}]" if members else f"[{EVERYTHING}]"


def shorthand(letter: str, charset: str) -> Members:
    name = _SHORTHANDS[letter.lower()]
    members = _POSIX[name][charset == "u"]
    if letter.isupper():
        members = _complement(members)
    return Members(members, "" if name == "word" else members)


def read_property(scanner: Scanner) -> CharacterClass | None:
    """Read `p{..}` or `P{..}` after a backslash."""
    if not scanner.sees("p{", "P{"):
        return None
    found = scanner.scan(r"([pP])\{(\^?)([^}]*)\}")
    if not found:
        raise PatternError("invalid character property name")
    name = found[3].replace(" ", "").replace("-", "").replace("_", "")
    members = name.isascii() and name.isalpha() and _property_members(name.lower())
    if not members:
        raise unsupported(f"the character property {{{found[3]}}}")
    crossing = "" if name.lower() == "ascii" else members
    return CharacterClass(Members(members, crossing), (found[1] == "P") != bool(found[2]))


def _property_members(name: str) -> str | None:
    if name in _PROPERTIES:
        return _PROPERTIES[name]
    for kind in ("General_Category", "Script"):
        members = rf"\p{{{kind}={name}}}"
        try:
            compile_pattern(members)
        except PatternError:
            continue
        return members
    return None


def read_brackets(scanner: Scanner, charset: str, depth: int) -> CharacterClass:
    """Read a class after its `[`."""
    negated = scanner.skip("^")
    operands = [_read_union(scanner, charset, deeper(depth), first=True)]
    while scanner.skip("&&"):
        operands.append(_read_union(scanner, charset, deeper(depth), first=False))
    scanner.skip("]")
    if len(operands) == 1:
        return CharacterClass(operands[0], negated)
    sides = ("&&".join(f"[{part or _NOTHING}]" for part in parts) for parts in zip(*operands, strict=True))
    return CharacterClass(Members(*(f"[{side}]" for side in sides)), negated)


def _read_union(scanner: Scanner, charset: str, depth: int, *, first: bool) -> Members:
    items: list[Members] = []
    while (first and not items and scanner.sees("]")) or not scanner.sees("]", "&&"):
        item = _read_item(scanner, charset, depth)
        if not scanner.sees("-]", "-&&") and scanner.skip("-"):
            last = _read_item(scanner, charset, depth)
            if not (isinstance(item, str) and isinstance(last, str)):
                raise unsupported("a range in brackets that starts or ends with a class")
            if last < item:
                raise PatternError("empty range in char class")
            span = f"{quote(item)}-{quote(last)}"
            item = Members(span, span)
        items.append(Members(quote(item), quote(item)) if isinstance(item, str) else item)
    return Members("".join(item.all for item in items), "".join(item.crossing for item in items))


def _read_item(scanner: Scanner, charset: str, depth: int) -> Members | str:
    character = scanner.take("premature end of char-class")
    if character == "[":
        return _read_posix(scanner, charset) if scanner.sees(":") else _flatten(read_brackets(scanner, charset, depth))
    if character != "\\":
        return character
    letter = scanner.scan("[dDhHsSwW]")
    if letter:
        return shorthand(letter[0], charset)
    named = read_property(scanner)
    if named:
        return _flatten(named) if named.members.crossing else Members(named.pattern(), "")
    return "\b" if scanner.skip("b") else scanner.escaped_character()


def _flatten(nested: CharacterClass) -> Members:
    return nested.members.negated() if nested.negated else nested.members


def _read_posix(scanner: Scanner, charset: str) -> Members:
    found = scanner.scan(r":(\^?)([a-z]+):\]")
    if not found or found[2] not in _POSIX:
        raise unsupported("a `[:` in brackets that opens no known POSIX class")
    members = _POSIX[found[2]][charset != "a"]
    if found[1]:
        members = _complement(members)
    return Members(members, "" if charset == "a" or found[2] in ("word", "ascii") else members)
