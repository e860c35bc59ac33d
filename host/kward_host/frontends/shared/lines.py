"""Take apart a line that the user typed."""


def first_word(line: str) -> tuple[str, str]:
    """That word and the rest. Either may be empty."""
    words = [*line.split(maxsplit=1), "", ""]
    return words[0], words[1]
