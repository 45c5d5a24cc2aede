"""The cap on what a built-in tool gives the model."""

from collections.abc import Iterable

MAX_CHARACTERS = 50_000


def capped(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    return f"{text[:MAX_CHARACTERS]}\n[truncated at {MAX_CHARACTERS} characters]"


def capped_lines(lines: Iterable[str], if_none: str) -> str:
    """Takes no more from `lines` than fits."""
    kept, size = list[str](), 0
    for line in lines:
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            kept.append(f"[truncated after {len(kept)} lines: ask for less]")
            break
        kept.append(line)
    return "\n".join(kept) or if_none
