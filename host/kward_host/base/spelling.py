"""Help with a misspelt name."""

from collections.abc import Iterable


def nearest(name: str, known: Iterable[str], cutoff: float = 0.8) -> str | None:
    from difflib import get_close_matches

    folded = {_fold(candidate): candidate for candidate in known}
    found = get_close_matches(_fold(name[:200]), folded, n=1, cutoff=cutoff)
    return folded[found[0]] if found else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about a name that is certainly wrong, or nothing."""
    close = nearest(name, known, cutoff=0.6)
    return f" Did you mean {close}?" if close else ""


def _fold(name: str) -> str:
    return name.strip().lower().replace("-", "_")
