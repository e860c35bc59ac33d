"""How many columns of a terminal a text takes."""


def text_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # Its tables are slow to import.

    return max(wcswidth("".join(char for char in text if char >= " " and not "\x7f" <= char <= "\x9f")), 0)
