"""The dates on which vendors have said that they will stop serving a model."""

import re

# The price data marks a model only once it is gone, and is too slow to load at start-up.
DATES = {
    "2026-07-23": r"gpt-5(\.1)?-(chat-latest|codex(-mini|-max)?)|gpt-5\.2-codex",
    "2026-08-10": r"gpt-5\.[23]-chat-latest",
    "2026-10-23": r"gpt-3\.5-turbo.*|gpt-4(-turbo|-0613)?|gpt-4\.1-nano|o1(-pro)?|o[34]-mini",
    "2026-11-30": r"claude-sonnet-4-5",
    "2026-12-01": r"gemini-2\.5-(flash|pro)",
    "2026-12-11": r"gpt-5(-mini|-nano|-pro)?|o3(-pro)?",
    "2027-01-14": r"gpt-4(o|\.1)(-mini)?",
    "2027-01-22": r"claude-opus-4-5",
    "2027-04-01": r"gpt-5\.1|gpt-5\.3-codex|gpt-5\.4-nano",
    "2027-05-07": r"gemini-3\.1-flash-lite",
}
GONE = r"gemini-(1\.|2\.0-|2\.5-flash-(image|preview)|3-pro-preview).*"
SNAPSHOT = re.compile(r"[-@]\d{4}-?\d\d-?\d\d$")


def deprecation_of(model: str) -> str | None:
    """Words to follow the model's name."""
    name = SNAPSHOT.sub("", model.lower().rpartition("/")[2])
    for date, names in DATES.items():
        if re.fullmatch(names, name):
            return f"is deprecated, and its maker's date for retiring it is {date}"
    return "is deprecated" if re.fullmatch(GONE, name) else None
