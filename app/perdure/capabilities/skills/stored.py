"""What people do with stored and learned skills: write, review, roll back, share and delete."""

import re

from perdure.core.errors import InvalidRequest, TooLarge
from perdure.store.skills import Text

MAX_DESCRIPTION = 1024
MAX_INSTRUCTIONS = 100_000


def checked_text(name: str, description: str, instructions: str) -> Text:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise InvalidRequest(
            "A skill's name is at most 64 of a-z, 0-9, - and _, such as weekly-report."
        )
    text = Text(" ".join(description.split()), instructions.strip())
    for field, limit in (("description", MAX_DESCRIPTION), ("instructions", MAX_INSTRUCTIONS)):
        if not getattr(text, field):
            raise InvalidRequest(f"{field}: must not be empty.")
        if len(getattr(text, field)) > limit:
            raise TooLarge(f"{field}: the limit is {limit:,} characters.")
    return text
