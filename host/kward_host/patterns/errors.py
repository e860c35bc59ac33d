class PatternError(Exception):
    """Ruby rejects the pattern, we cannot give it Ruby's meaning, or a search ran out of time."""


def unsupported(construct: str) -> PatternError:
    return PatternError(f"{construct} is not supported")
