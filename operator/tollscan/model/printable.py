"""Showing a server's text without letting it act on a terminal, a log or a reader's eye."""

# Python calls these printable, but they draw nothing: fillers, joiners and variation selectors.
_BLANK = frozenset(
    map(chr, (0x034F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0, *range(0x180B, 0x1810)))
) | frozenset(map(chr, (*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0))))


def printable(text: str, limit: int | None = None) -> str:
    """One line in which every control or invisible character is spelled out, cut to `limit` characters."""
    if limit is not None:
        text = text[: limit + 1]
    if not (text.isascii() and text.isprintable()):
        text = "".join(map(_spell, text))
    return text if limit is None or len(text) <= limit else text[: limit - 1] + "…"


def _spell(character: str) -> str:
    if character.isprintable() and character not in _BLANK:
        return character
    return {"\n": "\\n", "\r": "\\r", "\t": "\\t"}.get(character, f"<U+{ord(character):04X}>")
